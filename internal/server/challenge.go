package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"

	"crosswire/internal/server/identity"
	"crosswire/internal/transport"
	"crosswire/internal/wire/a2a"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/mcp"
)

// resourcePath is where RFC 9728 puts a resource's metadata, in front of its own path.
const resourcePath = "/.well-known/oauth-protected-resource"

// restPath matches the routes of A2A's REST binding, whose errors have a form of their own.
var restPath = regexp.MustCompile(`^/a2a/[^/]+/[^/]`)

// turnAway answers a request whose caller is unknown or past a limit. It goes to
// the log and not the ledger, which strangers must not be able to fill.
func (s *Server) turnAway(w http.ResponseWriter, r *http.Request, refusal *identity.Refusal) {
	s.refusals.Note(s.log, refusal, r.RemoteAddr, time.Now())
	if metrics := s.monitoring.metrics; metrics != nil {
		metrics.CountTurnedAway(refusal.Status)
	}
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", s.current.Load().challenge(r, refusal))
	}
	status, cause := grpcCode(refusal.Status), "crosswire: "+refusal.Cause
	wait := &busy.Error{Cause: cause, Wait: refusal.RetryAfter}
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatInt(wait.Seconds(), 10))
		cause = wait.Error()
	}
	switch {
	case r.ProtoMajor >= 2 && strings.HasPrefix(transport.MediaType(r.Header), "application/grpc"):
		// A gRPC client reads a cause only from a status of its own kind, under HTTP 200.
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Status", strconv.Itoa(int(status)))
		w.Header().Set("Grpc-Message", url.PathEscape(cause))
	case strings.HasPrefix(r.URL.Path, acp.Path+"/"):
		acp.TurnAway(w, refusal.Status, cause)
	case restPath.MatchString(r.URL.EscapedPath()):
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(refusal.Status)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"code": refusal.Status, "status": status.String(), "message": cause}})
	case refusal.Status == http.StatusTooManyRequests && s.answerBusy(w, r, wait):
	default:
		refuse(w, nil, refusal.Status, strings.TrimPrefix(cause, "crosswire: "))
	}
}

// answerBusy answers a JSON-RPC request under its id, and reports whether r was one. The
// status is 200, because clients hide the body of any other, or end their session.
func (s *Server) answerBusy(w http.ResponseWriter, r *http.Request, wait *busy.Error) bool {
	const mostBytes = 4 << 20 // a caller who is past a limit must cost little
	route, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if r.Method != http.MethodPost || route != "mcp" && route != "a2a" && route != "anp" {
		return false
	}
	limits := s.current.Load().config.Limits
	body, err := transport.ReadRequest(r, min(limits.MessageBytes, mostBytes))
	if err != nil {
		return false
	}
	request, err := jsonrpc.Parse(body, limits.JSONDepth)
	if err != nil || !request.IsRequest() {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	switch route {
	case "a2a":
		a2a.Busy(w, request, wait)
	case "mcp":
		_, _ = w.Write(mcp.Busy(request, wait).Raw())
	default:
		e, _ := jsonrpc.AsError(wait)
		_, _ = w.Write(jsonrpc.NewError(request.ID().Raw(), e).Raw())
	}
	return true
}

func grpcCode(status int) code.Code {
	switch status {
	case http.StatusUnauthorized:
		return code.Code_UNAUTHENTICATED
	case http.StatusForbidden:
		return code.Code_PERMISSION_DENIED
	case http.StatusTooManyRequests, http.StatusRequestEntityTooLarge:
		return code.Code_RESOURCE_EXHAUSTED
	case http.StatusRequestTimeout:
		return code.Code_DEADLINE_EXCEEDED
	case http.StatusServiceUnavailable:
		return code.Code_UNAVAILABLE
	}
	return code.Code_INVALID_ARGUMENT
}

func (s *setup) challenge(r *http.Request, refusal *identity.Refusal) string {
	if s.asksForDID(r) && !refusal.BadToken() {
		return fmt.Sprintf(`DIDWba realm="crosswire", error=%q`, refusal.DIDError())
	}
	challenge := `Bearer realm="crosswire"`
	if refusal.BadToken() {
		challenge += `, error="invalid_token"`
	}
	if len(s.callers.Issuers()) > 0 {
		challenge += fmt.Sprintf(", resource_metadata=%q", s.origin(r)+resourcePath+r.URL.EscapedPath())
	}
	return challenge
}

// serveResource tells an OAuth client where to get a token.
func (s *Server) serveResource(w http.ResponseWriter, r *http.Request) {
	current := s.current.Load()
	issuers := current.callers.Issuers()
	if len(issuers) == 0 {
		refuse(w, nil, http.StatusNotFound, "no caller of this gateway logs in through OIDC")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{
		"resource":                 current.origin(r) + strings.TrimPrefix(r.URL.EscapedPath(), resourcePath),
		"authorization_servers":    issuers,
		"bearer_methods_supported": []string{"header"},
	})
}

// connectionLog takes net/http's complaints, most of which any stranger can cause.
type connectionLog struct{ *Server }

func (l connectionLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.Contains(text, "panic serving") {
		l.log.Error(text)
	} else {
		l.refusals.Note(l.log, &identity.Refusal{Kind: "connection", Cause: fmt.Sprintf("%.300s", text)}, "", time.Now())
	}
	return len(line), nil
}
