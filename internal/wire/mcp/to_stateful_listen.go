package mcp

import (
	"context"
	"maps"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// listen serves subscriptions/listen from the session's notifications.
func (t *toStateful) listen(ctx context.Context, s *heldSession, req Request) (jsonrpc.Frame, error) {
	wanted, offered := req.Params().Get("notifications"), s.hello.Get("capabilities")
	var granted []field
	for _, list := range changingLists {
		if wanted.Get(list.filter).Kind() == jsondoc.True && offered.Get(list.capability, "listChanged").Kind() == jsondoc.True {
			granted = append(granted, literal(list.filter, "true"))
		}
	}
	var uris [][]byte
	for uri := range wanted.Get("resourceSubscriptions").Elems() {
		if offered.Get("resources", "subscribe").Kind() != jsondoc.True || len(uris) == maxListens || t.count(ctx, s, uri.Str(), +1) != nil {
			continue
		}
		uris = append(uris, uri.Raw())
		defer func() {
			ctx, stop := context.WithTimeout(t.life, farewellTimeout)
			defer stop()
			_ = t.count(ctx, s, uri.Str(), -1) // a failure is on record, and costs only unread events
		}()
	}
	if uris != nil {
		granted = append(granted, field{"resourceSubscriptions", array(uris...)})
	}
	l := &listener{req: req, client: req.clientOr(t.client)}
	t.mu.Lock()
	t.listeners[l] = jsondoc.MustParse(object(granted...))
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.listeners, l)
	}()
	l.acknowledge(object(granted...))
	return l.finish(ctx, t.life)
}

// count changes the number of listeners to a resource, and tells the server of
// the first and the last.
func (t *toStateful) count(ctx context.Context, s *heldSession, uri string, change int) error {
	if err := t.turn.take(ctx); err != nil {
		return err
	}
	defer t.turn.give()
	before, params := s.subscribers[uri], object(text("uri", uri))
	switch {
	case before == 0:
		if _, err := resultOf(s.conn.Call(ctx, ownRequest(methodSubscribe, params))); err != nil {
			return err
		}
	case before+change == 0:
		delete(s.subscribers, uri)
		_, err := s.conn.Call(ctx, ownRequest(methodUnsubscribe, params))
		return err
	}
	s.subscribers[uri] += change
	return nil
}

// broadcast gives a notification to the listeners that asked for it.
func (t *toStateful) broadcast(f jsonrpc.Frame) {
	t.mu.Lock()
	listeners := maps.Clone(t.listeners)
	t.mu.Unlock()
	for l, filter := range listeners {
		if selects(filter, f) {
			l.deliver(f)
		}
	}
}

func selects(filter jsondoc.Value, f jsonrpc.Frame) bool {
	for _, list := range changingLists {
		if f.Method() == list.notification {
			return filter.Get(list.filter).Exists()
		}
	}
	for uri := range filter.Get("resourceSubscriptions").Elems() {
		// An update may name a part of the resource that was subscribed to.
		if updated := f.Params().Get("uri").Str(); f.Method() == notifyUpdated && (updated == uri.Str() || strings.HasPrefix(updated, strings.TrimSuffix(uri.Str(), "/")+"/")) {
			return true
		}
	}
	return false
}
