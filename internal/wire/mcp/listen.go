package mcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// maxListens bounds the resources of a subscription, and the events held back.
const maxListens = 1024

// changingLists names, for each list that can change, the server's capability,
// the key in the filter of subscriptions/listen, and the notification.
var changingLists = []struct{ capability, filter, notification string }{
	{"tools", "toolsListChanged", notifyTools},
	{"prompts", "promptsListChanged", notifyPrompts},
	{"resources", "resourcesListChanged", notifyResources},
}

// A subscription is a subscriptions/listen request that the relay keeps open.
type subscription struct {
	nobody
	deliver func(jsonrpc.Frame)

	once    sync.Once
	settled chan struct{} // closed at the first acknowledgement or failure
	granted jsondoc.Value
	err     error
}

// keepListening keeps a subscription open until ctx ends. It sends req again whenever
// the server fails, or ends a subscription that it had granted.
func keepListening(ctx context.Context, conn Conn, req Request, deliver func(jsonrpc.Frame)) *subscription {
	s := &subscription{deliver: deliver, settled: make(chan struct{})}
	req.Client, req.Sent = s, nil
	go func() {
		for failures := 1; ; failures++ {
			started := time.Now()
			_, err := resultOf(conn.Call(ctx, req))
			s.settle(jsondoc.Value{}, err)
			if time.Since(started) > time.Second {
				failures = 1
			}
			again := isPeerFailure(err) && !errors.Is(err, errClosed) || err == nil && len(s.granted.Raw()) > len("{}")
			if !again || !pause(ctx, backoff(failures)) {
				return
			}
		}
	}()
	return s
}

func (s *subscription) settle(granted jsondoc.Value, err error) {
	s.once.Do(func() {
		s.granted, s.err = granted, err
		close(s.settled)
	})
}

// Notify implements Client.
func (s *subscription) Notify(f jsonrpc.Frame) {
	if f.Method() == notifyAcknowledged {
		s.settle(f.Params().Get("notifications"), nil)
	} else {
		s.deliver(f)
	}
}

// wait returns the part of the filter that the server has granted.
func (s *subscription) wait(ctx context.Context) (jsondoc.Value, error) {
	select {
	case <-s.settled:
		return s.granted, s.err
	case <-ctx.Done():
		return jsondoc.Value{}, context.Cause(ctx)
	}
}

// A listener is a client's subscriptions/listen request that the relay answers
// itself. It holds events back until the acknowledgement, which must come first.
type listener struct {
	req    Request
	client Client

	mu           sync.Mutex
	acknowledged bool
	early        []jsonrpc.Frame
}

func (l *listener) deliver(f jsonrpc.Frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.acknowledged {
		l.send(f)
	} else if len(l.early) < maxListens {
		l.early = append(l.early, f)
	}
}

func (l *listener) acknowledge(granted []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.send(notification(notifyAcknowledged, object(field{"notifications", granted})))
	for _, f := range l.early {
		l.send(f)
	}
	l.acknowledged, l.early = true, nil
}

func (l *listener) send(f jsonrpc.Frame) {
	l.client.Notify(withMeta(f, field{metaSubscription, l.req.ID().Raw()}))
}

// finish waits for the client, or the connection's life, to end the subscription.
func (l *listener) finish(ctx, life context.Context) (jsonrpc.Frame, error) {
	l.req.sent()
	select {
	case <-ctx.Done():
		return jsonrpc.Frame{}, context.Cause(ctx)
	case <-life.Done():
		return newResult(l.req.Frame, field{"_meta", object(field{metaSubscription, l.req.ID().Raw()})}), nil
	}
}
