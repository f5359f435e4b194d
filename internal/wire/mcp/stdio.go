package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// maxStdioCalls is how many messages are in flight before reading pauses.
const maxStdioCalls = 1024

// ServeStdio serves one client that writes frames to in and reads them from out.
// At the end of in, it lets the requests in flight finish. It returns nil then,
// or when ctx ends, once the server is let go; a read of in may still be blocked.
func ServeStdio(ctx context.Context, b Backend, caller message.Caller, in io.Reader, out io.Writer, limits message.Limits, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stdioFront{
		backend: b, caller: caller, limits: limits, log: log, lines: transport.NewLineWriter(out),
		slots: make(chan struct{}, maxStdioCalls), failed: make(chan error, 2), serving: ctx,
	}
	var inputEnded context.CancelFunc
	s.answering, inputEnded = context.WithCancel(ctx)
	s.conn = b.Open(caller, outlet{&s.front, s.write})
	defer s.conn.Close()
	go func() {
		err := s.read(in)
		inputEnded()
		s.working.Wait()
		s.fail(err)
	}()
	select {
	case err := <-s.failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

type stdioFront struct {
	front
	backend Backend
	caller  message.Caller
	limits  message.Limits
	log     *slog.Logger
	lines   *transport.LineWriter

	serving context.Context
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
	lines := transport.NewLineReader(in, s.limits.MessageBytes)
	previous := make(chan struct{})
	close(previous)
	for s.serving.Err() == nil {
		line, err := lines.Next()
		var f jsonrpc.Frame
		switch _, tooLarge := errors.AsType[*transport.TooLarge](err); {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			f, err = parse(line, s.limits.JSONDepth)
		case !tooLarge:
			return fmt.Errorf("read from the client: %w", err)
		}
		switch {
		case err != nil:
			s.backend.Fault(s.serving, s.caller, err)
			s.write(s.garbage(line, err))
		case f.IsResponse():
			s.settle(f.ID(), outcome{reply: f})
		default:
			previous = s.start(f, previous)
		}
	}
	return nil
}

// start relays f once the frame before it is on its way, which keeps the
// client's order. The channel that it returns is closed when f is on its way.
func (s *stdioFront) start(f jsonrpc.Frame, previous chan struct{}) chan struct{} {
	sent := make(chan struct{})
	s.slots <- struct{}{}
	s.working.Go(func() {
		markSent := sync.OnceFunc(func() { close(sent) })
		defer func() { markSent(); <-s.slots }()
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
	ctx := s.serving
	if req.Method() == methodListen {
		ctx = s.answering // it would never finish
	}
	if reply := s.call(ctx, req); reply.Exists() && ctx.Err() == nil {
		s.write(reply)
	}
}
