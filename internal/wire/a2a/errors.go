package a2a

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/jsonrpc"
)

// A2A's own JSON-RPC codes that the gateway raises.
const (
	codeTaskNotFound    = -32001
	codeUnsupported     = -32004
	codeContentType     = -32005
	codeInvalidResponse = -32006
	codeVersion         = -32009
)

const (
	errorInfoType = "type.googleapis.com/google.rpc.ErrorInfo"
	errorDomain   = "a2a-protocol.org"
)

// An errorKind is one error as each binding says it.
type errorKind struct {
	code   int
	reason string
	http   int
	status string // the name of a gRPC code
}

// errorKinds lists the errors. If an error gives a status and no reason, it is taken
// for the first kind with that status.
var errorKinds = []errorKind{
	{jsonrpc.CodeInternal, "INTERNAL_ERROR", 500, "INTERNAL"},
	{jsonrpc.CodeInvalidParams, "INVALID_PARAMS", 400, "INVALID_ARGUMENT"},
	{jsonrpc.CodeParse, "PARSE_ERROR", 400, "INVALID_ARGUMENT"},
	{jsonrpc.CodeInvalidRequest, "INVALID_REQUEST", 400, "INVALID_ARGUMENT"},
	{jsonrpc.CodeMethodNotFound, "METHOD_NOT_FOUND", 501, "UNIMPLEMENTED"},
	{jsonrpc.CodeRefused, "UNAUTHORIZED", 403, "PERMISSION_DENIED"},
	{jsonrpc.CodeBusy, "RATE_LIMITED", 429, "RESOURCE_EXHAUSTED"},
	{codeTaskNotFound, "TASK_NOT_FOUND", 404, "NOT_FOUND"},
	{codeUnsupported, "UNSUPPORTED_OPERATION", 400, "FAILED_PRECONDITION"},
	{-32002, "TASK_NOT_CANCELABLE", 400, "FAILED_PRECONDITION"},
	{-32003, "PUSH_NOTIFICATION_NOT_SUPPORTED", 400, "FAILED_PRECONDITION"},
	{codeContentType, "CONTENT_TYPE_NOT_SUPPORTED", 400, "INVALID_ARGUMENT"},
	{codeInvalidResponse, "INVALID_AGENT_RESPONSE", 500, "INTERNAL"},
	{-32007, "EXTENDED_AGENT_CARD_NOT_CONFIGURED", 400, "FAILED_PRECONDITION"},
	{-32008, "EXTENSION_SUPPORT_REQUIRED", 400, "FAILED_PRECONDITION"},
	{codeVersion, "VERSION_NOT_SUPPORTED", 400, "FAILED_PRECONDITION"},
	{-32000, "SERVER_ERROR", 500, "INTERNAL"},
	{-31401, "UNAUTHENTICATED", 401, "UNAUTHENTICATED"},
}

// kindWhere returns the first kind that matches, or else an internal error.
func kindWhere(match func(errorKind) bool) (errorKind, bool) {
	i := slices.IndexFunc(errorKinds, match)
	return errorKinds[max(i, 0)], i >= 0
}

// An agentError says how an agent failed. It names neither its URL nor anything
// that it sent.
type agentError struct {
	text string
}

func (e *agentError) Error() string { return e.text }

func (r *Relay) blame(format string, args ...any) error {
	return &agentError{fmt.Sprintf("agent %q ", r.peer.Name) + fmt.Sprintf(format, args...)}
}

func (r *Relay) unreachable(err error) error {
	if explained, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return r.blame("cannot be used: %s", explained.Message)
	}
	if errors.Is(err, transport.ErrForbiddenAddress) {
		return r.blame("names an interface on another host, and %v", transport.ErrForbiddenAddress)
	}
	return r.blame("cannot be reached: %v", transport.Anonymous(err))
}

func (r *Relay) badStatus(status int) error {
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return r.blame("wants credentials (HTTP %d): run `crosswire login %s`, or check agents.%[2]s.headers, sign_requests or tls in the "+
			"gateway's config; they are sent only to the host in agents.%[2]s.url", status, r.peer.Name)
	}
	return r.blame("answered with HTTP status %d", status)
}

