// Package anp serves and relays the Agent Network Protocol: discovery, agent
// descriptions, and calls to the methods of their OpenRPC interfaces.
//
// It distrusts callers and agents alike, and every URL in a description. It
// does not carry ANP's messaging, whose bodies are encrypted end to end.
package anp

import (
	"context"
	"errors"
	"fmt"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/conduit"
	"crosswire/internal/wire/jsonrpc"
)

// codeUnavailable is the Python SDK's. ANP itself defines no codes for calls.
const codeUnavailable = -32007

// An Agent is what stands behind one name: a relay or a bridge.
type Agent interface {
	// Describe returns the agent's description, with each of its OpenRPC documents
	// as the content of an interface.
	Describe(ctx context.Context, caller message.Caller, origin string) (jsondoc.Value, error)
	// Call returns the response to a request, which is missing for a notification.
	Call(ctx context.Context, caller message.Caller, request jsonrpc.Frame) (jsonrpc.Frame, error)
}

// asError returns any failure as a JSON-RPC error. For the gateway's own failures,
// data.reason says more than the code.
func asError(err error) *jsonrpc.Error {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return e
	}
	if wait, ok := errors.AsType[*busy.Error](err); ok {
		return &jsonrpc.Error{Code: jsonrpc.CodeBusy, Message: err.Error(), Data: fmt.Appendf(nil, `{"reason":"busy","retryAfterSeconds":%d}`, wait.Seconds())}
	}
	code, reason := jsonrpc.CodeInternal, "undecided"
	if _, ok := errors.AsType[*message.Refusal](err); ok {
		code, reason = jsonrpc.CodeRefused, "refused"
	} else if broken, ok := errors.AsType[*conduit.Broken](err); ok {
		if reason = broken.Reason(); broken.Unreachable {
			code = codeUnavailable
		}
	}
	return &jsonrpc.Error{Code: code, Message: err.Error(), Data: fmt.Appendf(nil, `{"reason":%q}`, reason)}
}
