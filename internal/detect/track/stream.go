package track

import (
	"bytes"
	"slices"
	"sort"

	"crosswire/internal/detect/decode"
)

// edge is how many bytes at each end of a text can belong to a value that continues in
// another text. It allows for the longest value, written in hex, with a decode.Seam
// after every character.
const edge = 384

// barrier replaces the middle of a long text in a stream. No value or encoding can
// match across it.
const barrier = "\x00 qxqxqxqx0qxqxqxqx0qxqxqxqx0qxqxqxqx \x00"

// The ids of the streams that are not those of one key.
const (
	contentStream = iota // values, without the envelope's ids and fixed words
	valueStream          // all values
	nameStream           // all keys
)

// A stream is several texts joined with a decode.Seam between them, so that a value
// that was split over fields or messages can be found. A message has a stream for each
// key, and the three above.
type stream struct {
	id       uint32
	envelope bool // its key is one that protocols use for ids and fixed words, not for content
	text     []byte
	earlier  int // text[:earlier] was sent in earlier messages
	pieces   []piece
	grown    bool    // since the last window ended
	opening  *stream // how it began, once a window has ended
}

// A piece says that text[start:end] of a stream is a place's text from offset on.
type piece struct {
	span
	place  *place
	offset int
}

// streams holds every way in which a message's texts are joined. A long message is
// searched a window at a time, so that its streams stay small.
type streams struct {
	hasher *Hasher
	list   []*stream
	byKey  map[string]*stream
	size   int // of the window so far
}

const (
	mostKeyStreams = 512
	windowSize     = 256 << 10
	pieceSize      = 16      // what a piece counts for in a window, beside its text
	openingSize    = 4 << 10 // of content, in which a value begun in an earlier message may end
)

func newStreams(h *Hasher) *streams {
	return &streams{hasher: h, byKey: map[string]*stream{}, list: []*stream{{id: contentStream}, {id: valueStream}, {id: nameStream}}}
}

// add reports whether the window is now full.
func (ss *streams) add(p *place) bool {
	if len(p.text) == 0 {
		return false
	}
	if ss.size += min(len(p.text), 2*edge) + pieceSize; p.isName {
		ss.list[nameStream].add(p)
		return ss.size >= windowSize
	}
	key := p.key()
	own, ok := ss.byKey[string(key)]
	if !ok && len(ss.byKey) < mostKeyStreams {
		own = &stream{id: uint32(ss.hasher.sum(key)) | 1<<31, envelope: isEnvelope(key)}
		ss.list, ss.byKey[string(key)] = append(ss.list, own), own
	}
	if own != nil && !own.repeats(p.text) {
		own.add(p)
	}
	if own == nil || !own.envelope {
		ss.list[contentStream].add(p)
	}
	ss.list[valueStream].add(p)
	return ss.size >= windowSize
}

// repeats reports whether st is a fixed word, such as a role, and text is the same.
// Such a word is not worth joining to itself.
func (st *stream) repeats(text []byte) bool {
	return st.envelope && len(text) >= 4 && bytes.Equal(st.text, text)
}

// endWindow keeps of each stream its opening, and the end from which it goes on.
func (ss *streams) endWindow() {
	ss.size = 0
	for _, st := range ss.list {
		if !st.grown {
			continue
		}
		if st.grown = false; st.opening == nil || len(st.opening.text) < edge {
			size := edge
			if st.id == contentStream {
				size = openingSize
			}
			st.opening = st.part(span{0, size}, nil)
		}
		if len(st.pieces) > 2 {
			end := st.part(span{len(st.text) - edge, len(st.text)}, nil)
			st.text, st.pieces = append(st.text[:0], end.text...), append(st.pieces[:0], end.pieces...)
		}
	}
}

