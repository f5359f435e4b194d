package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"crosswire/internal/message"
)

var errNoSession = errors.New("the session is not known; send initialize again")

// A sessionKey includes the caller, so that another's session looks missing.
type sessionKey struct {
	caller message.Caller
	id     string
}

// A sessionTable holds a Handler's sessions. Each one that it returns is in use
// until it is released.
type sessionTable struct {
	backend   Backend
	idle      time.Duration
	perCaller int

	mu       sync.Mutex
	sessions map[sessionKey]*session // nil once closed
	closing  sync.WaitGroup
}

func newSessionTable(b Backend) *sessionTable {
	t := &sessionTable{backend: b, idle: 30 * time.Minute, perCaller: 128, sessions: map[sessionKey]*session{}}
	if r, ok := b.(*Relay); ok && r.remote() {
		t.perCaller = 1024 // none of them costs a process
	}
	return t
}

func (t *sessionTable) find(caller message.Caller, id string) (*session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.sessions[sessionKey{caller, id}]
	if s == nil {
		return nil, errNoSession
	}
	s.users++
	return s, nil
}

func (t *sessionTable) create(caller message.Caller) (*session, error) {
	return t.open(sessionKey{caller, rand.Text()})
}

func (t *sessionTable) shared(caller message.Caller) (*session, error) {
	return t.open(sessionKey{caller: caller})
}

func (t *sessionTable) open(key sessionKey) (*session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sessions[key]; s != nil {
		s.users++
		return s, nil
	}
	if t.sessions == nil {
		return nil, errClosed
	}
	if err := t.makeRoom(key.caller.Name); err != nil {
		return nil, err
	}
	s := &session{id: key.id, caller: key.caller, users: 1}
	s.answering, s.end = context.WithCancel(context.Background())
	s.conn = t.backend.Open(key.caller, outlet{&s.front, s.write})
	s.expiry = time.AfterFunc(t.idle, func() { t.expire(s) })
	t.sessions[key] = s
	return s, nil
}

// makeRoom ends a caller's least recently used idle session if it has no room
// for another. Many clients never end theirs.
func (t *sessionTable) makeRoom(caller string) error {
	var oldest *session
	count := 0
	for _, s := range t.sessions {
		if s.caller.Name != caller {
			continue
		}
		count++
		if s.users == 0 && (oldest == nil || s.lastUsed.Before(oldest.lastUsed)) {
			oldest = s
		}
	}
	switch {
	case count < t.perCaller:
	case oldest == nil:
		return fmt.Errorf("this caller has %d sessions in use, which is the limit", t.perCaller)
	default:
		t.remove(oldest)
	}
	return nil
}

func (t *sessionTable) release(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.users--
	s.lastUsed = time.Now()
}

func (t *sessionTable) expire(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch left := t.idle - time.Since(s.lastUsed); {
	case t.sessions[sessionKey{s.caller, s.id}] != s:
	case s.users > 0:
		s.expiry.Reset(t.idle)
	case left > 0:
		s.expiry.Reset(left)
	default:
		t.remove(s)
	}
}

// remove takes s out, and closes it in the background. The lock is held.
func (t *sessionTable) remove(s *session) {
	if key := (sessionKey{s.caller, s.id}); t.sessions[key] == s {
		delete(t.sessions, key)
		s.expiry.Stop()
		t.closing.Go(s.Close)
	}
}

// discard ends s without waiting for its server.
func (t *sessionTable) discard(s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(s)
}

func (t *sessionTable) close() {
	t.mu.Lock()
	for _, s := range t.sessions {
		t.remove(s)
	}
	t.sessions = nil
	t.mu.Unlock()
	t.closing.Wait()
}
