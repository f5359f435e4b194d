// Package jsondoc indexes a JSON text without decoding it, so that a message
// can be read, inspected and edited while every untouched byte stays as it was.
//
// It distrusts all input: duplicate keys, invalid UTF-8, trailing data and deep
// nesting are refused. It does not limit size; callers do that while reading.
package jsondoc

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"sync"
	"unicode/utf8"
)

// DefaultDepth is the nesting limit where none is configured.
const DefaultDepth = 256

type document struct {
	raw   []byte
	nodes []node // in document order; a member is its key followed by its value
	large []extent

	mu    sync.Mutex
	texts map[uint32][]byte // long strings, once unescaped
}

// Parse indexes raw, which must hold one JSON value nested at most maxDepth
// deep. The result refers to raw, which must not change afterwards. Errors give
// a cause and an offset, and never quote the input.
func Parse(raw []byte, maxDepth int) (Value, error) {
	return (&Parser{document{nodes: make([]node, 0, min(len(raw)/6+1, 32))}}).Parse(raw, maxDepth)
}

// MustParse indexes JSON that this program wrote, and panics if it is invalid.
func MustParse(raw []byte) Value {
	v, err := Parse(raw, math.MaxInt)
	if err != nil {
		panic(err)
	}
	return v
}

// A Parser indexes one text after another in the same memory. The zero value is ready.
type Parser struct{ doc document }

// Forget lets go of the latest text, and of its index if that is large.
func (p *Parser) Forget() {
	const worthKeeping = 256 << 10
	if p.doc.raw, p.doc.texts = nil, nil; cap(p.doc.nodes) > worthKeeping {
		p.doc.nodes = nil
	}
}

// Parse is like the function, but spoils the Values that p returned before.
func (p *Parser) Parse(raw []byte, maxDepth int) (Value, error) {
	if uint64(len(raw)) >= math.MaxUint32 {
		return Value{}, errors.New("JSON text is larger than 4 GiB")
	}
	if !utf8.Valid(raw) {
		return Value{}, errors.New("malformed JSON: the text is not UTF-8")
	}
	d := &p.doc
	d.raw, d.nodes, d.large, d.texts = raw, d.nodes[:0], d.large[:0], nil
	start := skipSpace(raw, 0)
	if start == len(raw) {
		return Value{}, errors.New("malformed JSON: the text is empty")
	}
	end, err := d.index(start, maxDepth)
	if err != nil {
		return Value{}, err
	}
	if skipSpace(raw, end) < len(raw) {
		return Value{}, fmt.Errorf("malformed JSON: more text follows the value at byte %d", end)
	}
	return Value{doc: d}, nil
}

// index reads the value at raw[i:], and returns its end. The tests hold it to
// what jsontext accepts, whose decoder costs too much to set up for each line
// of JSON in a result.
func (d *document) index(i, maxDepth int) (int, error) { //nolint:gocognit // every byte of every message passes through this one loop
	var open uint32
	raw, depth, wantKey := d.raw, 0, false
	for {
		at := uint32(len(d.nodes))
		if len(d.nodes) == cap(d.nodes) {
			if at == mostNodes {
				return 0, fmt.Errorf("JSON text holds more than %d values", mostNodes)
			}
			d.grow(i)
		}
		start, kind := i, Kind(byteAt(raw, i))
		if wantKey && kind != String {
			return 0, d.malformed(i)
		}
		f, ok := stringForm, true
		switch kind {
		case String:
			var escaped bool
			if i, escaped, ok = scanString(raw, i); escaped {
				f |= escapedBit
			}
			if wantKey {
				f |= keyBit
			}
		case Object, Array:
			if depth++; depth > maxDepth {
				return 0, fmt.Errorf("JSON is nested more than %d deep", maxDepth)
			}
			d.nodes = append(d.nodes, node{start: uint32(start), link: open<<formBits | uint32(forms[kind])})
			open, i = at, skipSpace(raw, i+1)
			if byteAt(raw, i) != closer(kind) {
				wantKey = kind == Object
				continue
			}
		default:
			i, kind, ok = scanScalar(raw, i)
			f = forms[kind]
		}
		if !ok {
			return 0, d.malformed(i)
		}
		if kind != Object && kind != Array {
			d.nodes = append(d.nodes, node{uint32(start), uint32(i - start), open<<formBits | uint32(f)})
		}
		for ; depth > 0; depth-- {
			holder := &d.nodes[open]
			i = skipSpace(raw, i)
			if c := byteAt(raw, i); c == ':' && wantKey || c == ',' && !wantKey {
				break
			} else if wantKey || c != closer(holder.kind()) {
				return 0, d.malformed(i)
			}
			i++
			d.setExtent(open, uint32(i))
			if holder.form() == objectForm {
				if key := d.repeatedKey(open); key.Exists() {
					return 0, fmt.Errorf("malformed JSON: duplicate key at byte %d", key.node().start)
				}
			}
			open = holder.parent()
		}
		if depth == 0 {
			return i, nil
		}
		i, wantKey = skipSpace(raw, i+1), !wantKey && d.nodes[open].form() == objectForm
	}
}

// In ASCII a closing bracket comes two after its opening one.
func closer(k Kind) byte { return byte(k) + 2 }

func (d *document) malformed(at int) error {
	if at >= len(d.raw) {
		return errors.New("malformed JSON: the text ends too early")
	}
	return fmt.Errorf("malformed JSON at byte %d", at)
}

// repeatedKey returns a key of the object at a node that an earlier key equals, if any does.
func (d *document) repeatedKey(object uint32) Value {
	const fewKeys = 24
	var outlines uint64 // a bit for each key so far, chosen by its length and ends
	nodes, end := d.nodes, d.next(object)
	for at, count := object+1, 1; at < end; at, count = d.next(at+1), count+1 {
		if count > fewKeys || nodes[at].escaped() {
			return Value{d, object}.repeatedAmongMany()
		}
		key := d.raw[nodes[at].start:][:nodes[at].size]
		bit := uint64(1) << ((len(key)*11 + int(key[1])*3 + int(key[len(key)-2])) & 63)
		for earlier := object + 1; outlines&bit != 0 && earlier < at; earlier = d.next(earlier + 1) {
			if string(Value{d, earlier}.Raw()) == string(key) {
				return Value{d, at}
			}
		}
		outlines |= bit
	}
	return Value{}
}

// repeatedAmongMany keeps the keys in a hash table of node indexes. A map of strings
// would take ten times the size of an object whose members are short.
func (v Value) repeatedAmongMany() Value {
	count := uint(v.Len())
	seed, slots := maphash.MakeSeed(), make([]uint32, 1<<bits.Len(count+count/2))
	mask := uint64(len(slots) - 1)
	for key := range v.Members() {
		name := key.Text()
		slot := maphash.Bytes(seed, name) & mask
		for ; slots[slot] != 0; slot = (slot + 1) & mask {
			if string(Value{v.doc, slots[slot]}.Text()) == string(name) {
				return key
			}
		}
		slots[slot] = key.at
	}
	return Value{}
}
