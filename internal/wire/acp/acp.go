// Package acp serves and relays the Agent Communication Protocol, version 0.2.
// Callers see one ACP server whose agents are the gateway's peers.
//
// It distrusts callers and agents alike. It cannot see a file that a part names
// by URL.
package acp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/conduit"
)

// An Op is an operation, under the name that events and tokens use.
type Op string

// The operations that reach an agent.
const (
	GetAgent      Op = "getAgent"
	CreateRun     Op = "createRun"
	GetRun        Op = "getRun"
	ResumeRun     Op = "resumeRun"
	CancelRun     Op = "cancelRun"
	ListRunEvents Op = "listRunEvents"
	GetSession    Op = "getSession"
	GetResource   Op = "getResource"
)

// The modes of a run.
const (
	Sync   = "sync"
	Async  = "async"
	Stream = "stream"
)

var (
	modes    = []string{Sync, Async, Stream}
	moving   = []string{"created", "in-progress", "cancelling"}
	statuses = slices.Concat(moving, []string{"awaiting", "completed", "failed", "cancelled"})
)

// A Request is what a caller asks of an agent, with the ids that the caller knows.
type Request struct {
	Caller message.Caller
	Origin string // the gateway's, as the caller knows it
	Op     Op
	ID     string        // of the run, session or resource in its path
	Body   jsondoc.Value // of CreateRun and ResumeRun
}

// Mode returns the mode that a request to create or resume a run asks for.
func (r *Request) Mode() string {
	if mode := r.Body.Get("mode").Str(); mode != "" {
		return mode
	}
	return Sync
}

// A Reply is a body with its HTTP status, or an event of a stream.
type Reply struct {
	Status int
	Body   jsondoc.Value
	Event  bool
	Bytes  []byte // a resource's, in the place of Body
}

// An Agent is what stands behind one name: a relay or a bridge.
type Agent interface {
	// Holds reports whether the run, session or resource that r names is one of
	// this agent's, and the caller's.
	Holds(ctx context.Context, r *Request) (bool, error)
	// Answer calls each for the reply, or for every event, until it fails.
	Answer(ctx context.Context, r *Request, each func(Reply) error) error
}

// The codes of errors.
const (
	ServerError  = "server_error"
	InvalidInput = "invalid_input"
	NotFound     = "not_found"
)

// An Error is an ACP error of the gateway's own.
type Error struct {
	Status  int
	Code    string
	Message string
	Data    []byte // a JSON object, or nil
}

func (e *Error) Error() string { return e.Message }

// JSON returns the error as ACP writes it.
func (e *Error) JSON() []byte {
	text := fmt.Appendf(nil, `{"code":%s,"message":%s`, jsondoc.Quote(e.Code), jsondoc.Quote(e.Message))
	if e.Data != nil {
		text = append(append(text, `,"data":`...), e.Data...)
	}
	return append(text, '}')
}

// Invalid returns the error for a request that is wrong in itself.
func Invalid(format string, args ...any) *Error {
	return &Error{Status: http.StatusUnprocessableEntity, Code: InvalidInput, Message: "crosswire: " + fmt.Sprintf(format, args...)}
}

func missing(what string) *Error {
	return &Error{Status: http.StatusNotFound, Code: NotFound, Message: "crosswire: " + what}
}

// asError returns any failure as an ACP error. ACP has only three codes, so
// data.reason says more.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if wait, ok := errors.AsType[*busy.Error](err); ok {
		return &Error{http.StatusTooManyRequests, ServerError, err.Error(), fmt.Appendf(nil, `{"reason":"busy","retryAfterSeconds":%d}`, wait.Seconds())}
	}
	status, reason := http.StatusServiceUnavailable, "undecided"
	if _, ok := errors.AsType[*message.Refusal](err); ok {
		status, reason = http.StatusForbidden, "refused"
	} else if broken, ok := errors.AsType[*conduit.Broken](err); ok {
		status, reason = http.StatusBadGateway, broken.Reason()
	}
	return &Error{status, ServerError, err.Error(), fmt.Appendf(nil, `{"reason":%q}`, reason)}
}

func absent(v jsondoc.Value) bool { return !v.Exists() || v.Kind() == jsondoc.Null }
