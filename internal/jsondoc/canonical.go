package jsondoc

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Canonical returns v with keys sorted and spelling normalised. Unlike JCS it
// keeps every digit of an integer. Only scalars go through jsontext, which takes
// many times an object's size to sort it.
func (v Value) Canonical() ([]byte, error) {
	c := canonicalizer{out: make([]byte, 0, len(v.Raw()))}
	c.write(v)
	return c.out, c.err
}

type canonicalizer struct {
	out    []byte
	keys   []uint32 // of the objects that are open
	scalar jsontext.Value
	err    error
}

func (c *canonicalizer) write(v Value) {
	switch raw := v.Raw(); {
	case v.Kind() == Object:
		c.writeObject(v)
	case v.Kind() == Array:
		c.out = append(c.out, '[')
		for elem := range v.Elems() {
			if elem.at > v.at+1 {
				c.out = append(c.out, ',')
			}
			c.write(elem)
		}
		c.out = append(c.out, ']')
	case !v.Exists(), v.node().escaped(), v.Kind() == Number && (bytes.ContainsAny(raw, ".eE") || string(raw) == "-0"):
		c.scalar = append(c.scalar[:0], raw...)
		c.err = cmp.Or(c.err, c.scalar.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.AllowInvalidUTF8(true)))
		c.out = append(c.out, c.scalar...)
	default:
		c.out = append(c.out, raw...)
	}
}

func (c *canonicalizer) writeObject(v Value) {
	first := len(c.keys)
	for key := range v.Members() {
		c.keys = append(c.keys, key.at)
	}
	keys := c.keys[first:]
	slices.SortFunc(keys, func(a, b uint32) int { return compareUTF16(Value{v.doc, a}.Text(), Value{v.doc, b}.Text()) })
	c.out = append(c.out, '{')
	for i, key := range keys {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.write(Value{v.doc, key})
		c.out = append(c.out, ':')
		c.write(Value{v.doc, key + 1})
	}
	c.out, c.keys = append(c.out, '}'), c.keys[:first]
}

// compareUTF16 orders UTF-8 texts as RFC 8785, section 3.2.3, asks. That is the order
// of their bytes, except that U+E000 to U+FFFF, which start with EE or EF, come last.
func compareUTF16(a, b []byte) int {
	rank := func(c byte) int {
		if c == 0xEE || c == 0xEF {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return rank(a[i]) - rank(b[i])
		}
	}
	return len(a) - len(b)
}
