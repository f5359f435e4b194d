package personal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	// chunk is about how much of a stream is searched at a time.
	chunk = 8 * window
	// lookahead covers all that scanWindow reads past the start of a window.
	lookahead = 4 * window
	// MaxUnit is the size limit of what a stream holds whole: a table's row, or a key in JSON.
	MaxUnit = 64 << 20
)

// ErrUnitTooLong says that a stream has a row, a key or a file in base64 of more than MaxUnit bytes.
var ErrUnitTooLong = fmt.Errorf("a file in base64, a table's row or a JSON key is longer than %d MiB", MaxUnit>>20)

// Stream finds what Text would find in all of r, while it holds only a small part.
// It calls visit with one piece of the text after another, and the findings in that
// piece, counted from its start. No piece ends inside a value or a character. The
// arguments are valid only during the call.
func (s Search) Stream(ctx context.Context, r io.Reader, visit func(piece []byte, found []Finding) error) error {
	t := textStream{Search: s, r: r}
	for {
		if err := errors.Join(ctx.Err(), t.search(ctx)); err != nil {
			return err
		}
		size, count := t.settled()
		if err := visit(t.text[:size], t.found[:count]); err != nil || t.ended && size == len(t.text) {
			return err
		}
		t.drop(size, count)
	}
}

// A textStream holds the part of a text that has been read and not yet visited.
type textStream struct {
	Search
	r         io.Reader
	ended     bool
	text      []byte
	scanned   int // where the next window starts
	blobsFrom int // where the search for base64 goes on
	tables    tableReader
	found     []Finding
}

// read appends size more bytes to t.text, or as many as are left.
func (t *textStream) read(size int) error {
	if len(t.text) > MaxUnit+chunk+lookahead {
		return ErrUnitTooLong
	}
	t.text = slices.Grow(t.text, size)
	n, err := io.ReadFull(t.r, t.text[len(t.text):len(t.text)+size])
	t.text = t.text[:len(t.text)+n]
	if t.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); t.ended {
		return nil
	}
	return err
}

// search adds the findings of the next chunk to t.found.
func (t *textStream) search(ctx context.Context) error {
	from := t.scanned
	if missing := from + chunk + lookahead - len(t.text); missing > 0 && !t.ended {
		if err := t.read(missing); err != nil {
			return err
		}
	}
	var scanned []Finding
	for t.scanned < min(from+chunk, len(t.text)) {
		scanned, t.scanned = scanWindow(scanned, t.text, t.scanned, t.Types)
	}
	inCells := t.tables.read(nil, t.text, t.scanned, t.ended)
	for t.tables.next < t.scanned { // a row runs on past what has been read
		if err := t.read(min(len(t.text), MaxUnit/8)); err != nil {
			return err
		}
		inCells = t.tables.read(inCells, t.text, t.scanned, t.ended)
	}
	t.found = Merge(only(slices.Concat(inCells, t.found, afterCodes(t.text, scanned)), t.Types))

	start := max(from-margin, 0)
	around := t.text[start:min(t.scanned+margin, len(t.text))]
	plain, _ := within(t.found, start, len(around))
	plain = slices.DeleteFunc(plain, func(f Finding) bool { return f.Start < 0 || f.End > len(around) })
	remote, err := t.Ask(ctx, around)
	for _, f := range append(disguised(around, plain, t.Types), remote...) {
		if f = f.moved(start); f.End > from && f.Start < t.scanned {
			t.found = append(t.found, f)
		}
	}
	err = errors.Join(err, t.searchBlobs())
	t.found = Merge(t.found)
	return err
}

// settled returns how many bytes, and how many findings, no later chunk can change.
func (t *textStream) settled() (size, count int) {
	if t.ended && t.scanned == len(t.text) {
		return len(t.text), len(t.found)
	}
	size = t.scanned - margin
	for n := 1; n < utf8.UTFMax && !utf8.RuneStart(t.text[size]); n++ {
		size--
	}
	for count < len(t.found) && t.found[count].End <= size {
		count++
	}
	if count < len(t.found) {
		size = min(size, t.found[count].Start)
	}
	return size, count
}

// drop forgets the first size bytes and the first count findings.
func (t *textStream) drop(size, count int) {
	t.text, t.found = slices.Delete(t.text, 0, size), t.found[count:]
	for i, f := range t.found {
		t.found[i] = f.moved(-size)
	}
	t.scanned -= size
	t.blobsFrom -= size
	t.tables.next -= size
}
