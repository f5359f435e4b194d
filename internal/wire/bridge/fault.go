package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/jsonrpc"
)

// A Fault is a request that failed, as opposed to a task that did.
type Fault struct {
	// In what a Back returns, Fault belongs to the peer's protocol, or has only a Cause if
	// the peer did not raise it. In what a Bridge returns, it belongs to the caller's.
	semantics.Fault
	Message string
	Data    jsontext.Value // the peer's details, as they were written
	// Refused marks the gateway's own refusal, which a front shows as its protocol's
	// route does.
	Refused bool
	// Busy marks a call that may be repeated after the wait that Message names.
	Busy   bool
	Task   string // the task that it leaves unfinished, if that is known
	Losses []message.Loss

	origin semantics.Cause // before it was mapped
}

func (f *Fault) Error() string { return f.Message }

// Faultf returns a fault that an adapter raises itself.
func Faultf(cause semantics.Cause, format string, args ...any) *Fault {
	return &Fault{Fault: semantics.Fault{Cause: cause}, Message: fmt.Sprintf(format, args...)}
}

// AsFault returns err as a fault. Any error but a fault, the gate's refusal or a
// *busy.Error becomes an internal one.
func AsFault(err error) *Fault {
	if f, ok := errors.AsType[*Fault](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*message.Refusal](err); ok {
		return &Fault{Fault: semantics.Fault{Cause: semantics.Forbidden}, Message: refusal.Error(), Refused: true}
	}
	if _, ok := errors.AsType[*busy.Error](err); ok {
		e, _ := jsonrpc.AsError(err)
		return busyFault(e.Message, e.Data)
	}
	return Faultf(semantics.Internal, "%v", err)
}

func busyFault(text string, data []byte) *Fault {
	return &Fault{Fault: semantics.Fault{Cause: semantics.RateLimited}, Message: text, Data: data, Busy: true}
}

// Outwait handles the failure of a poll for a running task, which a caller must not
// take for a reason to start the task again. It sits out a short wait that the peer asks
// for, and then returns nil.
func Outwait(ctx context.Context, task string, err error) error {
	const longestSeconds = 60
	if err == nil || !AsFault(err).Busy {
		return err
	}
	f := AsFault(err)
	data, _ := jsondoc.Parse(f.Data, jsondoc.DefaultDepth)
	seconds, ok := data.Get("retryAfterSeconds").Int()
	if !ok || seconds > longestSeconds {
		f.Task, f.Message = task, fmt.Sprintf("the task %q has started, but cannot be followed: %s", task, f.Message)
		return f
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Duration(max(seconds, 0)) * time.Second):
		return nil
	}
}

// unreadable matches the message of the internal error by which the gateway's route
// for a peer reports a reply that it could not decode.
var unreadable = regexp.MustCompile(`^(agent|server) "[^"]+" (failed: it )?sent `)

// ReadRPCError reads a JSON-RPC error object that a peer of that model sent.
func ReadRPCError(model *semantics.Model, e jsondoc.Value) *Fault {
	code, _ := e.Get("code").Int()
	if code == jsonrpc.CodeBusy {
		data := e.Get("data")
		for detail := range e.Get("data").Elems() { // as in A2A 1.0
			data = cmp.Or(detail.Get("value"), data)
		}
		return busyFault(e.Get("message").Str(), data.Raw())
	}
	f := &Fault{Fault: model.FaultOf(int(code)), Message: e.Get("message").Str(), Data: e.Get("data").Raw()}
	if f.Refused = code == jsonrpc.CodeRefused; !f.Refused && int64(f.Code) != code {
		f.Message += fmt.Sprintf(" (the peer's error code was %d)", code)
	}
	if code == jsonrpc.CodeInternal && unreadable.MatchString(f.Message) {
		f.Cause, f.Data = semantics.BadReply, nil
	}
	f.Losses = ReadLosses(e.Get("data", LossesKey))
	for detail := range e.Get("data").Elems() { // A2A 1.0 has a list of typed details
		f.Losses = append(f.Losses, ReadLosses(detail.Get("value", LossesKey))...)
	}
	return f
}

// Details returns the JSON object that goes with the fault's code and message.
func (f *Fault) Details() []byte {
	return JSON(struct {
		Cause  semantics.Cause `json:"cause,omitempty"`
		Task   string          `json:"task,omitempty"`
		Peer   jsontext.Value  `json:"peer,omitzero"`
		Losses []message.Loss  `json:"crosswire/losses,omitempty"`
	}{f.origin, f.Task, f.Data, f.Losses})
}

// RPCError returns a Bridge's fault as JSON-RPC says it.
func (f *Fault) RPCError() *jsonrpc.Error {
	if f.Refused {
		return &jsonrpc.Error{Code: jsonrpc.CodeRefused, Message: f.Message, Data: f.Details()}
	}
	return &jsonrpc.Error{Code: f.Code, Message: f.Message, Data: f.Details()}
}
