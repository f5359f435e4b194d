package bridge

import (
	"context"
	"net/http"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// Behind returns the gate for a relay that stands before a bridge. It records
// faults, and lets every message by: each meets the real gate behind the bridge.
func Behind(gate message.Gate) message.Gate { return behind{gate} }

type behind struct{ message.Gate }

func (behind) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	return send(m.Body)
}

// An Answer writes the answer to one JSON-RPC request, as an event stream if more
// than one frame is due.
type Answer struct {
	// Reword, if not nil, may change an error before it is written.
	Reword func(*jsonrpc.Error)

	w         http.ResponseWriter
	id        []byte
	streaming bool
}

// ReadCall reads a JSON-RPC frame. If that is invalid or not a request, ReadCall has
// already answered it.
func ReadCall(w http.ResponseWriter, r *http.Request, limits message.Limits) (*Answer, jsonrpc.Frame) {
	raw, err := transport.ReadRequest(r, limits.MessageBytes)
	var frame jsonrpc.Frame
	if err == nil {
		frame, err = jsonrpc.Parse(raw, limits.JSONDepth)
	}
	a := &Answer{w: w, id: frame.ID().Raw()}
	switch {
	case err != nil:
		a.last(jsonrpc.NewError(a.id, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)))
		return a, jsonrpc.Frame{}
	case !frame.IsRequest():
		w.WriteHeader(http.StatusAccepted)
	}
	return a, frame
}

// Result sends one of a stream's results.
func (a *Answer) Result(result any) error { return a.event(jsonrpc.NewResult(a.id, JSON(result))) }

// Notify sends a notification.
func (a *Answer) Notify(method string, params any) error {
	return a.event(jsonrpc.NewRequest(nil, method, JSON(params)))
}

// Finish sends the last frame: the fault if err is not nil, or else the result.
func (a *Answer) Finish(result any, err error) {
	if err == nil {
		a.last(jsonrpc.NewResult(a.id, JSON(result)))
		return
	}
	e := AsFault(err).RPCError()
	if e.Code == 0 {
		e.Code = jsonrpc.CodeInternal
	}
	if a.Reword != nil {
		a.Reword(e)
	}
	a.last(jsonrpc.NewError(a.id, e))
}

func (a *Answer) event(f jsonrpc.Frame) error {
	if !a.streaming {
		a.streaming = true
		if err := transport.StartEvents(a.w); err != nil {
			return err
		}
	}
	return transport.WriteEvent(a.w, "", f.Raw())
}

// last writes the final frame. It ignores a failure to write, since nobody is left to
// tell.
func (a *Answer) last(f jsonrpc.Frame) {
	if a.streaming {
		_ = a.event(f)
		return
	}
	a.w.Header().Set("Content-Type", "application/json")
	_, _ = a.w.Write(f.Raw())
}
