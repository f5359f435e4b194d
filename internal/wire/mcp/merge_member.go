package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// slowStart bounds how long a server may take after the others stopped waiting.
const slowStart = 5 * time.Minute

// A member is the Conn to one server of a merged connection.
type member struct {
	owner  *mergedConn
	relay  *Relay
	prefix string
	conn   Conn
	turn   turn // held while catching up
	told   setup
	late   atomic.Bool // it kept the others waiting, and has not answered since

	mu        sync.Mutex
	hello     jsondoc.Value     // the result of initialize or server/discover
	aliases   map[string]string // names that had to be respelled, to their originals
	uris      map[string]bool   // true if listed, false if only linked to
	templates []string
}

func newMember(c *mergedConn, r *Relay) *member {
	m := &member{owner: c, relay: r, prefix: namePrefix(r.peer.Name), turn: newTurn(), aliases: map[string]string{}, uris: map[string]bool{}}
	m.conn = r.Open(c.caller, tagging{c.client, m.prefix})
	return m
}

func (m *member) name() string { return m.relay.peer.Name }

func (m *member) greeting() jsondoc.Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.hello
}

func (m *member) greeted(hello jsondoc.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hello = hello
}

// lacks reports whether the server is known not to have a capability.
func (m *member) lacks(capability string) bool {
	hello := m.greeting()
	return hello.Exists() && !hello.Get("capabilities", capability).Exists()
}

// catchUp tells the server the part of the client's setup that it has not heard.
func (m *member) catchUp(ctx context.Context) error {
	if err := m.turn.take(ctx); err != nil {
		return err
	}
	defer m.turn.give()
	for step, f := range m.owner.told() {
		if f == m.told[step] {
			continue
		}
		var err error
		switch req := (Request{Frame: f, speaker: speakerOf(f)}); {
		case f.Method() == methodInitialize:
			var hello jsondoc.Value
			hello, err = resultOf(m.conn.Call(ctx, req))
			m.greeted(hello)
		case !f.IsRequest():
			err = m.conn.Notify(ctx, req)
		case !m.lacks("logging"):
			_, _ = m.conn.Call(ctx, req) // a server is still of use without its logs
		}
		if err != nil {
			return err
		}
		m.told[step] = f
	}
	return nil
}

// Call implements Conn.
func (m *member) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	if err := m.catchUp(ctx); err != nil {
		return jsonrpc.Frame{}, err
	}
	if req.Client != nil {
		req.Client = tagging{req.Client, m.prefix}
	}
	req.Frame = untagTasks(req.Frame, m.prefix)
	reply, err := m.conn.Call(ctx, req)
	m.noteLinks(reply.Result().Get("content"))
	return tagTasks(reply, m.prefix), err
}

// Notify implements Conn.
func (m *member) Notify(ctx context.Context, req Request) error {
	if err := m.catchUp(ctx); err != nil {
		return err
	}
	return m.conn.Notify(ctx, req)
}

// Close implements Conn.
func (m *member) Close() { m.conn.Close() }

// A report is one server's part of what all were asked.
type report[T any] struct {
	member *member
	value  T
	err    error
}

var errLate = errors.New("it has not answered yet")

// askAll asks all members at once. A slow one is reported as failed, but its request
// runs on, since the server may only be starting. The client is notified when that
// server has answered.
func askAll[T any](ctx context.Context, c *mergedConn, members []*member, ask func(context.Context, *member) (T, error)) []report[T] {
	reports := make([]report[T], len(members))
	var all sync.WaitGroup
	for i, m := range members {
		all.Go(func() { reports[i] = askOne(ctx, c, m, ask) })
	}
	all.Wait()
	for _, r := range reports {
		if r.err != nil && ctx.Err() == nil {
			c.backend.log.Warn("server is left out", "peer", r.member.name(), "cause", whyNot(r.err))
		}
	}
	return reports
}

func askOne[T any](ctx context.Context, c *mergedConn, m *member, ask func(context.Context, *member) (T, error)) report[T] {
	asking, stop := context.WithTimeout(c.life, slowStart)
	wait := c.backend.wait
	if m.late.Load() {
		wait /= 10
	}
	done := make(chan report[T], 1)
	go func() {
		defer stop()
		value, err := ask(asking, m)
		done <- report[T]{m, value, err}
		if err == nil && m.late.Swap(false) {
			c.announce()
		}
	}()
	select {
	case r := <-done:
		return r
	case <-ctx.Done():
		stop()
		return report[T]{member: m, err: context.Cause(ctx)}
	case <-time.After(wait):
		m.late.Store(true)
		return report[T]{member: m, err: &peerFailure{m.name(), errLate}}
	}
}

// whyNot explains a member's failure. It never quotes the server, whose words
// would otherwise reach the model as instructions that no pin covers.
func whyNot(err error) string {
	if failed, ok := errors.AsType[*peerFailure](err); ok {
		return failed.cause.Error()
	}
	if refused, ok := errors.AsType[*message.Refusal](err); ok {
		return refused.Error()
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Sprintf("it answered with error %d", answer.Code)
	}
	return err.Error()
}
