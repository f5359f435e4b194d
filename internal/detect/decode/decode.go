// Package decode finds the texts that hide in a text: base64, base32, hex, percent,
// JSON and HTML escapes, Unicode tags, terminal codes, files, reversal and ROT13, nested
// in any order. [Walker.Walk] visits the text and each decoding as a [Layer], which can map a
// finding back to the original.
//
// It distrusts its input, and does work in proportion to the input's size. It cannot
// see through a cipher or an encoding that it does not know.
package decode

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf8"

	"crosswire/internal/detect/extract"
)

// DefaultDepth is the limit on nested encodings where none is configured.
const DefaultDepth = 4

// Seam joins pieces of text that may continue one another. Decoders read
// across it.
const Seam = 0x1F

// A Walker's budget of decoded bytes is freeBytes, plus expansion for each byte that
// it is given. No single layer may be longer than maxLayer.
const (
	freeBytes = 4 << 20
	expansion = 24
	maxLayer  = 64 << 20
)

// A Walker decodes the texts of one message, which share a budget. It is not
// safe for concurrent use.
type Walker struct {
	// MaxDepth limits nested encodings; 0 means DefaultDepth. Reversal and ROT13
	// are tried at every level and do not count.
	MaxDepth int
	// Straight skips reversal and ROT13. A visitor may clear it, which takes effect
	// from the layer that it is visiting.
	Straight bool
	// Incomplete says why some text was left undecoded, if any was.
	Incomplete string
	// Unreadable describes the first file whose text could not be extracted, if there was one.
	Unreadable string

	files  extract.Reader
	opened map[[sha256.Size]byte]extract.File // the files in the current text, without their text

	spent            int // bytes decoded, less expansion for each byte of input
	symbols, decoded []byte
	survey           survey
	explained        []span // in the text of the survey
	// These are used again for each text, since a message can have millions.
	top    Layer
	turned []*Layer // by depth
}

// Walk visits text and then each plausible decoding of it. The visitor must not
// change a layer's text, nor keep one after it returns.
func (w *Walker) Walk(text []byte, visit func(*Layer)) {
	if len(text) > maxLayer {
		w.Incomplete = fmt.Sprintf("one text is longer than %d MiB", maxLayer>>20)
		return
	}
	w.spent -= expansion * len(text)
	w.files.Allow(len(text))
	w.opened = nil
	w.top = Layer{Text: text}
	w.walk(&w.top, 0, visit)
}

func (w *Walker) walk(l *Layer, depth int, visit func(*Layer)) {
	visit(l)
	if len(l.Text) < 3 {
		return
	}
	explained := w.descend(l, depth, true, visit)
	if w.Straight {
		return
	}
	l = l.without(slices.Concat(explained, l.plain, l.repeated))
	for len(w.turned) <= depth {
		w.turned = append(w.turned, new(Layer))
	}
	for _, turn := range [...]func(l, turned *Layer) bool{reverse, rot13} {
		if turned := w.turned[depth]; turn(l, turned) {
			visit(turned)
			// Most escapes are still escapes after reversal or ROT13, so undoing them
			// again at every level would triple the work with each. It is done at the
			// top only.
			w.descend(turned, depth, depth == 0, visit)
		}
	}
	const worthKeeping = 1 << 20
	if len(l.Text) > worthKeeping {
		*w.turned[depth] = Layer{}
	}
}

// descend walks the layers that one more decoding of l gives. It returns the parts of l
// that need no other reading.
func (w *Walker) descend(l *Layer, depth int, escapes bool, visit func(*Layer)) (explained []span) {
	if escapes {
		w.enter(unescape(l), depth, visit)
	}
	if len(l.Text) < radixes[0].shortest {
		return nil
	}
	w.enter(w.openText(l), depth, visit)
	var found [2 * len(radixes)]*Layer
	w.survey.reset(l.Text)
	for _, at := range l.plain {
		w.survey.forget(at)
	}
	for n := range radixes {
		found[2*n], found[2*n+1] = w.decodeRuns(l, n)
	}
	explained, w.explained = w.explained, nil
	for _, inner := range found {
		w.enter(inner, depth, visit)
	}
	return explained
}

// enter walks a newly decoded layer, if the budget and the limit on depth allow.
func (w *Walker) enter(l *Layer, depth int, visit func(*Layer)) {
	if l == nil {
		return
	}
	limit := w.MaxDepth
	if limit <= 0 {
		limit = DefaultDepth
	}
	switch {
	case l.packed && len(l.Text) > 2*filePiece && !l.isPiece:
		for piece := range l.pieces {
			w.enter(piece, depth, visit)
		}
	case !w.spend(len(l.Text)):
	case depth < limit:
		w.walk(l, depth+1, visit)
	case depth < 2*limit && !l.deeperThan(limit, 1):
		w.walk(l, depth+1, visit) // Differently encoded parts side by side each add a layer, though none is nested this deep.
	case l.deeperThan(limit, maxLayer):
		w.Incomplete = fmt.Sprintf("encodings are nested more than %d deep", limit)
	default:
		visit(l) // Only short lines are too deep, and those may be words that decode by chance.
	}
}

func (w *Walker) spend(n int) bool {
	if w.spent += n; w.spent > freeBytes || n > maxLayer {
		w.Incomplete = fmt.Sprintf("encoded text expands past %d times its size or %d MiB", expansion, maxLayer>>20)
		return false
	}
	return true
}

// become makes l a child of parent of the same length, and returns its text to be filled.
func (l *Layer) become(parent *Layer, encoding string) []byte {
	size := len(parent.Text)
	*l = *parent.child(encoding, slices.Grow(l.Text[:0], size)[:size])
	l.Turned = true
	return l.Text
}

func reverse(l, turned *Layer) bool {
	out := turned.become(l, "reverse")
	for i := 0; i < len(out); {
		if i+8 <= len(out) {
			if x := binary.LittleEndian.Uint64(l.Text[i:]); x&highs == 0 {
				i += 8
				binary.BigEndian.PutUint64(out[len(out)-i:], x)
				continue
			}
		}
		if c := l.Text[i]; c < utf8.RuneSelf {
			i++
			out[len(out)-i] = c
			continue
		}
		_, size := utf8.DecodeRune(l.Text[i:])
		i += copy(out[len(out)-i-size:], l.Text[i:i+size])
	}
	turned.Reversed = true
	return true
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

func rot13(l, turned *Layer) bool {
	if !slices.ContainsFunc(l.Text, func(c byte) bool { return rotated[c] != c }) {
		return false
	}
	out := turned.become(l, "rot13")
	i := 0
	for ; i+8 <= len(out); i += 8 {
		x := binary.LittleEndian.Uint64(l.Text[i:])
		small := x&^highs | 0x20*ones
		from := func(c uint64) uint64 { return (small + (0x80-c)*ones) &^ x & highs >> 7 } // 1 for each byte from c on
		binary.LittleEndian.PutUint64(out[i:], x+13*(from('a')-from('n'))-13*(from('n')-from('z'+1)))
	}
	for ; i < len(out); i++ {
		out[i] = rotated[l.Text[i]]
	}
	return true
}
