// Package jsondoc indexes a JSON text without decoding it, so that a message
// can be read, inspected and edited while every untouched byte stays as it was.
//
// It distrusts all input: duplicate keys, invalid UTF-8, trailing data and deep
// nesting are refused. It does not limit size; callers do that while reading.
package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// DefaultDepth is the nesting limit where none is configured.
const DefaultDepth = 256

type document struct {
	raw   []byte
	nodes []node // in document order; a member is its key followed by its value
}

type node struct {
	start, end uint32
	next       uint32 // the first node after this one's subtree
	parent     uint32
	kind       Kind
	key        bool
}

// A lone surrogate escape is legal in RFC 8259, and JavaScript writes one when
// it cuts a string inside an emoji. Raw bytes are validated separately.
var loneSurrogates = jsontext.AllowInvalidUTF8(true)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse indexes raw, which must hold one JSON value nested at most maxDepth
// deep. The result refers to raw, which must not change afterwards. Errors give
// a cause and an offset, and never quote the input.
func Parse(raw []byte, maxDepth int) (Value, error) {
	if uint64(len(raw)) >= math.MaxUint32 {
		return Value{}, errors.New("JSON text is larger than 4 GiB")
	}
	if !utf8.Valid(raw) {
		return Value{}, errors.New("malformed JSON: the text is not UTF-8")
	}
	dec := decoders.Get().(*jsontext.Decoder)
	dec.Reset(bytes.NewBuffer(raw), loneSurrogates)
	defer func() {
		dec.Reset(bytes.NewBuffer(nil))
		decoders.Put(dec)
	}()

	doc := &document{raw: raw, nodes: make([]node, 0, min(len(raw)/8+1, 64))}
	if err := doc.index(dec, maxDepth); err != nil {
		return Value{}, err
	}
	if end := int(doc.nodes[0].end); len(bytes.TrimLeft(raw[end:], " \t\r\n")) > 0 {
		return Value{}, fmt.Errorf("malformed JSON: more text follows the value at byte %d", end)
	}
	return Value{doc: doc}, nil
}

// MustParse indexes JSON that this program wrote, and panics if it is invalid.
func MustParse(raw []byte) Value {
	v, err := Parse(raw, math.MaxInt)
	if err != nil {
		panic(err)
	}
	return v
}

func (d *document) index(dec *jsontext.Decoder, maxDepth int) error {
	var open uint32
	depth, wantKey := 0, false
	for {
		at := uint32(len(d.nodes))
		switch kind := dec.PeekKind(); kind {
		case '{', '[':
			if _, err := dec.ReadToken(); err != nil {
				return describe(err)
			}
			if depth++; depth > maxDepth {
				return fmt.Errorf("JSON is nested more than %d deep", maxDepth)
			}
			d.add(node{start: uint32(dec.InputOffset()) - 1, parent: open, kind: Kind(kind)})
			open, wantKey = at, kind == '{'
		case '}', ']':
			if _, err := dec.ReadToken(); err != nil {
				return describe(err)
			}
			n := &d.nodes[open]
			n.end, n.next = uint32(dec.InputOffset()), at
			open = n.parent
			depth--
			wantKey = d.nodes[open].kind == Object
		default:
			text, err := dec.ReadValue()
			if err != nil {
				return describe(err)
			}
			end := uint32(dec.InputOffset())
			d.add(node{start: end - uint32(len(text)), end: end, next: at + 1, parent: open, kind: Kind(kind), key: wantKey})
			wantKey = !wantKey && d.nodes[open].kind == Object
		}
		if depth == 0 {
			return nil
		}
	}
}

// add doubles the node table when it is full: append's gentler growth copies a
// large table about five times over.
func (d *document) add(n node) {
	if len(d.nodes) == cap(d.nodes) {
		d.nodes = append(make([]node, 0, 2*cap(d.nodes)), d.nodes...)
	}
	d.nodes = append(d.nodes, n)
}

// describe drops the decoder's own wording, which quotes keys and characters.
func describe(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("malformed JSON: the text is empty")
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("malformed JSON: the text ends too early")
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("malformed JSON: duplicate key at byte %d", syntax.ByteOffset)
	}
	return fmt.Errorf("malformed JSON at byte %d", syntax.ByteOffset)
}
