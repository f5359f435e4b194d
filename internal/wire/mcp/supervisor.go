package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const (
	// A request waits this long for a restart that is due, and fails otherwise.
	restartWait = 500 * time.Millisecond
	// After this many failures in a row, only a request brings a restart.
	maxUnaskedRestarts = 5
	maxSubscriptions   = 10_000
)

// notDelivered marks a request that the server is known not to have acted on.
type notDelivered struct{ error }

func (e *notDelivered) Unwrap() error { return e.error }

// A supervisor is a Conn that outlives its links. When one ends, it dials the
// next and repeats what the client had set up. Calls in flight are not repeated:
// they may have had their effect.
type supervisor struct {
	relay  *Relay
	caller message.Caller
	client Client
	life   context.Context
	end    context.CancelFunc
	turn   turn // held while dialling

	mu        sync.Mutex
	link      *link
	failures  int
	lastError error
	notBefore time.Time
	handshake []Request          // initialize, then notifications/initialized
	settings  map[string]Request // the log level and the subscriptions
}

func newSupervisor(r *Relay, caller message.Caller, client Client) *supervisor {
	s := &supervisor{relay: r, caller: caller, client: client, turn: newTurn(), settings: map[string]Request{}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Call implements Conn.
func (s *supervisor) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	for retried := false; ; retried = true {
		l, err := s.connect(ctx, req)
		if err != nil {
			return jsonrpc.Frame{}, err
		}
		reply, err := l.Call(ctx, req)
		if _, ok := errors.AsType[*notDelivered](err); ok && !retried {
			continue
		}
		if !retried && s.learnMirrors(ctx, req, outcome{reply, err}) {
			continue
		}
		if reply.Result().Exists() {
			s.remember(req)
		}
		return reply, err
	}
}

// learnMirrors handles a server's complaint that a call lacks Mcp-Param headers, when
// the client did not have to send them. It lists the tools to learn which arguments
// need a header, and reports whether the call is worth repeating.
func (s *supervisor) learnMirrors(ctx context.Context, req Request, o outcome) bool {
	if errorCode(o.frame()) != codeHeaderMismatch || req.Mirrored || req.Method() != methodCallTool {
		return false
	}
	_, err := listAll(ctx, s, ownStateless(methodListTools), "tools", s.relay.limits)
	return err == nil && s.relay.mirrors.of(req.Frame) != nil
}

// Notify implements Conn.
func (s *supervisor) Notify(ctx context.Context, req Request) error {
	l, err := s.connect(ctx, req)
	if err != nil {
		return err
	}
	s.remember(req)
	return l.Notify(ctx, req)
}

// remember keeps what a new link must be told again.
func (s *supervisor) remember(req Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	again := Request{Frame: req.Frame, Client: nobody{}, speaker: req.speaker}
	switch method := req.Method(); method {
	case methodInitialize:
		s.handshake = []Request{again}
	case notifyInitialized:
		if len(s.handshake) == 1 {
			s.handshake = append(s.handshake, again)
		}
	case methodSetLevel:
		s.settings[method] = again
	case methodSubscribe:
		if len(s.settings) < maxSubscriptions {
			s.settings["uri "+req.Params().Get("uri").Str()] = again
		}
	case methodUnsubscribe:
		delete(s.settings, "uri "+req.Params().Get("uri").Str())
	default:
		s.failures = 0 // the server works
	}
}

// current returns the link if it is alive, and otherwise counts its end, once.
func (s *supervisor) current() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && s.link.usable.Err() != nil {
		s.failed(context.Cause(s.link.usable))
		s.link = nil
	}
	return s.link
}

func (s *supervisor) failed(cause error) {
	s.lastError, s.notBefore = cause, time.Now().Add(backoff(s.failures))
	s.failures++
}

// connect returns a link that is ready for req.
func (s *supervisor) connect(ctx context.Context, req Request) (*link, error) {
	if l := s.current(); l != nil {
		return l, nil
	}
	if err := s.turn.take(ctx); err != nil {
		return nil, err
	}
	defer s.turn.give()
	if l := s.current(); l != nil {
		return l, nil
	}
	l, err := s.dial(ctx, req.Method() != methodInitialize)
	if err != nil && !isPeerFailure(err) {
		err = s.relay.fault(ctx, req.speaker.as(s.caller), subjectOf(req), err)
	}
	return l, err
}

func (s *supervisor) dial(ctx context.Context, replay bool) (*link, error) {
	s.mu.Lock()
	wait, lastError := time.Until(s.notBefore), s.lastError
	script := slices.AppendSeq(slices.Clone(s.handshake), maps.Values(s.settings))
	s.mu.Unlock()
	if failure, ok := errors.AsType[*peerFailure](lastError); ok {
		lastError = failure.cause
	}
	switch {
	case wait > restartWait:
		return nil, fmt.Errorf("%w; it is tried again in %v", lastError, wait.Round(time.Second))
	case s.life.Err() != nil:
		return nil, errClosed
	case wait > 0 && !pause(ctx, wait):
		return nil, context.Canceled
	}
	l, err := s.relay.dial(s.caller, s.client)
	if err != nil {
		return nil, err // nothing ran, so the next request may try again at once
	}
	// Close must also end a link that is still shaking hands.
	detach := context.AfterFunc(s.life, l.Close)
	context.AfterFunc(l.life, func() { detach(); l.Close() })
	if replay {
		err = repeat(ctx, l, script)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.failed(err)
		return nil, err
	}
	s.link = l
	context.AfterFunc(l.usable, func() { s.restart(context.Cause(l.usable)) })
	return l, nil
}

// repeat tells a new link what the last one was told, or ends it.
func repeat(ctx context.Context, l *link, script []Request) error {
	for _, req := range script {
		var err error
		if req.IsRequest() {
			req.Frame = withID(req.Frame, []byte(ownID))
			_, err = resultOf(l.Call(ctx, req))
		} else {
			err = l.Notify(ctx, req)
		}
		// A subscription fails if its resource is gone, which is no reason to end the link.
		if err != nil && (req.Method() == methodInitialize || isPeerFailure(err) || ctx.Err() != nil) {
			if !isPeerFailure(err) {
				err = errors.New("its handshake could not be repeated")
			}
			l.end(err)
			return err
		}
	}
	return nil
}

// restart reconnects a stateful session without waiting for a request, since its
// client may only be listening for notifications.
func (s *supervisor) restart(cause error) {
	if errors.Is(cause, errClosed) {
		return
	}
	s.relay.log.Warn("connection to server ended", "cause", cause.Error())
	for tries := 0; tries <= maxUnaskedRestarts && s.current() == nil; tries++ {
		s.mu.Lock()
		wanted, wait := s.handshake != nil && s.failures <= maxUnaskedRestarts, time.Until(s.notBefore)
		s.mu.Unlock()
		if !wanted || !pause(s.life, max(wait, backoff(tries))) {
			return
		}
		ctx, stop := context.WithTimeout(s.life, 2*maxBackoff)
		_, _ = s.connect(ctx, Request{}) // a failure is recorded
		stop()
	}
}

// Close implements Conn.
func (s *supervisor) Close() {
	s.end()
	s.mu.Lock()
	l := s.link
	s.mu.Unlock()
	if l != nil {
		l.Close()
	}
}
