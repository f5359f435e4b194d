// Package fold reduces a text to its letters and digits, so that two spellings
// of one value compare equal whatever their case, separators, Unicode form,
// accents, lookalike letters and invisible characters.
//
// It accepts any bytes. It does not undo ASCII substitutions such as 0 for O.
package fold

import (
	"encoding/binary"
	"slices"
	"sort"
	"unicode/utf8"
)

// Shape says what a word was made of before it was folded.
type Shape uint8

// The bits of a Shape.
const (
	Lower   Shape = 1 << iota // has a small or caseless letter
	Upper                     // has a capital
	Digit                     // has a digit
	Initial                   // starts with a capital
)

// A Word is a run of letters and digits. Invisible characters do not end one.
type Word struct {
	Start, End int32 // in Text.Source
	From, To   int32 // in Text.Bytes
	Shape      Shape
}

// Len returns the number of folded bytes in w.
func (w Word) Len() int { return int(w.To - w.From) }

// A Text is a folded text. The zero value is ready for Reset.
type Text struct {
	Source []byte
	Bytes  []byte // the words, folded, with nothing between them
	Words  []Word
}

// Reset folds src, which must be shorter than 128 MiB, reusing t's memory.
func (t *Text) Reset(src []byte) {
	t.Source, t.Bytes, t.Words = src, t.Bytes[:0], t.Words[:0]
	for i := 0; i < len(src); {
		first := asciiShape[src[i]]
		if first == 0 && src[i] < utf8.RuneSelf {
			i++
			continue
		}
		start, from := i, len(t.Bytes)
		var lowers, uppers, digits uint64
		for n := 8; n == 8; i += n {
			x := eight(src, i)
			var l, d uint64
			l, d, n = classify(x)
			lowers, uppers, digits = lowers|l&(x<<2), uppers|l&^(x<<2), digits|d
			size := len(t.Bytes)
			if size+8 > cap(t.Bytes) {
				t.Bytes = slices.Grow(t.Bytes, len(src)-i+8)
			}
			binary.LittleEndian.PutUint64(t.Bytes[size:size+8], x|small)
			t.Bytes = t.Bytes[:size+n]
		}
		shape, end := bit(lowers, Lower)|bit(uppers, Upper)|bit(digits, Digit)|first&Upper*(Initial/Upper), i
		if i < len(src) && src[i] >= utf8.RuneSelf {
			t.Bytes, shape, end, i = finishWord(t.Bytes, shape, src, i)
		} else {
			i++
		}
		if len(t.Bytes) > from {
			t.Words = append(t.Words, Word{int32(start), int32(end), int32(from), int32(len(t.Bytes)), shape})
		}
	}
}

// finishWord folds from src[i] to the next separator. It returns where the word
// ends and where that separator ends.
func finishWord(out []byte, shape Shape, src []byte, i int) (_ []byte, _ Shape, end, next int) {
	for i < len(src) {
		s, size, inWord := asciiShape[src[i]], 1, false
		if s != 0 {
			out, inWord = append(out, src[i]|0x20), true
		} else if src[i] >= utf8.RuneSelf {
			out, s, size, inWord = appendRune(out, src[i:])
		}
		if !inWord {
			return out, shape, i, i + size
		}
		if shape == 0 && s&Upper != 0 {
			shape = Initial
		}
		shape |= s
		i += size
	}
	return out, shape, i, i
}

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
