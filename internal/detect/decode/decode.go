// Package decode finds the texts that hide in a text: base64, base32, hex,
// percent, JSON and HTML escapes, Unicode tags, gzip, reversal and ROT13, nested
// in any order.
//
// It distrusts its input, and does work in proportion to the input's size. It
// cannot see through a cipher or an encoding that it does not know.
package decode

import (
	"fmt"
	"slices"
	"unicode/utf8"
)

// DefaultDepth is the limit on nested encodings where none is configured.
const DefaultDepth = 4

// Seam joins pieces of text that may continue one another. Decoders read
// across it.
const Seam = 0x1F

// A Walker may decode this many bytes, and this many for each byte it is given.
const (
	freeBytes = 4 << 20
	expansion = 24
	maxLayer  = 64 << 20
)

// A Layer is a text, or one reading of another Layer.
type Layer struct {
	Text []byte
	// Encoding names the steps that led here, outermost first, as in
	// "base64+hex". It is empty for the text itself.
	Encoding string
	// Reversed is set if this layer is its parent read backwards.
	Reversed bool

	parent *Layer
	at     []position // of each byte of Text, and of its end; nil if in step with the parent
	packed bool       // compressed: at holds only the two ends of what it all came from
}

// A position is where a byte starts in the parent's text, in half bytes: it is
// odd if the byte starts inside a symbol that also ends the byte before it.
type position int32

func whole(offset int) position { return position(2 * offset) }
func (p position) floor() int   { return int(p) / 2 }
func (p position) ceil() int    { return int(p+1) / 2 }

// Span returns the part of the outermost text that Text[start:end] came from.
// The span must not be empty.
func (l *Layer) Span(start, end int) (int, int) {
	for ; l.parent != nil; l = l.parent {
		switch size := len(l.parent.Text); {
		case l.Reversed:
			start, end = size-end, size-start
		case l.packed:
			start, end = l.at[0].floor(), l.at[1].ceil()
		case l.at != nil:
			// The two may be out of order where they lie in different alignments of one run.
			first, last := l.at[start].floor(), l.at[end-1].floor()
			start, end = min(first, last, size-1), min(max(l.at[end].ceil(), first+1, last+1), size)
		}
	}
	return start, end
}

func (l *Layer) child(encoding string, text []byte) *Layer {
	if l.Encoding != "" {
		encoding = l.Encoding + "+" + encoding
	}
	return &Layer{Text: text, Encoding: encoding, parent: l}
}

// A Walker decodes the texts of one message, which share a budget. It is not
// safe for concurrent use.
type Walker struct {
	// MaxDepth limits nested encodings; 0 means DefaultDepth. Reversal and ROT13
	// are tried at every level and do not count.
	MaxDepth int
	// Incomplete says why some text was left undecoded, if any was.
	Incomplete string

	spent            int // decoded bytes, less what the inputs have earned
	symbols, decoded []byte
}

// Walk visits text and then each plausible decoding of it. The visitor must not
// change a layer.
func (w *Walker) Walk(text []byte, visit func(*Layer)) {
	if len(text) > maxLayer {
		w.Incomplete = fmt.Sprintf("one text is longer than %d MiB", maxLayer>>20)
		return
	}
	w.spent -= expansion * len(text)
	w.walk(&Layer{Text: text}, 0, visit)
}

func (w *Walker) walk(l *Layer, depth int, visit func(*Layer)) {
	visit(l)
	if len(l.Text) < 3 {
		return
	}
	w.descend(l, depth, true, visit)
	for _, turn := range [...]func(*Layer) *Layer{reverse, rot13} {
		if turned := turn(l); turned != nil {
			visit(turned)
			// Escapes survive a turn, so trying them at each level would triple the work each time.
			w.descend(turned, depth, depth == 0, visit)
		}
	}
}

func (w *Walker) descend(l *Layer, depth int, escapes bool, visit func(*Layer)) {
	if escapes {
		w.enter(unescape(l), depth, visit)
	}
	for i := range radixes {
		text, inflated := w.decodeRuns(l, &radixes[i])
		w.enter(text, depth, visit)
		w.enter(inflated, depth, visit)
	}
}

func (w *Walker) enter(l *Layer, depth int, visit func(*Layer)) {
	if l == nil {
		return
	}
	limit := w.MaxDepth
	if limit <= 0 {
		limit = DefaultDepth
	}
	switch {
	case !w.spend(len(l.Text)):
	case depth < limit:
		w.walk(l, depth+1, visit)
	case longestLine(l.Text) >= sureText:
		w.Incomplete = fmt.Sprintf("encodings are nested more than %d deep", limit)
	default:
		visit(l) // Too short to tell from an ordinary word that happens to decode.
	}
}

func (w *Walker) spend(n int) bool {
	if w.spent += n; w.spent > freeBytes || n > maxLayer {
		w.Incomplete = fmt.Sprintf("encoded text expands past %d times its size or %d MiB", expansion, maxLayer>>20)
		return false
	}
	return true
}

func longestLine(text []byte) (longest int) {
	n := 0
	for _, c := range text {
		if n++; c == '\n' {
			n = 0
		}
		longest = max(longest, n)
	}
	return longest
}

func reverse(l *Layer) *Layer {
	out := make([]byte, len(l.Text))
	for i := 0; i < len(out); {
		if c := l.Text[i]; c < utf8.RuneSelf {
			i++
			out[len(out)-i] = c
			continue
		}
		_, size := utf8.DecodeRune(l.Text[i:])
		i += copy(out[len(out)-i-size:], l.Text[i:i+size])
	}
	turned := l.child("reverse", out)
	turned.Reversed = true
	return turned
}

var rotated = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
	}
	for i := range byte(26) {
		table['a'+i], table['A'+i] = 'a'+(i+13)%26, 'A'+(i+13)%26
	}
	return table
}()

func rot13(l *Layer) *Layer {
	if !slices.ContainsFunc(l.Text, func(c byte) bool { return rotated[c] != c }) {
		return nil
	}
	out := make([]byte, len(l.Text))
	for i, c := range l.Text {
		out[i] = rotated[c]
	}
	return l.child("rot13", out)
}