// failure returns the reply that reports one of the gateway's own errors.
func (r *Relay) failure(c *call, err error) reply {
	if _, ok := errors.AsType[*agentError](err); ok && r.closed.Err() != nil {
		err = errors.New("the gateway is stopping or reloading; try again")
	}
	rep := c.errorReply(asProtocolError(err))
	if wait, ok := errors.AsType[*busy.Error](err); ok {
		rep.headers = []message.Header{{Name: "Retry-After", Value: strconv.FormatInt(wait.Seconds(), 10)}}
	}
	return rep
}

// Busy answers a JSON-RPC request that must wait, in the form that its method needs.
func Busy(w http.ResponseWriter, request jsonrpc.Frame, wait *busy.Error) {
	op, version := operationNamed(request.Method())
	c := &call{from: rpc10, op: op, id: request.ID()}
	if version == v03 {
		c.from = rpc03
	}
	_ = (&httpResponder{w: w, call: c}).write(c.errorReply(asProtocolError(wait))) // nobody is left to tell
}

func asProtocolError(err error) *jsonrpc.Error {
	if e, ok := jsonrpc.AsError(err); ok {
		return e
	}
	return jsonrpc.Errorf(jsonrpc.CodeInternal, "%v", err)
}

// errorReply writes an error in the caller's dialect.
func (c *call) errorReply(e *jsonrpc.Error) reply {
	kind, known := kindWhere(func(k errorKind) bool { return k.code == e.Code })
	data := e.Data
	if c.from == rest10 && e.Code == jsonrpc.CodeRefused && data == nil {
		// A2A defines no reason for a refusal, and the Python SDK hides the message
		// unless it knows the first reason. The Go SDK skips a foreign domain.
		data = array([][]byte{errorInfo("INVALID_REQUEST", "crosswire")})
	}
	if c.from.version == v10 && (known || !c.from.framed()) {
		data = withReason(data, kind.reason)
	}
	if c.from.framed() {
		// Clients hide the body of any status but 200, and those of 0.3 read
		// nothing but events in answer to a streaming call.
		frame := jsonrpc.NewError(c.rawID(), &jsonrpc.Error{Code: e.Code, Message: e.Message, Data: data})
		return reply{body: frame.Value, failed: true, event: c.op.streams()}
	}
	return statusReply(kind.http, kind.status, e.Message, data)
}

// statusReply returns an error in the form of the REST binding.
func statusReply(code int, status, text string, details []byte) reply {
	e := object{}.raw("code", []byte(strconv.Itoa(code))).str("status", status).str("message", text).raw("details", details)
	return reply{body: jsondoc.MustParse(object{}.raw("error", e.bytes()).bytes()), failed: true, status: code}
}

// WithReason gives e the details that an error has in 1.0.
func WithReason(e *jsonrpc.Error) {
	kind, _ := kindWhere(func(k errorKind) bool { return k.code == e.Code })
	if e.Data = withReason(e.Data, kind.reason); e.Code == jsonrpc.CodeRefused {
		e.Data = nil // each binding says a refusal in its own way
	}
}

// withReason returns an error's data as a list of details that gives a reason.
func withReason(data []byte, reason string) []byte {
	var details [][]byte
	if data != nil {
		v := jsondoc.MustParse(data)
		if reasonIn(v) != "" {
			return data
		}
		given := slices.Collect(v.Elems())
		if v.Kind() != jsondoc.Array && v.Kind() != jsondoc.Null {
			given = append(given, v)
		}
		for _, d := range given {
			details = append(details, typedDetail(d))
		}
	}
	return array(append(details, errorInfo(reason, errorDomain)))
}

func errorInfo(reason, domain string) []byte {
	return object{}.str("@type", errorInfoType).str("reason", reason).str("domain", domain).bytes()
}

// typedDetail gives free-form error data the type that a detail must have.
func typedDetail(d jsondoc.Value) []byte {
	switch {
	case d.Get("@type").Exists():
		return d.Raw()
	case d.Kind() == jsondoc.Object:
		return object{}.str("@type", "type.googleapis.com/google.protobuf.Struct").raw("value", d.Raw()).bytes()
	}
	return object{}.str("@type", "type.googleapis.com/google.protobuf.Value").raw("value", d.Raw()).bytes()
}

func reasonIn(details jsondoc.Value) string {
	for d := range details.Elems() {
		if d.Get("@type").Is(errorInfoType) && d.Get("domain").Is(errorDomain) {
			return d.Get("reason").Str()
		}
	}
	return ""
}
