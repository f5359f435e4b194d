package track

import (
	"iter"

	"crosswire/internal/detect/decode"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// A place is one text of a message: a leaf of its body, or a header's name or value.
type place struct {
	leaf   jsondoc.Value
	header string
	isName bool // a key, or a header's name
	text   []byte
}

// places yields every text of c that is not framing.
func places(c message.Content) iter.Seq[place] {
	return func(yield func(place) bool) {
		for leaf := range c.Body.Leaves() {
			if (c.Framing == nil || !c.Framing(leaf)) && !yield(place{leaf: leaf, isName: leaf.IsKey(), text: leaf.Text()}) {
				return
			}
		}
		for _, h := range c.Headers {
			if !yield(place{header: h.Name, isName: true, text: []byte(h.Name)}) || !yield(place{header: h.Name, text: []byte(h.Value)}) {
				return
			}
		}
	}
}

// key returns the name under which a value, or the array that holds it, stands.
// A long name is left out.
func (p place) key() []byte {
	if p.isName {
		return nil
	}
	if !p.leaf.Exists() {
		return []byte(p.header)
	}
	if key := p.leaf.Holder().Key(); len(key.Raw()) <= longestField+len(`""`) {
		return key.Text()
	}
	return nil
}

// A Visitor is shown one reading of the text at a leaf or in a header.
type Visitor func(leaf jsondoc.Value, header, encoding string, text []byte)

// Texts visits each leaf and header of c that is not framing: first as it is,
// with no encoding, then in each plausible decoding. A header's name is visited
// like its value. The visitor must not change text. A maxDepth of 0 means 4.
// It returns what Result.Unreadable would be.
func Texts(c message.Content, maxDepth int, visit Visitor) (unreadable string) {
	walker := decode.Walker{MaxDepth: maxDepth}
	for p := range places(c) {
		walker.Walk(p.text, func(l *decode.Layer) { visit(p.leaf, p.header, l.Encoding, l.Text) })
	}
	return walker.Unreadable
}

// Straight is Texts without the reversed and ROT13 readings.
func Straight(c message.Content, maxDepth int, visit Visitor) {
	walker := decode.Walker{MaxDepth: maxDepth, Straight: true}
	for p := range places(c) {
		walker.Walk(p.text, func(l *decode.Layer) { visit(p.leaf, p.header, l.Encoding, l.Text) })
	}
}
