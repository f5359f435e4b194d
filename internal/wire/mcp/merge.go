package mcp

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// Merge returns a Backend that offers several servers as one. Tools and prompts
// are named PEER__NAME. Members is called for every request and must be quick;
// connections to a Relay that it no longer returns are closed.
func Merge(members func() []*Relay, log *slog.Logger) Backend {
	return &merged{members: members, log: log, wait: 15 * time.Second}
}

type merged struct {
	members func() []*Relay
	log     *slog.Logger
	wait    time.Duration // for one server, when all are asked
}

// Open implements Backend.
func (b *merged) Open(caller message.Caller, client Client) Conn {
	c := &mergedConn{backend: b, caller: caller, client: client, members: map[*Relay]*member{}}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// Fault implements Backend. The frame was bound for no peer in particular.
func (b *merged) Fault(ctx context.Context, caller message.Caller, cause error) {
	if relays := b.members(); len(relays) > 0 {
		m := describe(jsonrpc.Frame{}, message.Request, subject{})
		m.Caller = caller
		relays[0].gate.Fault(ctx, m, cause)
	}
}

// A setup is what a stateful client has said that every server must hear, also
// one that joins later: initialize, notifications/initialized, the log level.
type setup [3]jsonrpc.Frame

type mergedConn struct {
	backend *merged
	caller  message.Caller
	client  Client
	life    context.Context
	end     context.CancelFunc
	leaving sync.WaitGroup

	mu      sync.Mutex
	members map[*Relay]*member
	setup   setup
}

// current returns the members in the order of their names.
func (c *mergedConn) current() []*member {
	relays := c.backend.members()
	c.mu.Lock()
	changed := false
	for r, m := range c.members {
		if !slices.Contains(relays, r) {
			delete(c.members, r)
			c.leaving.Go(m.conn.Close)
			changed = true
		}
	}
	for _, r := range relays {
		if c.members[r] == nil && c.life.Err() == nil {
			c.members[r], changed = newMember(c, r), true
		}
	}
	members := slices.Collect(maps.Values(c.members))
	c.mu.Unlock()
	if changed {
		c.announce()
	}
	slices.SortFunc(members, func(a, b *member) int { return cmp.Compare(a.name(), b.name()) })
	return members
}

// announce tells a stateful client that the set of servers has changed.
func (c *mergedConn) announce() {
	if c.told()[1].Exists() {
		for _, list := range changingLists {
			c.client.Notify(notification(list.notification, nil))
		}
	}
}

func (c *mergedConn) told() setup {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.setup
}

// tellAll records a step of the setup, and brings every server up to date.
func (c *mergedConn) tellAll(ctx context.Context, step int, f jsonrpc.Frame) []report[struct{}] {
	members := c.current()
	c.mu.Lock()
	c.setup[step] = f
	c.mu.Unlock()
	return askAll(ctx, c, members, func(ctx context.Context, m *member) (struct{}, error) { return struct{}{}, m.catchUp(ctx) })
}

// Call implements Conn.
func (c *mergedConn) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	err := checkParams(req.Frame)
	if err == nil && isStateless(req.Frame) {
		err = checkStateless(req.Frame)
	}
	if err != nil {
		c.backend.Fault(ctx, c.caller, err)
		return jsonrpc.Frame{}, err
	}
	switch method := req.Method(); {
	case method == methodInitialize:
		return c.initialize(ctx, req), nil
	case method == methodDiscover && isStateless(req.Frame):
		return c.discover(ctx, req), nil
	case method == methodSetLevel:
		c.tellAll(ctx, 2, req.Frame)
		return emptyResult(req.Frame), nil
	case method == methodPing && !isStateless(req.Frame):
		return emptyResult(req.Frame), nil
	case method == methodListen && isStateless(req.Frame):
		return c.listen(ctx, req)
	case listings[method].key != "":
		return c.list(ctx, req)
	}
	m, req, err := c.route(ctx, req)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	return m.Call(ctx, req)
}

// Notify implements Conn. A notification that names no server goes to none, as
// it may not be meant for all.
func (c *mergedConn) Notify(ctx context.Context, req Request) error {
	switch req.Method() {
	case notifyInitialized:
		c.tellAll(ctx, 1, req.Frame)
	case notifyRoots:
		askAll(ctx, c, c.current(), func(ctx context.Context, m *member) (struct{}, error) { return struct{}{}, m.Notify(ctx, req) })
	}
	return nil
}

// Close implements Conn.
func (c *mergedConn) Close() {
	c.mu.Lock()
	c.end()
	for r, m := range c.members {
		delete(c.members, r)
		c.leaving.Go(m.conn.Close)
	}
	c.mu.Unlock()
	c.leaving.Wait()
}
