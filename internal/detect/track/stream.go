package track

import (
	"bytes"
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
}

// A piece says that text[start:end] of a stream is a place's text from offset on.
type piece struct {
	span
	place  *place
	offset int
}

// streams holds every way in which a message's texts are joined.
type streams struct {
	hasher  *Hasher
	earlier []streamEnd
	list    []*stream
	byKey   map[string]*stream
}

func newStreams(h *Hasher, earlier []streamEnd) *streams {
	ss := &streams{hasher: h, earlier: earlier, byKey: map[string]*stream{}}
	for id := range uint32(nameStream + 1) {
		ss.open(id)
	}
	return ss
}

func (ss *streams) open(id uint32) *stream {
	st := &stream{id: id}
	for _, r := range ss.earlier {
		if r.id == id {
			st.text, st.earlier = bytes.Clone(r.text), len(r.text)
		}
	}
	ss.list = append(ss.list, st)
	return st
}

func (ss *streams) add(p place) {
	if len(p.text) == 0 {
		return
	}
	if p.isName {
		ss.list[nameStream].add(&p)
		return
	}
	key := p.key()
	own, ok := ss.byKey[string(key)]
	if !ok && len(ss.byKey) < mostFields {
		own = ss.open(uint32(ss.hasher.sum(key)) | 1<<31)
		own.envelope = isEnvelope(key)
		ss.byKey[string(key)] = own
	}
	// A fixed word, such as a role, is not worth joining to itself in every message.
	if own != nil && (!own.envelope || len(p.text) < 4 || !bytes.Equal(own.text, p.text)) {
		own.add(&p)
	}
	if own == nil || !own.envelope {
		ss.list[contentStream].add(&p)
	}
	ss.list[valueStream].add(&p)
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
	if len(st.text) > 0 {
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
	if n == 0 || st.pieces[0].place == st.pieces[n-1].place {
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