// part returns a copy of the pieces that overlap a span, after an earlier message's text.
func (st *stream) part(at span, earlier []byte) *stream {
	out := &stream{id: st.id, envelope: st.envelope, earlier: len(earlier), grown: true}
	out.pieces = slices.Clone(st.within(span{at.start - len(barrier), at.end}))
	start, end := out.pieces[0].start, out.pieces[len(out.pieces)-1].end
	if len(earlier) > 0 {
		out.text = append(append(make([]byte, 0, len(earlier)+1+end-start), earlier...), decode.Seam)
	}
	for i := range out.pieces {
		out.pieces[i].start += len(out.text) - start
		out.pieces[i].end += len(out.text) - start
	}
	out.text = append(out.text, st.text[start:end]...)
	return out
}

// openingsAfter joins each stream's opening to its end in earlier messages, where it has both.
func (ss *streams) openingsAfter(earlier []streamEnd) (joined []*stream) {
	for _, st := range ss.list {
		if end := endOf(earlier, st.id); st.opening != nil && len(end) > 0 && !st.repeats(end) {
			joined = append(joined, st.opening.part(span{0, len(st.opening.text)}, end))
		}
	}
	return joined
}

func isEnvelope(key []byte) bool {
	switch string(key) { // The usual keys, for speed, and the two that their words do not give away.
	case "text":
		return false
	case "messageId", "contextId", "taskId", "role", "kind", "name", "progressToken":
		return true
	}
	words := splitName(string(key))
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return last == "id" || roles[last] == roleVariety || roles[last] == roleTime
}

func (st *stream) add(p *place) {
	if st.grown = true; len(st.text) > 0 {
		st.text = append(st.text, decode.Seam)
	}
	if len(p.text) <= 2*edge {
		st.take(p, 0, len(p.text))
		return
	}
	st.take(p, 0, edge)
	st.text = append(st.text, barrier...)
	st.take(p, len(p.text)-edge, len(p.text))
}

func (st *stream) take(p *place, from, to int) {
	st.pieces = append(st.pieces, piece{span{len(st.text), len(st.text) + to - from}, p, from})
	st.text = append(st.text, p.text[from:to]...)
}

// inner returns the part of st.text in which a value may be split between this
// message's texts. It leaves out earlier messages, whose last bytes could hide where a
// value starts.
func (st *stream) inner() span {
	n := len(st.pieces)
	if !st.grown || st.pieces[0].place == st.pieces[n-1].place {
		return span{}
	}
	first, last := st.pieces[0], st.pieces[n-1]
	if st.pieces[1].place == first.place {
		first = st.pieces[1]
	}
	if st.pieces[n-2].place == last.place {
		last = st.pieces[n-2]
	}
	return span{first.start, last.end}
}

// outer returns the part of st.text in which a value may be split between an earlier
// message and this one.
func (st *stream) outer() span {
	if len(st.pieces) == 0 || st.earlier == 0 {
		return span{}
	}
	seam := st.pieces[0].start
	text := st.text[:min(len(st.text), seam+edge)]
	return span{reach(text, seam-1, -1), reach(text, seam, 1) + 1}
}

// reach returns how far a value that includes text[at] can extend, going forwards
// (step 1) or backwards (step -1). An encoded value may run to the end of text. Plain
// words between spaces cannot be an encoding, so the search stops once they hold more
// letters than a value or a pair can span.
func reach(text []byte, at, step int) int {
	const enough = factReach + maxPrint/2
	letters, word := 0, -len(text) // word is negative unless there are only letters since a space
	for ; at+step >= 0 && at+step < len(text) && letters < enough; at += step {
		switch c := text[at]; {
		case isLetter(c):
			word++
		case c != ' ':
			word = -len(text)
		case word >= 3:
			letters, word = letters+word, 0
		default:
			word = 0
		}
	}
	if letters >= enough {
		return at - step
	}
	return at
}

// within returns the pieces that overlap a span of st.text.
func (st *stream) within(at span) []piece {
	first := sort.Search(len(st.pieces), func(i int) bool { return st.pieces[i].end > at.start })
	end := sort.Search(len(st.pieces), func(i int) bool { return st.pieces[i].start >= at.end })
	return st.pieces[first:max(first, end)]
}
