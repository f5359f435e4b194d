package mcp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// An adapter is the Conn that lets a client of either era use a server of the
// other. It relays what it is given, and translates only after the server has
// shown that it does not speak the client's era.
type adapter struct {
	relay  *Relay
	caller message.Caller
	client Client
	turn   turn // held while the server's era is found out

	mu     sync.Mutex
	state  eraState
	closed bool
}

type eraState struct {
	direct    *supervisor
	unasked   *switchboard // gets what the server sends outside any request
	stateless bool         // the server speaks the stateless era
	down      *toStateful
	up        *toStateless
}

func newAdapter(r *Relay, caller message.Caller, client Client) *adapter {
	a := &adapter{relay: r, caller: caller, client: client, turn: newTurn()}
	a.state = a.fresh(false)
	return a
}

func (a *adapter) now() eraState {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}

// become makes next the adapter's state. It closes the old state's connections if next
// does not reuse them.
func (a *adapter) become(next eraState) {
	a.mu.Lock()
	last, closed := a.state, a.closed
	a.state = next
	a.mu.Unlock()
	if last.direct != next.direct {
		last.close()
	}
	if closed {
		next.close()
	}
}

func (a *adapter) fresh(stateless bool) eraState {
	unasked := new(switchboard)
	unasked.connect(a.client)
	return eraState{direct: newSupervisor(a.relay, a.caller, unasked), unasked: unasked, stateless: stateless}
}

func (s eraState) close() {
	if s.up != nil {
		s.up.Close()
	}
	if s.down != nil {
		s.down.Close()
	}
	s.direct.Close()
}

// Close implements Conn.
func (a *adapter) Close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.now().close()
}

// conn returns the Conn for f, as far as the server's era is known.
func (s eraState) conn(f jsonrpc.Frame) Conn {
	switch {
	case s.down != nil && isStateless(f):
		return s.down
	case s.up != nil && !isStateless(f):
		return s.up
	}
	return s.direct
}

// Notify implements Conn.
func (a *adapter) Notify(ctx context.Context, req Request) error {
	return a.now().conn(req.Frame).Notify(ctx, req)
}

// Call implements Conn.
func (a *adapter) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	state, stateless := a.now(), isStateless(req.Frame)
	switch {
	case !stateless && req.Method() == methodInitialize:
		return a.initialize(ctx, req)
	case !stateless || state.stateless || state.down != nil || meta(req.Frame).Get(metaCapabilities).Kind() != jsondoc.Object:
		return state.conn(req.Frame).Call(ctx, req)
	case a.relay.remote() && req.Method() != methodDiscover:
		// Over HTTP a stateful server turns the request away without acting on it.
		reply, err := state.direct.Call(ctx, req)
		rejected, ok := errors.AsType[*rejection](err)
		if !ok || !rejected.misdirected() || speaksStateless(rejected.reply) {
			return reply, err
		}
		if a.detect(ctx, req); a.now().down == nil {
			return reply, err
		}
	default:
		if o := a.detect(ctx, req); o.reply.Exists() || o.err != nil {
			return o.reply, o.err
		}
	}
	return a.now().conn(req.Frame).Call(ctx, req)
}

// initialize relays a stateful client's handshake, or stands in for a server
// that has none.
func (a *adapter) initialize(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	if err := a.turn.take(ctx); err != nil {
		return jsonrpc.Frame{}, err
	}
	defer a.turn.give()
	if state := a.now(); state.down != nil || state.up != nil {
		a.become(a.fresh(false))
	}
	state := a.now()
	reply, err := state.direct.Call(ctx, req)
	if _, rejected := errors.AsType[*rejection](err); !rejected && !reply.Err().Exists() {
		return reply, err
	}
	up := newToStateless(state.direct, a.client, req.Params())
	hello, discoverErr := up.greet(ctx, req)
	if discoverErr != nil {
		up.end()
		return reply, err
	}
	state.stateless, state.up = true, up
	a.become(state)
	return hello, nil
}

// A switchboard is a Client that can be connected to another.
type switchboard struct{ client atomic.Pointer[Client] }

func (s *switchboard) connect(c Client) { s.client.Store(&c) }

func (s *switchboard) Notify(f jsonrpc.Frame) { (*s.client.Load()).Notify(f) }

func (s *switchboard) Ask(ctx context.Context, f jsonrpc.Frame) (jsonrpc.Frame, error) {
	return (*s.client.Load()).Ask(ctx, f)
}
