package mcp

import (
	"context"
	"slices"
	"strings"

	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// Call answers a stateless request that the gateway itself makes for caller, on
// the connection that the caller's own would use. Notify, if not nil, gets the
// request's notifications. If the gate stops the request or its reply, the error is
// a *message.Refusal. Other failures of the call come as error responses.
func (h *Handler) Call(ctx context.Context, caller message.Caller, req jsonrpc.Frame, notify func(jsonrpc.Frame)) (jsonrpc.Frame, error) {
	s, err := h.sessions.shared(caller)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	defer h.sessions.release(s)
	own := Request{Frame: req, Client: listening{notify: notify}, bridged: true, refusalAsError: true}
	reply, err := s.conn.Call(ctx, own)
	if err != nil && !own.wantsError(err) {
		return failure(req.ID().Raw(), err), nil
	}
	return reply, err
}

// listening is a Client that takes notifications, and no questions.
type listening struct {
	nobody
	notify func(jsonrpc.Frame)
}

func (l listening) Notify(f jsonrpc.Frame) {
	if l.notify != nil {
		l.notify(f)
	}
}

// Versions returns the revisions that a relay serves, newest first.
func Versions() []string { return slices.Clone(versions) }

// volatileMeta lists the protocol's keys of _meta that differ when a client repeats a call.
var volatileMeta = []string{metaProgress, metaLogLevel, "traceparent", "tracestate", "baggage"}

// IsProtocolMeta reports whether a key of _meta belongs to the protocol or to one
// request's plumbing, and so says nothing to a peer of another protocol.
func IsProtocolMeta(key string) bool {
	prefix, _, prefixed := strings.Cut(strings.ToLower(key), "/")
	labels := strings.Split(prefix, ".")
	reserved := prefixed && len(labels) > 1 && (labels[1] == "mcp" || labels[1] == "modelcontextprotocol")
	return reserved || slices.Contains(volatileMeta, key) || slices.Contains(callMeta, key)
}
