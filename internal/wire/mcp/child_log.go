package mcp

import (
	"bytes"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxLogLine bounds what is logged of one line of a child's output.
	maxLogLine = 2048
	// A child may add logBurst bytes to the log at once, and then logRate a second.
	logBurst = 256 << 10
	logRate  = 8 << 10
	// recordBytes is about what the log adds to a line, which counts too.
	recordBytes = 128
)

// A childLog passes on what a child prints, at a limited rate. It drops the rest, so
// the child is never held up. Write is for one goroutine; others may call print.
type childLog struct {
	log  *slog.Logger
	raw  io.Writer // if not nil, standard error goes here as it is, and not to log
	room *rate.Limiter
	line []byte

	mu      sync.Mutex
	dropped int
	warned  time.Time
}

func newChildLog(log *slog.Logger, raw io.Writer) *childLog {
	return &childLog{log: log, raw: raw, room: rate.NewLimiter(logRate, logBurst)}
}

// admit reports whether a text of size bytes may be logged, at a cost of extra more.
func (c *childLog) admit(size, extra int) bool {
	now := time.Now()
	if c.room.AllowN(now, size+extra) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dropped += size; now.Sub(c.warned) > 10*time.Second {
		c.warned = now
		c.log.Warn("server prints too much, so its output is rate-limited", "bytes_per_second", logRate, "bytes_dropped", c.dropped)
	}
	return false
}

// print logs one line. The logger quotes it.
func (c *childLog) print(what string, line []byte) {
	if line = bytes.TrimSpace(line[:min(len(line), maxLogLine)]); len(line) > 0 && c.admit(len(line), recordBytes) {
		c.log.Info(what, "text", string(line))
	}
}

// Write takes the child's standard error.
func (c *childLog) Write(p []byte) (int, error) {
	if c.raw != nil {
		if c.admit(len(p), 0) {
			_, _ = c.raw.Write(p) // a closed log must not end the child
		}
		return len(p), nil
	}
	for part := range bytes.Lines(p) {
		c.line = append(c.line, part[:min(len(part), maxLogLine-len(c.line))]...)
		if bytes.HasSuffix(part, []byte("\n")) {
			c.print("server wrote to standard error", c.line)
			c.line = c.line[:0]
		}
	}
	return len(p), nil
}
