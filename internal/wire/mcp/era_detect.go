package mcp

import (
	"context"
	"errors"
	"time"

	"crosswire/internal/wire/jsonrpc"
)

// detect finds out the server's era by sending server/discover. It returns an outcome
// only if that already answers req: req was itself server/discover, or the attempt
// failed. Otherwise req is still to be sent.
func (a *adapter) detect(ctx context.Context, req Request) outcome {
	if err := a.turn.take(ctx); err != nil {
		return outcome{err: err}
	}
	defer a.turn.give()
	state := a.now()
	if state.stateless || state.down != nil {
		return outcome{}
	}
	probe, own := req, req.Method() != methodDiscover
	probe.Sent = nil
	if own {
		probe = ownStateless(methodDiscover)
	}
	probing, stop := context.WithCancel(ctx)
	defer stop()
	probed := make(chan outcome, 1)
	go func() {
		reply, err := state.direct.Call(probing, probe)
		probed <- outcome{reply, err}
	}()

	var o outcome
	select {
	case o = <-probed:
	case <-a.relay.silence():
	}
	switch _, rejected := errors.AsType[*rejection](o.err); {
	case speaksStateless(o.frame()):
		state.stateless = true
		a.become(state)
	case o.err != nil && !rejected && (a.relay.remote() || !isPeerFailure(o.err)):
		return o
	default:
		o = a.fallBack(ctx, req, o, probed)
	}
	if own && !isPeerFailure(o.err) {
		return outcome{}
	}
	return o
}

// fallBack tries a stateful handshake, because server/discover did not show a
// stateless server. The probe's outcome is o, or may still arrive on late. It returns
// the zero outcome if the server is stateful, and otherwise the probe's outcome or the
// handshake's failure.
func (a *adapter) fallBack(ctx context.Context, req Request, o outcome, late <-chan outcome) outcome {
	state := a.now()
	down := newToStateful(a.relay, a.caller, a.client)
	state.unasked.connect(down.unasked())
	_, err := down.open(ctx, state.direct, req.Frame)
	select {
	case o = <-late:
	default:
	}
	switch {
	case speaksStateless(o.frame()):
		// The server is stateless and was only slow to start. It has now had both handshakes,
		// so start again on a new connection.
		a.become(a.fresh(true))
	case err == nil:
		state.down = down
		a.become(state)
		return outcome{}
	case isPeerFailure(err) && !o.frame().Exists():
		o.err = err
	case ctx.Err() == nil && !isPeerFailure(err):
		state.stateless = true // it refused initialize too
		a.become(state)
	}
	state.unasked.connect(a.client)
	return o
}

// frame returns the response, also one that came with an HTTP error status.
func (o outcome) frame() jsonrpc.Frame {
	if rejected, ok := errors.AsType[*rejection](o.err); ok {
		return rejected.reply
	}
	return o.reply
}

// silence fires when a child has ignored server/discover for so long that it
// may be a stateful server that ignores what it does not know.
func (r *Relay) silence() <-chan time.Time {
	if r.remote() {
		return nil
	}
	return time.After(r.discoverWait)
}

// speaksStateless reports whether a response shows a server of the stateless era.
func speaksStateless(reply jsonrpc.Frame) bool {
	offered := reply.Result().Get("supportedVersions")
	if errorCode(reply) == codeVersion {
		offered = reply.Err().Get("data", "supported")
	} else if isStatelessError(reply) {
		return true
	}
	for version := range offered.Elems() {
		if version.Str() >= firstStateless {
			return true
		}
	}
	return false
}
