// Package fold reduces a text to its letters and digits, so that two spellings
// of one value compare equal whatever their case, separators, Unicode form,
// accents, lookalike letters and invisible characters.
//
// It accepts any bytes. It does not undo ASCII substitutions such as 0 for O.
package fold

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"unicode/utf8"
)

// Shape says what a word was made of before it was folded.
type Shape uint8

// The bits of a Shape.
const (
	Lower    Shape = 1 << iota // has a small or caseless letter
	Upper                      // has a capital
	Digit                      // has a digit
	Initial                    // starts with a capital
	Unspaced                   // is in a script that puts no spaces around words
)

// A Word is a run of letters and digits. Invisible characters do not end one. A
// change between an Unspaced script and other letters or digits does.
type Word struct {
	Start, End int32 // in Text.Source
	From, To   int32 // in Text.Bytes
	Shape      Shape
}

// Len returns the number of folded bytes in w.
func (w *Word) Len() int { return int(w.To - w.From) }

// A Text is a folded text. The zero value is ready for Reset.
type Text struct {
	Source []byte
	Bytes  []byte // the words, folded, with nothing between them
	Words  []Word
}

// Reset folds src, which must be shorter than 128 MiB, reusing t's memory.
func (t *Text) Reset(src []byte) { t.Window(src, 0, math.MaxInt) }

// Window is Reset for the part of src that begins at a word's start and has about
// that many words. It reports whether more of src follows. Source is still all of src.
func (t *Text) Window(src []byte, start, words int) (more bool) {
	t.Source, t.Bytes, t.Words = src, t.Bytes[:0], t.Words[:0]
	for at := start; at < len(src); {
		if len(t.Words) >= words {
			return true
		}
		next := at
		if src[at] < utf8.RuneSelf {
			next = t.asciiWords(at)
		}
		if next == at {
			next = t.anyWord(at)
		}
		at = next
	}
	return false
}

// anyWord folds from Source[start] to the end of the word, a character at a time,
// and returns where the separator after it ends, if it has one.
func (t *Text) anyWord(start int) (next int) {
	src, out, end, narrow := t.Source, t.Bytes, start, narrowRunes()
	var shape Shape
	for next = start; next < len(src); end = next {
		s, size, inWord, before := asciiShape[src[next]], 1, false, len(out)
		if s != 0 {
			out, inWord = append(out, src[next]|0x20), true
		} else if r := &narrow[narrowAt(src, next)]; r.size > 0 {
			out, s, size, inWord = binary.LittleEndian.AppendUint32(out, r.text)[:len(out)+int(r.size)], r.shape, 2, true
		} else if src[next] >= utf8.RuneSelf {
			out, s, size, inWord = appendRune(out, src[next:])
		}
		if (s^shape)&Unspaced != 0 && s != 0 && shape != 0 {
			out = out[:before]
			break
		}
		if next += size; !inWord {
			break
		}
		if shape == 0 && s&Upper != 0 {
			shape = Initial
		}
		shape |= s
	}
	if len(out) > len(t.Bytes) {
		t.Words = append(t.Words, Word{int32(start), int32(end), int32(len(t.Bytes)), int32(len(out)), shape})
	}
	t.Bytes = slices.Grow(out, stride)
	return next
}

// narrowAt returns the character of two bytes at src[i:], or one below utf8.RuneSelf.
func narrowAt(src []byte, i int) int {
	if i+1 < len(src) && src[i]&0xE0 == 0xC0 && src[i+1]&0xC0 == 0x80 {
		return int(src[i]&0x1F)<<6 | int(src[i+1]&0x3F)
	}
	return 0
}

// Padded returns the 16 bytes from the start of w, a word that Reset made. Those
// past its end mean nothing.
func (t *Text) Padded(w *Word) *[16]byte { return (*[16]byte)(t.Bytes[w.From : w.From+stride]) }

// Word returns the folded bytes of word i.
func (t *Text) Word(i int) []byte { return t.Join(i, i) }

// Join returns the folded bytes of the words from first to last, inclusive.
func (t *Text) Join(first, last int) []byte { return t.Bytes[t.Words[first].From:t.Words[last].To] }

// Gap returns the source between word i and the one before it. With i equal to
// len(t.Words), it returns what follows the last word.
func (t *Text) Gap(i int) []byte {
	gap := t.Source
	if i < len(t.Words) {
		gap = gap[:t.Words[i].Start]
	}
	if i > 0 {
		gap = gap[t.Words[i-1].End:]
	}
	return gap
}

// Separator returns the one character between word i and the one before it, as
// ASCII. It returns 0 if there are several, or if either word is missing.
func (t *Text) Separator(i int) byte {
	if i <= 0 || i >= len(t.Words) {
		return 0
	}
	start, end := t.Words[i-1].End, t.Words[i].Start
	if end-start == 1 {
		return t.Source[start]
	}
	return plainSeparator(t.Source[start:end])
}

// WordAt returns the index of the word that holds Bytes[offset].
func (t *Text) WordAt(offset int) int {
	return sort.Search(len(t.Words), func(i int) bool { return int(t.Words[i].To) > offset })
}

// Span returns the part of Source that holds Bytes[from:to]. It widens to whole
// words where folding changed their length.
func (t *Text) Span(from, to int) (start, end int) {
	first, last := t.Words[t.WordAt(from)], t.Words[t.WordAt(to-1)]
	start, end = int(first.Start), int(last.End)
	if t.bytewise(first) {
		start += from - int(first.From)
	}
	if t.bytewise(last) {
		end -= int(last.To) - to
	}
	return start, end
}

// bytewise reports whether w was folded byte for byte. Only short words are
// examined, so that many spans in one long word take linear time.
func (t *Text) bytewise(w Word) bool {
	const longest = 1024
	return w.Len() <= longest && int(w.End-w.Start) == w.Len() && utf8.RuneCount(t.Source[w.Start:w.End]) == w.Len()
}
