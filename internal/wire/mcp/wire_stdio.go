package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// maxLogLine bounds what is logged of one line of a child's output.
const maxLogLine = 2048

// A stdioWire is a child process that speaks one frame a line.
type stdioWire struct {
	link  *link
	child *transport.Child
	lines *transport.LineWriter
}

func dialStdio(l *link) error {
	p := l.relay.peer
	command := transport.Command{Args: p.Command, Env: p.Env, Dir: p.Dir, InheritEnv: p.InheritEnv, Stderr: p.Stderr}
	if p.Stderr == nil {
		command.Stderr = &lineLogger{log: l.relay.log}
	}
	child, err := transport.StartChild(command)
	if err != nil {
		return err
	}
	w := &stdioWire{link: l, child: child, lines: transport.NewLineWriter(child.Stdin)}
	l.wire = w
	go w.read()
	return nil
}

func (w *stdioWire) send(ctx context.Context, req Request, _ *call) error {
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
	lines := transport.NewLineReader(w.child.Stdout, limits.MessageBytes)
	for {
		line, err := lines.Next()
		if _, tooLarge := errors.AsType[*transport.TooLarge](err); tooLarge {
			w.link.receiveGarbage(line, err)
			continue
		}
		if err != nil {
			return
		}
		switch f, err := parse(line, limits.JSONDepth); {
		case err == nil:
			w.link.receive(f, nil)
		case isChatter(line, f.Value):
			w.link.relay.log.Info("server printed a line that is not MCP", "text", string(line[:min(len(line), maxLogLine)]))
		default:
			w.link.receiveGarbage(line, err)
		}
	}
}

// isChatter tells a banner or a log line, in JSON or not, from a broken frame.
func isChatter(line []byte, v jsondoc.Value) bool {
	if !v.Exists() {
		return !bytes.HasPrefix(line, []byte("{")) || !bytes.HasPrefix(bytes.TrimSpace(line[1:]), []byte(`"`))
	}
	for first := range v.Elems() {
		return !first.Get("jsonrpc").Exists()
	}
	return !v.Get("jsonrpc").Exists() && (!v.Get("id").Exists() || !v.Get("result").Exists() && !v.Get("error").Exists())
}

func (w *stdioWire) hangUp() { w.link.end(fmt.Errorf("its process ended (%s)", w.child.Stop())) }

func (w *stdioWire) close() { w.child.Stop() }

// A lineLogger logs a child's standard error. The logger quotes each line.
type lineLogger struct {
	log  *slog.Logger
	line []byte
}

func (w *lineLogger) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		w.line = append(w.line, part[:min(len(part), maxLogLine-len(w.line))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			if line := bytes.TrimSpace(w.line); len(line) > 0 {
				w.log.Info("server wrote to standard error", "text", string(line))
			}
			w.line = w.line[:0]
		}
	}
	return len(p), nil
}
