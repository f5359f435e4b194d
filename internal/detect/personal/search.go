package personal

import (
	"bytes"
	"context"

	"crosswire/internal/jsondoc"
)

// A Search says what to look for. It runs Find, and each remote detector besides.
type Search struct {
	Types  []Type
	Remote []Detector
}

// Text returns the personal data in text, in order and without overlaps.
func (s Search) Text(ctx context.Context, text []byte) ([]Finding, error) {
	found, err := s.Ask(ctx, text)
	return Merge(append(Find(text, s.Types...), found...)), err
}

// Mask returns text with all its personal data replaced. If it is a JSON object
// or array, or has one on each line, it stays so.
func (s Search) Mask(ctx context.Context, m Masker, text []byte) (out []byte, _ error) {
	roots := parseAll(text)
	if roots == nil {
		found, err := s.Text(ctx, text)
		if err != nil {
			return nil, err
		}
		return m.Mask(text, found), nil
	}
	for _, root := range roots {
		d, err := s.JSON(ctx, root, Layout{})
		if err != nil {
			return nil, err
		}
		masked, err := d.Mask(m, func(jsondoc.Value, Type) bool { return true })
		if err != nil {
			return nil, err
		}
		space := len(text) - len(bytes.TrimLeft(text, " \t\r\n"))
		out, text = append(append(out, text[:space]...), masked.Raw()...), text[space+len(root.Raw()):]
	}
	return append(out, text...), nil
}

// parseAll returns the objects or arrays that text consists of, or nil.
func parseAll(text []byte) (roots []jsondoc.Value) {
	parse := func(text []byte) bool {
		if text = bytes.Trim(text, " \t\r\n"); len(text) == 0 || !oneOf(text[0], "{[") {
			return len(text) == 0
		}
		root, err := jsondoc.Parse(text, jsondoc.DefaultDepth)
		if err == nil {
			roots = append(roots, root)
		}
		return err == nil
	}
	if parse(text) {
		return roots
	}
	for line := range bytes.Lines(text) {
		if !parse(line) {
			return nil
		}
	}
	return roots
}

// Ask returns what the remote detectors alone find in text.
func (s Search) Ask(ctx context.Context, text []byte) (found []Finding, _ error) {
	types := s.Types
	if len(types) == 0 {
		types = Types()
	}
	for _, d := range s.Remote {
		more, err := d.Detect(ctx, text, types)
		if err != nil {
			return nil, err
		}
		found = append(found, only(more, types)...)
	}
	return Merge(found), nil
}
