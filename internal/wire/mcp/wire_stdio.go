package mcp

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

const notMCP = "server printed a line that is not MCP"

// A stdioWire is a child process that speaks one frame a line.
type stdioWire struct {
	link       *link
	child      *transport.Child
	lines      *transport.LineWriter
	printed    *childLog
	lastQuoted *call        // the last call that receiveQuoted answered
	lastAnswer atomic.Value // the outline of the last response that the child was sent
}

func dialStdio(l *link) error {
	p := l.relay.peer
	printed := newChildLog(l.relay.log, p.Stderr)
	child, err := transport.StartChild(transport.Command{Args: p.Command, Env: p.Env, Dir: p.Dir, InheritEnv: p.InheritEnv, Stderr: printed})
	if err != nil {
		return err
	}
	w := &stdioWire{link: l, child: child, lines: transport.NewLineWriter(child.Stdin), printed: printed}
	l.wire = w
	go w.read()
	return nil
}

func (w *stdioWire) send(ctx context.Context, req Request, _ *call) error {
	if req.IsResponse() {
		w.lastAnswer.Store(outline(req.Frame))
	}
	if err := w.lines.Write(ctx, req.Raw()); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		w.hangUp()
		return &notDelivered{context.Cause(w.link.life)}
	}
	req.sent()
	return nil
}

func (w *stdioWire) read() {
	defer w.hangUp()
	limits := w.link.relay.limits
	lines := transport.NewLineReader(w.child.Stdout, limits.MessageBytes).Under(w.link.relay.peer.Bodies, w.child.Stdout)
	for {
		line, err := lines.Next()
		if _, limited := transport.LimitStatus(err); limited {
			w.link.receiveGarbage(line, err)
			continue
		}
		if err != nil {
			return
		}
		f, err := parse(line, limits.JSONDepth)
		if err != nil && !f.Exists() {
			if junk, frame := cutFrame(line); frame != nil {
				if bytes.Contains(junk, []byte(`"jsonrpc"`)) && !isChatter(junk, jsondoc.Value{}) {
					w.link.receiveGarbage(junk, err)
				} else {
					w.printed.print(notMCP, junk)
				}
				line = frame
				if f, err = parse(line, limits.JSONDepth); mayQuote(junk) {
					w.receiveQuoted(line, f, err)
					continue
				}
			}
		}
		switch {
		case err == nil:
			w.link.keepReply(f, lines.Claim)
			w.link.receive(f, nil)
		case isChatter(line, f.Value):
			w.printed.print(notMCP, line)
		default:
			w.link.receiveGarbage(line, err)
		}
	}
}

// receiveQuoted takes a frame that a log line may only have quoted. If it is a response, it
// answers its call unless a response on a line of its own follows soon.
func (w *stdioWire) receiveQuoted(raw []byte, f jsonrpc.Frame, err error) {
	id, hasMethod := f.ID(), !f.IsResponse()
	if err != nil {
		id, hasMethod = salvage(raw)
	}
	c, _ := w.link.calls.byID(id)
	if c == nil || hasMethod || outline(f) == w.lastAnswer.Load() || c == w.lastQuoted {
		return
	}
	w.lastQuoted = c
	o := outcome{reply: f}
	if err != nil {
		o = outcome{err: unreadable(err)}
	}
	time.AfterFunc(lostReplyGrace, func() { c.finish(o) })
}

func (w *stdioWire) hangUp() { w.link.end(fmt.Errorf("its process ended (%s)", w.child.Stop())) }

func (w *stdioWire) close() { w.child.Stop() }
