package a2a

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/transport"
)

const keepAliveInterval = 15 * time.Second

// An httpResponder answers in JSON, or in server-sent events once a stream is open.
type httpResponder struct {
	w         http.ResponseWriter
	call      *call
	mediaType string // of a JSON answer, if not application/json

	mu        sync.Mutex
	streaming bool
	finished  bool
	keepAlive *time.Timer
}

// open does not send the headers yet: they may hold the agent's text, which
// passes the gate with the first event. If that is slow to come, the stream
// starts without them.
func (h *httpResponder) open() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.keepAlive = time.AfterFunc(time.Second, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if !h.finished && h.start(nil) == nil && transport.WriteKeepAlive(h.w) == nil {
			h.keepAlive.Reset(keepAliveInterval)
		}
	})
}

func (h *httpResponder) start(headers []message.Header) error {
	if h.streaming {
		return nil
	}
	h.streaming = true
	addHeaders(h.w.Header(), headers)
	return transport.StartEvents(h.w)
}

func (h *httpResponder) write(rep reply) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	write := h.writeJSON
	if rep.event || h.streaming {
		write = h.writeEvent
	}
	if write(rep) != nil {
		return errCallerGone
	}
	return nil
}

func (h *httpResponder) writeEvent(rep reply) error {
	if err := h.start(rep.headers); err != nil {
		return err
	}
	var name string
	if rep.failed && !h.call.from.framed() {
		name = "error"
	}
	return transport.WriteEvent(h.w, name, rep.body.Raw())
}

func (h *httpResponder) writeJSON(rep reply) error {
	h.finished = true
	addHeaders(h.w.Header(), rep.headers)
	h.w.Header().Set("X-Content-Type-Options", "nosniff")
	if rep.body.Exists() {
		h.w.Header().Set("Content-Type", cmp.Or(h.mediaType, "application/json"))
	}
	h.w.WriteHeader(cmp.Or(rep.status, http.StatusOK))
	_, err := h.w.Write(rep.body.Raw())
	return err
}

// finish must be called before the handler returns.
func (h *httpResponder) finish() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.keepAlive != nil {
		h.keepAlive.Stop()
		if !h.finished {
			_ = h.start(nil) // a stream without events is still a stream
		}
	}
	h.finished = true
}
