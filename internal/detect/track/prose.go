package track

import (
	"bytes"
	"slices"

	"crosswire/internal/detect/fold"
)

// A run of prose is distinctive once it has this many words that are not filler,
// and this many folded bytes.
const (
	runWords = 5
	runBytes = 30
)

// prose reads text that has no structure.
func (r *reader) prose(text []byte, f *field) {
	r.unescaped(text, func(plain []byte) { r.prose(plain, f) })
	const overlap = 256
	for r.in, r.inPhrase = f, false; len(text) > 0; {
		end := len(text)
		if end > 2*proseBlock {
			end = breakAfter(text, proseBlock, overlap)
		}
		r.text.Reset(text[:end])
		r.words()
		if end == len(text) {
			return
		}
		text = text[breakAfter(text, end-overlap, overlap/2):]
	}
}

// breakAfter returns the first offset from at that is between words, if one is within reach.
func breakAfter(text []byte, at, reach int) int {
	return at + max(bytes.IndexAny(text[at:at+reach], " \n"), 0)
}

// words finds what is distinctive among the words of r.text.
func (r *reader) words() {
	t := &r.text
	r.rarities = slices.Grow(r.rarities[:0], len(t.Words))[:len(t.Words)]
	shapes := r.vocabulary.rate(r.rarities, t)
	if shapes&fold.Unspaced != 0 {
		r.clauses()
	}
	r.tokens()
	if shapes&fold.Digit != 0 {
		r.birthDates()
		if len(t.Words) > 3 || r.in.role == roleNone {
			r.streets()
		}
	}
	r.spelt()
	r.names()
	if len(t.Words) >= runWords {
		r.runs()
	}
}

// runs fingerprints overlapping runs of words. To save space only some words start a
// run. They are chosen mostly by their own spelling and not by position, so that a
// passage gives much the same fingerprints wherever it appears.
func (r *reader) runs() {
	const shortText = 24 // words that count
	t := &r.text
	content, size := slices.Grow(r.content[:0], len(t.Words))[:len(t.Words)], 0
	for i := range t.Words {
		w := &t.Words[i]
		content[size] = int32(i)
		if w.Shape != fold.Digit || w.Len() > 4 {
			size += int(filler-r.rarities[i]+3) >> 2 // 0 for filler, else 1, without a branch that would be mispredicted
		}
	}
	r.content, content = content, content[:size]
	skipped, mostSkipped := 0, 2
	if r.known {
		mostSkipped = 0
	} else if size <= shortText {
		mostSkipped = 1
	}
	for n := 0; n+runWords <= size; n++ {
		first := &t.Words[content[n]]
		if skipped < mostSkipped && n > 0 && (first.Len()+int(t.Bytes[first.From]))%8 != 0 {
			skipped++
			continue
		}
		skipped = 0
		last := n + runWords - 1
		for last+1 < size && t.Words[content[last]].To-first.From < runBytes {
			last++
		}
		if run := t.Bytes[first.From:t.Words[content[last]].To]; len(run) >= runBytes {
			r.remember(run[:min(len(run), maxPrint)], kindProse)
		}
	}
}
