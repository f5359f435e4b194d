package decode

import (
	"slices"

	"crosswire/internal/detect/byteset"
)

// A long run of base64 that decodes to text from its first byte to its last is
// explained: other data does that too seldom to matter. So it is not also read as
// base32, as hex, backwards or under ROT13. What it decodes to is read in every way.
//
// Hex cannot be explained like this, since hex of digits often gives text backwards too.
const shortestExplained = 24 // decoded bytes

// A span is text[start:end].
type span struct{ start, end int }

// explained returns the part of r that needs no other reading, given that its size
// decoded bytes are all text. The part may be empty.
func (r *run) explained(size int) span {
	margin := 2 // so that the words on either side do not become neighbours
	if r.symbols < r.end-r.start {
		margin = 48 // the first or last line may be something else, and text by chance
	}
	if r.bits != 6 || size < shortestExplained || r.end-r.start <= 2*margin {
		return span{}
	}
	return span{r.start + margin, r.end - margin}
}

// Plain lets a visitor say that Text[start:end] means what it says. It need then not be
// decoded, reversed or rotated.
func (l *Layer) Plain(start, end int) { l.plain = append(l.plain, span{start, end}) }

// escapeReach is how many letters and digits on each side of an escape can belong to the
// same value, or pair of values.
const escapeReach = 256

var (
	letter = byteset.Of(byteset.Letters)
	// neverHex holds the letters that are not part of hex, even under ROT13.
	neverHex = byteset.Of("ghijlmtuvwyzGHIJLMTUVWYZ")
)

// farFromEscapes returns the part of text[start:end], which has no escape, that reads the
// same whether or not the escapes around it are undone. The part may be empty. It begins
// and ends at a space that no run can cross.
func farFromEscapes(text []byte, start, end int) span {
	if end-start < 4*escapeReach {
		return span{}
	}
	pastReach := func(at, step, limit int) int {
		for seen := 0; at != limit; at += step {
			if radixes[0].values[text[at]] < 62 {
				seen++
			} else if seen >= escapeReach && text[at] == ' ' && neverHex[text[at-1]] && letter[text[at+1]] {
				break
			}
		}
		return at
	}
	from := pastReach(start+1, 1, end-2)
	return span{from, pastReach(end-2, -1, from)}
}

// without returns l less some spans, which may overlap. It returns l itself if they
// are too little to be worth a copy.
func (l *Layer) without(spans []span) *Layer {
	size := len(l.Text)
	for _, s := range spans {
		size -= s.end - s.start
	}
	if size >= len(l.Text)-len(l.Text)/8 {
		return l
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	rest, done := &Layer{Text: make([]byte, 0, max(size, 0)), Encoding: l.Encoding, parent: l, abridged: true}, 0
	for _, s := range append(spans, span{len(l.Text), len(l.Text)}) {
		rest.Text = append(rest.Text, l.Text[done:max(s.start, done)]...)
		rest.at.addRange(done, s.start)
		done = max(s.end, done)
	}
	rest.at.add(whole(done))
	return rest
}

// forget removes the marks in a span.
func (s *survey) forget(at span) {
	for i := at.start; i < at.end; i += windowSize - i%windowSize {
		keep := ^((uint64(1)<<min(at.end-i, windowSize) - 1) << (i % windowSize))
		for n := range radixes {
			s.windows[i/windowSize][n] &= keep
		}
	}
}
