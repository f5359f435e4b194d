package personal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"crosswire/internal/detect/extract"
	"crosswire/internal/jsondoc"
)

// ErrBrokenString says that a string turned out not to be JSON after its start had been written as JSON.
var ErrBrokenString = errors.New("a long JSON string has no end, or a character that JSON does not allow")

// Mask copies r to w with all its personal data replaced, while it holds only a small
// part. JSON objects and arrays, each ending its line, stay JSON. From the first thing
// that is not one, the rest is read as text.
func (s Search) Mask(ctx context.Context, m Masker, w io.Writer, r io.Reader) error {
	return s.mask(ctx, m, w, r, 0)
}

// mask is Mask for a text that is inside depth strings of JSON.
func (s Search) mask(ctx context.Context, m Masker, w io.Writer, r io.Reader, depth int) (err error) {
	j := jsonStream{reader: jsonReader{Search: s, keys: keyCache{}}, masker: m, cutter: cutter{r: bufio.NewReaderSize(r, window)}, depth: depth}
	var unread []byte
	if depth <= maxNesting {
		if unread, err = j.copy(ctx, w); err != nil {
			return err
		}
	}
	if j.cutter.ended { // a terminal would wait for a second end of input
		r = bytes.NewReader(unread)
	} else {
		r = io.MultiReader(bytes.NewReader(unread), j.cutter.r)
	}
	return s.Stream(ctx, r, func(piece []byte, found []Finding) error {
		_, err := w.Write(m.Mask(piece, found))
		return err
	})
}

// A jsonStream masks a long JSON text as a series of short ones. Each is a run of
// segments inside the brackets and keys that enclose it, with one more segment on
// each side as context.
type jsonStream struct {
	reader jsonReader
	masker Masker
	cutter cutter
	keys   keyCounts
	depth  int
}

// copy writes the masked JSON that the input starts with, and returns what it has read beyond that.
func (j *jsonStream) copy(ctx context.Context, w io.Writer) (unread []byte, _ error) {
	var before segment
	var run []segment
	for {
		next, err := j.cutter.next()
		if err != nil {
			return nil, err
		}
		var after segment
		switch {
		case next.long != nil:
			run, after = append(run, next), segment{closing: append([]byte{'"'}, next.closing...)}
		case next.closing == nil:
			run = append(run, next)
		case sizeOf(run) < chunk:
			run = append(run, next)
			continue
		default:
			after = next
		}
		masked, isJSON, err := j.mask(ctx, before, run, after)
		if err = errors.Join(ctx.Err(), err); err != nil {
			return nil, err
		} else if !isJSON && next.long != nil {
			return append(textOf(run), next.long.raw[1:]...), nil
		} else if !isJSON {
			return textOf(append(run, after)), nil
		}
		if _, err := w.Write(masked); err != nil {
			return nil, err
		}
		switch {
		case next.long != nil:
			before, run = segment{}, nil
			if err := j.reader.mask(ctx, j.masker, escaper{w}, next.long, j.depth+1); err != nil {
				return nil, err
			}
		case next.closing == nil:
			before, run, j.keys = segment{}, run[:0], keyCounts{}
		default:
			before, run = run[len(run)-1], []segment{after}
		}
	}
}

// An escaper writes the content of a JSON string. Each write must end with a whole character.
type escaper struct{ w io.Writer }

func (e escaper) Write(p []byte) (int, error) {
	quoted := jsondoc.Quote(p)
	_, err := e.w.Write(quoted[1 : len(quoted)-1])
	return len(p), err
}

// mask returns the masked text of run. The segments around it may be empty.
func (j *jsonStream) mask(ctx context.Context, before segment, run []segment, after segment) (_ []byte, isJSON bool, _ error) {
	if before.text == nil {
		before.opening = run[0].opening
	}
	head, tail := slices.Concat(before.opening, before.text), slices.Concat(bytes.TrimSuffix(after.text, []byte(",")), after.closing)
	whole := slices.Concat(head, textOf(run), tail)
	end := len(bytes.TrimRight(whole, jsonSpace))
	start := end - len(bytes.TrimLeft(whole[:end], jsonSpace))
	root, err := jsondoc.Parse(whole[start:end], jsondoc.DefaultDepth)
	if err != nil || root.Kind() != jsondoc.Object && root.Kind() != jsondoc.Array {
		return nil, false, nil //nolint:nilerr // what is not JSON is text
	}
	j.reader.plain, j.reader.kept, j.reader.files = nil, 0, extract.Reader{}
	d := j.reader.read(root, Layout{}, j.depth)
	if err := j.reader.askRemote(ctx); err != nil {
		return nil, true, err
	}
	masked, err := d.mask(j.masker, &j.keys, func(leaf jsondoc.Value, _ Type) bool {
		at := start + leaf.Offset()
		return at >= len(head) && at < len(whole)-len(tail)
	})
	if err != nil {
		return nil, true, err
	}
	whole = slices.Concat(whole[:start], masked.Raw(), whole[end:])
	return whole[len(head) : len(whole)-len(tail)], true, nil
}
