package mcp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// orphanGrace is how long a call in a session runs on after its client has
// disconnected, which the stateful revisions do not take for a cancellation.
const orphanGrace = time.Minute

// A Handler serves a Backend over Streamable HTTP, in both eras. Its user
// authenticates callers and checks Origin and Host.
type Handler struct {
	backend   Backend
	limits    message.Limits
	log       *slog.Logger
	sessions  *sessionTable
	keepAlive time.Duration
}

// NewHandler returns a Handler for b.
func NewHandler(b Backend, limits message.Limits, log *slog.Logger) *Handler {
	return &Handler{backend: b, limits: limits, log: log, sessions: newSessionTable(b), keepAlive: 15 * time.Second}
}

// Close ends every session and stream, and returns once their servers are let go.
func (h *Handler) Close() error {
	h.sessions.close()
	return nil
}

// Serve answers one HTTP request from caller.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	id := r.Header.Get(headerSession)
	inSession := id != "" && r.Header.Get(headerVersion) != firstStateless
	switch {
	case r.Method == http.MethodPost:
		h.post(w, r, caller)
	case !inSession || r.Method != http.MethodGet && r.Method != http.MethodDelete:
		w.Header().Set("Allow", http.MethodPost)
		writeError(w, http.StatusMethodNotAllowed, nil, errors.New("use POST; GET and DELETE need a session"))
	default:
		s, err := h.sessions.find(caller, id)
		if err != nil {
			writeError(w, sessionStatus(err), nil, err)
			return
		}
		defer h.sessions.release(s)
		if r.Method == http.MethodGet {
			s.serveEvents(r.Context(), newStream(w, h.keepAlive))
			return
		}
		h.sessions.discard(s)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (h *Handler) post(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	body, err := transport.ReadRequest(r, h.limits.MessageBytes)
	var f jsonrpc.Frame
	if err == nil {
		f, err = parse(body, h.limits.JSONDepth)
	}
	if err != nil {
		h.refuseGarbage(w, r, caller, body, err)
		return
	}
	req, err := readHeaders(r.Header, f)
	if err != nil {
		h.backend.Fault(r.Context(), caller, err)
		writeError(w, http.StatusBadRequest, f.ID().Raw(), err)
		return
	}
	s, err := h.session(r, caller, req)
	if err != nil {
		writeError(w, sessionStatus(err), f.ID().Raw(), err)
		return
	}
	defer h.sessions.release(s)
	if f.IsRequest() {
		h.call(w, r, s, req)
	} else if err := s.tell(r.Context(), req); err != nil {
		h.log.Warn("notification was not delivered", "cause", err.Error())
		writeError(w, http.StatusBadGateway, nil, err)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (h *Handler) refuseGarbage(w http.ResponseWriter, r *http.Request, caller message.Caller, body []byte, cause error) {
	h.backend.Fault(r.Context(), caller, cause)
	status, _ := transport.LimitStatus(cause)
	var asker *front
	if s, err := h.sessions.find(caller, r.Header.Get(headerSession)); err == nil {
		defer h.sessions.release(s)
		asker = &s.front
	}
	writeJSON(w, status, asker.garbage(body, cause))
}

func (h *Handler) session(r *http.Request, caller message.Caller, req Request) (*session, error) {
	switch id := r.Header.Get(headerSession); {
	case req.Mirrored || req.Version == firstStateless:
	case req.IsRequest() && req.Method() == methodInitialize:
		return h.sessions.create(caller)
	case id != "":
		return h.sessions.find(caller, id)
	}
	return h.sessions.shared(caller)
}

func (h *Handler) call(w http.ResponseWriter, r *http.Request, s *session, req Request) {
	ctx, opening := r.Context(), s.id != "" && req.Method() == methodInitialize
	switch {
	case opening:
		w.Header().Set(headerSession, s.id)
	case s.id != "":
		var stop context.CancelFunc
		ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		defer context.AfterFunc(r.Context(), func() { pause(ctx, orphanGrace); stop() })()
	}
	out := newStream(w, h.keepAlive)
	defer out.close()
	if acceptsEvents(r) {
		out.keepAlive()
		req.Client = outlet{&s.front, func(f jsonrpc.Frame) bool { return out.write(f) || s.write(f) }}
		s.handOverQuestions(out)
	}
	reply := s.call(ctx, req)
	if opening && !reply.Result().Exists() {
		h.sessions.discard(s)
		out.dropHeader(headerSession)
	}
	out.finish(replyStatus(req, reply), reply)
}

func acceptsEvents(r *http.Request) bool {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	return accept == "" || strings.Contains(accept, mediaEvents) || strings.Contains(accept, "/*")
}

// replyStatus gives the stateless era's errors the statuses that it ties to them.
func replyStatus(req Request, reply jsonrpc.Frame) int {
	switch code := errorCode(reply); {
	case !req.Mirrored:
	case code == jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	case code == jsonrpc.CodeInvalidParams || isStatelessError(reply):
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func sessionStatus(err error) int {
	switch {
	case errors.Is(err, errNoSession):
		return http.StatusNotFound
	case errors.Is(err, errClosed):
		return http.StatusServiceUnavailable
	}
	return http.StatusTooManyRequests
}

func writeError(w http.ResponseWriter, status int, id []byte, err error) {
	if _, coded := jsonrpc.AsError(err); !coded && status < http.StatusInternalServerError {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	}
	writeJSON(w, status, failure(id, err))
}

func writeJSON(w http.ResponseWriter, status int, f jsonrpc.Frame) {
	w.Header().Set("Content-Type", mediaJSON)
	w.Header().Set("Content-Length", strconv.Itoa(len(f.Raw())))
	w.WriteHeader(status)
	_, _ = w.Write(f.Raw()) // a client that has gone cannot be told
}
