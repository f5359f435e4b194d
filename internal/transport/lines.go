package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
)

// edgeBytes is how much of each end of an oversized line is kept.
const edgeBytes = 1024

// A LineReader reads one message per line.
type LineReader struct {
	source *watched
	r      *bufio.Reader
	limit  int
}

// NewLineReader returns a reader of lines of at most limit bytes.
func NewLineReader(r io.Reader, limit int) *LineReader {
	source := &watched{Reader: r}
	return &LineReader{source: source, r: bufio.NewReaderSize(source, 64<<10), limit: limit}
}

// Under counts each line against b until the next is asked for. If stalled is not nil,
// it is closed to end the wait when a JSON object of 64 KiB or more stalls.
func (r *LineReader) Under(b *Budget, stalled io.Closer) *LineReader {
	r.source.claim.budget = b
	if b != nil && stalled != nil {
		r.source.closeAtDeadline(stalled)
	}
	return r
}

// Claim moves the last line's claim to the caller.
func (r *LineReader) Claim() Claim { return r.source.claim.take() }

// Next returns the next line that is not blank, without the space around it or
// a byte order mark. The caller owns it. A line past the limit or the budget is skipped:
// Next returns an error that LimitStatus knows, with the line's two ends joined, by which
// the caller may tell whose it was, and can be called again.
func (r *LineReader) Next() ([]byte, error) {
	for {
		line, err := r.read()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		switch {
		case len(line) > 0 && errors.Is(err, io.EOF):
			return line, nil
		case len(line) > 0 || err != nil:
			return line, err
		}
	}
}

func (r *LineReader) read() ([]byte, error) {
	claim := &r.source.claim
	claim.Release()
	defer r.source.rest()
	var parts [][]byte
	for size := 0; ; {
		part, err := r.r.ReadSlice('\n')
		refusal := claim.grow(len(part))
		// The part before may have ended in the CR of this part's LF.
		if n := len(bytes.TrimRight(part, "\r\n")); size+n > r.limit && (n > 0 || size > r.limit+1) {
			refusal = &TooLarge{Limit: r.limit}
		}
		if _, stalled := LimitStatus(err); stalled {
			refusal, r.source.err = err, io.EOF
		}
		if refusal != nil {
			claim.Release()
			return r.skip(append(parts, part), err), refusal
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, part), nil), err
		}
		if size == 0 && part[0] == '{' {
			r.source.begin()
		}
		parts, size = append(parts, bytes.Clone(part)), size+len(part)
	}
}

// skip discards the rest of the line that begins with parts, and returns its ends.
func (r *LineReader) skip(parts [][]byte, err error) []byte {
	head := bytes.Clone(parts[0][:min(len(parts[0]), edgeBytes)])
	parts[0] = parts[0][len(head):]
	var tail []byte
	keep := func(part []byte) {
		tail = append(tail, part[max(0, len(part)-edgeBytes):]...)
		tail = tail[max(0, len(tail)-edgeBytes):]
	}
	for _, part := range parts {
		keep(part)
	}
	clear(parts) // the rest of the line may take long
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = r.r.ReadSlice('\n')
		keep(part)
	}
	return append(head, tail...)
}

// A LineWriter writes one JSON text per line. It is safe for concurrent use.
type LineWriter struct {
	turn chan struct{}
	w    *bufio.Writer
}

// NewLineWriter returns a writer of lines to w.
func NewLineWriter(w io.Writer) *LineWriter {
	return &LineWriter{turn: make(chan struct{}, 1), w: bufio.NewWriterSize(w, 16<<10)}
}

// Write sends json as one line. The context ends only the wait for other
// writers: half a line would ruin the next. After a failed write, all fail.
func (w *LineWriter) Write(ctx context.Context, json []byte) error {
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-w.turn }()
	// A bufio.Writer keeps its first error for Flush.
	_, _ = w.w.Write(OneLine(json))
	_ = w.w.WriteByte('\n')
	return w.w.Flush()
}
