package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

const (
	// maxStdioCalls is how many messages are in flight before reading pauses.
	maxStdioCalls = 1024
	// lastCallsWait is how long calls may go on once the client has closed its input.
	lastCallsWait = 2 * time.Minute
	// hangUpCheck is how often the client is checked for having closed its output.
	hangUpCheck = 500 * time.Millisecond
)

var errInputClosed = fmt.Errorf("the server did not answer within %v of the client closing its input", lastCallsWait)

// ServeStdio serves one client that writes frames to in and reads them from out.
// At the end of in, it gives the requests in flight lastCallsWait to finish. It returns
// nil then, or when ctx ends or nobody reads out any more, once the server is let go;
// a read of in may still be blocked.
// Messages count against the budget of ctx's exchange, if it has one.
func ServeStdio(ctx context.Context, b Backend, caller message.Caller, in io.Reader, out io.Writer, limits message.Limits, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stdioFront{
		backend: b, caller: caller, limits: limits, log: log, lines: transport.NewLineWriter(out),
		slots: make(chan struct{}, maxStdioCalls), failed: make(chan error, 2), serving: ctx,
		bodies: transport.ExchangeOf(ctx).Budget(),
	}
	var inputEnded context.CancelFunc
	s.answering, inputEnded = context.WithCancel(ctx)
	var giveUp context.CancelCauseFunc
	s.calling, giveUp = context.WithCancelCause(ctx)
	defer giveUp(nil)
	s.conn = b.Open(caller, outlet{&s.front, s.write})
	defer s.conn.Close()
	go func() {
		err := s.read(in)
		inputEnded()
		defer time.AfterFunc(lastCallsWait, func() { giveUp(errInputClosed) }).Stop()
		// A call that is stuck in a write does not notice that it was given up.
		defer time.AfterFunc(lastCallsWait+2*farewellTimeout, stop).Stop()
		s.working.Wait()
		s.fail(err)
	}()
	for check := time.Tick(hangUpCheck); ; {
		select {
		case err := <-s.failed:
			return err
		case <-ctx.Done():
			return nil
		case <-check:
			if transport.ReaderGone(out) {
				stop()
			}
		}
	}
}

type stdioFront struct {
	front
	backend Backend
	caller  message.Caller
	limits  message.Limits
	log     *slog.Logger
	lines   *transport.LineWriter
	bodies  *transport.Budget

	serving context.Context
	calling context.Context // ends when calls are given up; they are still answered
	failed  chan error
	slots   chan struct{}
	working sync.WaitGroup
}

func (s *stdioFront) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

func (s *stdioFront) write(f jsonrpc.Frame) bool {
	if s.serving.Err() != nil {
		return false
	}
	err := s.lines.Write(s.serving, f.Raw())
	if err != nil && s.serving.Err() == nil {
		s.fail(fmt.Errorf("write to the client: %w", err))
	}
	return err == nil
}

func (s *stdioFront) read(in io.Reader) error {
	lines := transport.NewLineReader(in, s.limits.MessageBytes).Under(s.bodies, nil)
	previous := make(chan struct{})
	close(previous)
	for s.serving.Err() == nil {
		line, err := lines.Next()
		var f jsonrpc.Frame
		switch _, limited := transport.LimitStatus(err); {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			f, err = parse(line, s.limits.JSONDepth)
		case !limited:
			return fmt.Errorf("read from the client: %w", err)
		}
		switch {
		case err != nil:
			s.backend.Fault(s.serving, s.caller, err)
			s.write(s.garbage(line, err))
		case f.IsResponse():
			s.settle(f.ID(), outcome{reply: f})
		default:
			previous = s.start(f, lines.Claim(), previous)
		}
	}
	return nil
}

// start relays f once the frame before it is on its way, which keeps the
// client's order. The channel that it returns is closed when f is on its way.
func (s *stdioFront) start(f jsonrpc.Frame, claim transport.Claim, previous chan struct{}) chan struct{} {
	sent := make(chan struct{})
	s.slots <- struct{}{}
	s.working.Go(func() {
		markSent := sync.OnceFunc(func() { close(sent) })
		defer func() { markSent(); claim.Release(); <-s.slots }()
		<-previous
		req := Request{Frame: f}
		// What follows a handshake needs its outcome.
		if f.Method() != methodInitialize {
			req.Sent = markSent
		}
		s.relay(req)
	})
	return sent
}

func (s *stdioFront) relay(req Request) {
	if !req.IsRequest() {
		if err := s.tell(s.serving, req); err != nil {
			s.log.Warn("notification was not delivered", "cause", err.Error())
		}
		return
	}
	ctx := s.calling
	if req.Method() == methodListen {
		ctx = s.answering // it would never finish
	}
	ctx, exchange := s.bodies.Begin(ctx)
	defer exchange.End()
	if reply := s.call(ctx, req); reply.Exists() && (ctx.Err() == nil || errors.Is(context.Cause(ctx), errInputClosed)) {
		s.write(reply)
	}
}
