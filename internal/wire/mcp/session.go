package mcp

import (
	"context"
	"slices"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

// maxBacklog bounds, in bytes, what waits for a client to open a stream.
const maxBacklog = 1 << 20

// A session is an HTTP client's connection to the backend. The one without an
// id serves all the requests of a flow that come outside any session.
type session struct {
	front
	id     string
	caller message.Caller
	end    context.CancelFunc

	// The table's lock guards these.
	users    int
	lastUsed time.Time
	expiry   *time.Timer

	outMu       sync.Mutex
	events      *stream // the client's GET stream
	replace     context.CancelFunc
	backlog     []jsonrpc.Frame
	backlogSize int
}

// Close ends the session's streams and its connection.
func (s *session) Close() {
	s.end()
	s.conn.Close()
}

// write sends a frame that belongs to no open request, now or when it can.
func (s *session) write(f jsonrpc.Frame) bool {
	if s.id == "" {
		return false
	}
	s.outMu.Lock()
	defer s.outMu.Unlock()
	if s.events != nil && s.events.write(f) {
		return true
	}
	if s.backlogSize >= maxBacklog {
		return false
	}
	s.backlog, s.backlogSize = append(s.backlog, f), s.backlogSize+len(f.Raw())
	return true
}

// flush writes the frames of the backlog that are wanted. The lock is held.
func (s *session) flush(out *stream, wanted func(jsonrpc.Frame) bool) {
	s.backlog = slices.DeleteFunc(s.backlog, func(f jsonrpc.Frame) bool {
		if !wanted(f) || !out.write(f) {
			return false
		}
		s.backlogSize -= len(f.Raw())
		return true
	})
}

// handOverQuestions puts waiting questions on a request's stream: a client need
// not open a GET stream, and the server may not go on without its answers.
func (s *session) handOverQuestions(out *stream) {
	s.outMu.Lock()
	defer s.outMu.Unlock()
	s.flush(out, jsonrpc.Frame.IsRequest)
}

// serveEvents makes out the session's GET stream, in the place of any other.
func (s *session) serveEvents(ctx context.Context, out *stream) {
	defer out.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.outMu.Lock()
	if s.replace != nil {
		s.replace()
	}
	s.events, s.replace = out, stop
	out.start()
	s.flush(out, func(jsonrpc.Frame) bool { return true })
	s.outMu.Unlock()
	out.keepAlive()
	select {
	case <-ctx.Done():
	case <-s.answering.Done():
	}
}
