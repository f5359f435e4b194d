package jsondoc

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a Value.
type Kind byte

// The kinds of value. Missing is the kind of the zero Value.
const (
	Missing Kind = 0
	Null    Kind = 'n'
	False   Kind = 'f'
	True    Kind = 't'
	Number  Kind = '0'
	String  Kind = '"'
	Object  Kind = '{'
	Array   Kind = '['
)

// A Value is one value or key in a parsed text. The zero Value is missing, and
// every method accepts it, so lookups can be chained. Values are immutable,
// comparable and safe for concurrent use.
type Value struct {
	doc *document
	at  uint32
}

func (v Value) node() *node { return &v.doc.nodes[v.at] }

// Exists reports whether v is present. A null is present.
func (v Value) Exists() bool { return v.doc != nil }

// Kind returns v's type. A key is a String.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Missing
	}
	return v.node().kind()
}

// IsKey reports whether v is the name of an object's member.
func (v Value) IsKey() bool { return v.doc != nil && v.node().key() }

// Raw returns v's bytes as they were written. The caller must not change them.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	end := v.doc.end(v.at)
	return v.doc.raw[v.node().start:end:end]
}

// Offset returns where v starts in the text that was parsed.
func (v Value) Offset() int {
	if v.doc == nil {
		return 0
	}
	return int(v.node().start)
}

// Text returns a string's unescaped content or a number's digits, and nil for
// other kinds. The caller must not change the result.
func (v Value) Text() []byte {
	if v.doc == nil {
		return nil
	}
	switch n := v.node(); {
	case n.escaped():
		return v.unescaped()
	case n.form() >= stringForm:
		return v.doc.raw[n.start+1 : n.start+n.size-1 : n.start+n.size-1]
	case n.form() == numberForm:
		return v.Raw()
	}
	return nil
}

// unescaped keeps a long text, since several checks will ask for it.
func (v Value) unescaped() []byte {
	const worthKeeping = 256
	raw, d := v.Raw(), v.doc
	if len(raw) < worthKeeping {
		return unquote(raw)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.texts == nil {
		d.texts = map[uint32][]byte{}
	}
	if d.texts[v.at] == nil {
		d.texts[v.at] = unquote(raw)
	}
	return d.texts[v.at]
}

// Str returns a string's content, and "" for other kinds.
func (v Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	return string(v.Text())
}

// Is reports whether v is the string s.
func (v Value) Is(s string) bool {
	// An escape is at most six bytes, so a longer string need not be decoded.
	return v.Kind() == String && int(v.node().size) <= 6*len(s)+2 && string(v.Text()) == s
}

// Int returns v as an integer, if it is written as one and fits.
func (v Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	n, err := strconv.ParseInt(string(v.Raw()), 10, 64)
	return n, err == nil
}

// Get follows keys down through objects, matching case-sensitively.
func (v Value) Get(keys ...string) Value {
	for _, name := range keys {
		var found Value
		for key, member := range v.Members() {
			if key.Is(name) {
				found = member
				break
			}
		}
		v = found
	}
	return v
}

// Members yields an object's keys and values in order.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for at, end := v.at+1, v.doc.next(v.at); at < end; at = v.doc.next(at + 1) {
			if !yield(Value{v.doc, at}, Value{v.doc, at + 1}) {
				return
			}
		}
	}
}

// Elems yields an array's elements in order.
func (v Value) Elems() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for at, end := v.at+1, v.doc.next(v.at); at < end; at = v.doc.next(at) {
			if !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// Len counts an array's elements or an object's members.
func (v Value) Len() (n int) {
	for range v.Elems() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Leaves yields every key, string and number at or below v, in order.
func (v Value) Leaves() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		for at, end := v.at, v.doc.next(v.at); at < end; at++ {
			if v.doc.nodes[at].form() >= numberForm && !yield(Value{v.doc, at}) {
				return
			}
		}
	}
}

// Parent returns the object or array that holds v.
func (v Value) Parent() Value {
	if v.doc == nil || v.at == 0 {
		return Value{}
	}
	return Value{v.doc, v.node().parent()}
}

// Key returns the key under which v stands, if v is a member's value.
func (v Value) Key() Value {
	if v.Parent().Kind() != Object || v.IsKey() {
		return Value{}
	}
	return Value{v.doc, v.at - 1}
}

// Holder returns the outermost of the arrays directly around v, or v if it is in none.
// Its key is the nearest one to v.
func (v Value) Holder() Value {
	for v.at > 0 {
		parent := v.node().parent()
		if v.doc.nodes[parent].form() != arrayForm {
			break
		}
		v.at = parent
	}
	return v
}

// Name returns the text of v's key for a caller that seeks a meaning in it, or nil if it
// is too long to have one. Reading a huge key for each value under it would take
// quadratic time.
func (v Value) Name() []byte {
	const longest = 1024
	if key := v.Key(); len(key.Raw()) <= longest {
		return key.Text()
	}
	return nil
}

// Contains reports whether inner is v or lies below it.
func (v Value) Contains(inner Value) bool {
	return v.doc != nil && v.doc == inner.doc && v.at <= inner.at && inner.at < v.doc.next(v.at)
}

// Path spells where v stands, as in "params.parts[0].text". Keys are a
// sender's text and may be secret: those that show rejects are written as "*".
func (v Value) Path(show func(key Value) bool) string {
	var steps []string
	for ; v.Parent().Exists(); v = v.Parent() {
		switch {
		case v.IsKey():
			steps = append(steps, ".(key)")
		case v.Parent().Kind() == Array:
			steps = append(steps, "["+strconv.Itoa(v.position())+"]")
		case show(v.Key()):
			steps = append(steps, "."+v.Key().Str())
		default:
			steps = append(steps, ".*")
		}
	}
	slices.Reverse(steps)
	return strings.TrimPrefix(strings.Join(steps, ""), ".")
}

func (v Value) position() int {
	n := 0
	for elem := range v.Parent().Elems() {
		if elem == v {
			break
		}
		n++
	}
	return n
}
