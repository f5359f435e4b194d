package mcp

import (
	"net/http"
	"sync"
	"time"

	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// A stream is the response to one HTTP request. It becomes an event stream only
// if something must be sent before the reply. It is safe for concurrent use.
type stream struct {
	interval time.Duration

	mu      sync.Mutex
	w       http.ResponseWriter // nil once closed or broken
	started bool
	timer   *time.Timer
}

func newStream(w http.ResponseWriter, keepAlive time.Duration) *stream {
	return &stream{w: w, interval: keepAlive}
}

// keepAlive sends a comment at intervals until the stream is closed.
func (s *stream) keepAlive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(s.interval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.emit(transport.WriteKeepAlive) {
			s.timer.Reset(s.interval)
		}
	})
}

// emit starts the event stream if need be, and calls write. The lock is held.
func (s *stream) emit(write func(http.ResponseWriter) error) bool {
	if s.w == nil {
		return false
	}
	if !s.started && transport.StartEvents(s.w) != nil || write(s.w) != nil {
		s.w = nil
	}
	s.started = true
	return s.w != nil
}

// start sends the headers of an event stream.
func (s *stream) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(func(http.ResponseWriter) error { return nil })
}

func event(f jsonrpc.Frame) func(http.ResponseWriter) error {
	return func(w http.ResponseWriter) error { return transport.WriteEvent(w, "message", f.Raw()) }
}

// write sends f as an event, and reports whether it could.
func (s *stream) write(f jsonrpc.Frame) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emit(event(f))
}

func (s *stream) dropHeader(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w != nil {
		s.w.Header().Del(name)
	}
}

// finish sends the reply as the last thing. A cancelled request has none.
func (s *stream) finish(status int, reply jsonrpc.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !reply.Exists():
		s.emit(transport.WriteKeepAlive)
	case s.started:
		s.emit(event(reply))
	default:
		writeJSON(s.w, status, reply)
	}
	s.w = nil
}

// close must be called before the HTTP handler returns.
func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	if s.timer != nil {
		s.timer.Stop()
	}
}
