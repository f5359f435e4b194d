package jsondoc

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

type operation byte

const (
	remove operation = iota
	replace
	insert
)

// An Edit is one change to a parsed text. An edit of a missing Value does nothing.
type Edit struct {
	target Value
	op     operation
	raw    []byte
}

// Replace puts the JSON text raw in the place of v, which may be a key.
func Replace(v Value, raw []byte) Edit { return Edit{v, replace, raw} }

// Remove takes v out of its array, or v and its key out of their object.
func Remove(v Value) Edit { return Edit{target: v, op: remove} }

// Set gives an object's member the JSON text raw, adding the member if needed.
func Set(object Value, key string, raw []byte) Edit {
	if old := object.Get(key); old.Exists() {
		return Replace(old, raw)
	}
	if object.Kind() != Object {
		return Edit{}
	}
	return Edit{object, insert, slices.Concat(Quote(key), []byte(":"), raw)}
}

// Quote returns s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func Quote[S ~string | ~[]byte](s S) []byte {
	raw, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+2), s)
	return raw
}

// With returns v's text with the edits made and all other bytes unchanged.
// Edits outside v, or inside a value that is removed or replaced, are ignored.
// Of several edits to one value, a removal wins, then the first replacement.
// It fails if the result is not valid, as when an edit repeats a key.
func (v Value) With(edits ...Edit) (Value, error) { return v.Rewrite(nil, edits...) }

// Rewrite is With, and also puts what replace returns, unless that is nil, in the place of
// each leaf that no edit covers. It asks in the order of the text, and is done with each
// answer before it asks again, so a million changes need no list.
func (v Value) Rewrite(replace func(leaf Value) (raw []byte), edits ...Edit) (Value, error) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !v.Contains(e.target) })
	if len(edits) == 0 && replace == nil || !v.Exists() {
		return v, nil
	}
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.target.at, b.target.at), cmp.Compare(a.op, b.op))
	})
	s := splicer{doc: v.doc, edits: edits, replace: replace, out: make([]byte, 0, len(v.Raw())+64)}
	s.write(v.at)
	edited, err := Parse(s.out, math.MaxInt)
	if err != nil {
		return Value{}, fmt.Errorf("edit message: %w", err)
	}
	return edited, nil
}

type splicer struct {
	doc     *document
	edits   []Edit // not yet reached, in document order
	replace func(Value) []byte
	out     []byte
}

// take consumes and returns the edits to nodes before end.
func (s *splicer) take(end uint32) []Edit {
	n := 0
	for n < len(s.edits) && s.edits[n].target.at < end {
		n++
	}
	taken := s.edits[:n]
	s.edits = s.edits[n:]
	return taken
}

func (s *splicer) write(at uint32) {
	next := s.doc.next(at)
	own := s.take(at + 1)
	switch {
	case len(own) > 0 && own[0].op == replace:
		s.out = append(s.out, own[0].raw...)
		s.take(next)
	case s.doc.nodes[at].container() && (len(own) > 0 || len(s.edits) > 0 && s.edits[0].target.at < next):
		s.writeContainer(at, own)
	default:
		s.copy(Value{s.doc, at})
	}
}

// copy writes a value that no edit touches.
func (s *splicer) copy(v Value) {
	from := v.node().start
	if s.replace != nil {
		for leaf := range v.Leaves() {
			if raw := s.replace(leaf); raw != nil {
				s.out = append(append(s.out, s.doc.raw[from:leaf.node().start]...), raw...)
				from = s.doc.end(leaf.at)
			}
		}
	}
	s.out = append(s.out, s.doc.raw[from:s.doc.end(v.at)]...)
}

func (s *splicer) writeContainer(at uint32, own []Edit) {
	nodes, raw := s.doc.nodes, s.doc.raw
	n := nodes[at]
	s.out = append(s.out, raw[n.start])
	end, empty := n.start+1, true
	for child := at + 1; child < s.doc.next(at); {
		value := child
		if n.kind() == Object {
			value++
		}
		if s.removes(value) {
			s.take(s.doc.next(value))
		} else {
			gap := raw[end:nodes[child].start]
			if empty {
				gap = raw[n.start+1 : nodes[at+1].start]
			}
			s.out = append(s.out, gap...)
			if value != child {
				s.write(child)
				s.out = append(s.out, raw[s.doc.end(child):nodes[value].start]...)
			}
			s.write(value)
			empty = false
		}
		end, child = s.doc.end(value), s.doc.next(value)
	}
	for _, e := range own {
		if e.op == insert {
			if !empty {
				s.out = append(s.out, ',')
			}
			s.out, empty = append(s.out, e.raw...), false
		}
	}
	s.out = append(s.out, raw[end:s.doc.end(at)]...)
}

func (s *splicer) removes(at uint32) bool {
	for _, e := range s.edits {
		if e.target.at >= at {
			return e.target.at == at && e.op == remove
		}
	}
	return false
}
