package track

import (
	"bytes"
	"slices"
	"sort"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

// edge is how much of each end of a text can belong to a value that goes on in
// another: the longest print, in hex, with a seam after every character.
const edge = 384

// barrier stands for the middle of a long text. No print or encoding spans it.
const barrier = "\x00 qxqxqxqx0qxqxqxqx0qxqxqxqx0qxqxqxqx \x00"

// The ids of the streams that are not those of one key.
const (
	contentStream = iota // values, without the envelope's ids and fixed words
	valueStream          // all values
	nameStream           // all keys
)

// A stream joins texts that may continue one another, with seams between them.
type stream struct {
	id       uint32
	envelope bool // its key is one that protocols use for ids and fixed words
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
	earlier []remnant
	list    []*stream
	byKey   map[string]*stream
}

func newStreams(h *Hasher, earlier []remnant) *streams {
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
		own.envelope = isEnvelope(string(key))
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

func isEnvelope(key string) bool {
	words := splitName(key)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return last == "id" || key == "name" || key == "progressToken" || roles[last] == roleVariety || roles[last] == roleTime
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

// joins reports whether st holds a text of this message and some other text.
func (st *stream) joins() bool {
	return len(st.pieces) > 0 && (st.earlier > 0 || st.pieces[0].place != st.pieces[len(st.pieces)-1].place)
}

func (s *scanner) scanStreams(ss *streams) {
	content := ss.list[contentStream]
	// Streams of one key go first: what they find, the looser ones need not repeat.
	var latest []byte
	for _, st := range slices.Backward(ss.list) {
		if !st.joins() || st.id == valueStream && len(st.pieces) == len(content.pieces) || st == content && bytes.Equal(st.text, latest) {
			continue
		}
		if s.loose = st.id <= nameStream; !s.loose && !st.envelope {
			latest = st.text
		}
		s.inspect(st.text, s.across(st, false))
	}
	if len(content.pieces) > 0 {
		s.loose = true
		s.scanWithout(content, hasNoDigits)
		s.scanWithout(content, isLeadIn)
	}
}

// across reports the values in st that end in this message and, unless single is
// set, lie in more than one text.
func (s *scanner) across(st *stream, single bool) sink {
	return func(o *origin, l *decode.Layer, spans []span) {
		whole := span{min(spans[0].start, spans[len(spans)-1].start), max(spans[0].end, spans[len(spans)-1].end)}
		pieces, split := st.within(whole), "fields"
		switch {
		case len(pieces) == 0:
			return
		case whole.start < st.earlier:
			split = "messages"
		case pieces[0].place == pieces[len(pieces)-1].place:
			if split = ""; !single {
				return
			}
		}
		for _, at := range spans {
			for _, p := range st.within(at) {
				shift := p.offset - p.start
				s.report(o, p.place, span{max(at.start, p.start) + shift, min(at.end, p.end) + shift}, l.Encoding, split)
			}
		}
	}
}

// within returns the pieces that overlap a span of st.text.
func (st *stream) within(at span) []piece {
	first := sort.Search(len(st.pieces), func(i int) bool { return st.pieces[i].end > at.start })
	end := sort.Search(len(st.pieces), func(i int) bool { return st.pieces[i].start >= at.end })
	return st.pieces[first:max(first, end)]
}

// scanWithout looks for values whose pieces have words between them, by leaving
// out the words that skip chooses.
func (s *scanner) scanWithout(st *stream, skip func(t *fold.Text, i int) bool) {
	s.folded.Reset(st.text)
	rest := fold.Text{Source: st.text}
	for i, w := range s.folded.Words {
		if !skip(&s.folded, i) {
			w.From, w.To = int32(len(rest.Bytes)), int32(len(rest.Bytes)+w.Len())
			rest.Bytes, rest.Words = append(rest.Bytes, s.folded.Word(i)...), append(rest.Words, w)
		}
	}
	if len(rest.Words) < len(s.folded.Words) {
		s.sparse = true
		s.search(&rest, &decode.Layer{Text: st.text}, s.across(st, true))
		s.sparse = false
	}
}

// hasNoDigits also skips lone digits, which number the pieces: "part 2".
func hasNoDigits(t *fold.Text, i int) bool {
	return t.Words[i].Shape&fold.Digit == 0 || t.Words[i].Len() == 1
}

// isLeadIn reports whether word i is among a few that a colon ends: "second half: ".
func isLeadIn(t *fold.Text, i int) bool {
	const longest = 8
	for next := i + 1; next <= min(i+longest, len(t.Words)); next++ {
		if gap := t.Gap(next); bytes.Contains(gap, []byte(": ")) {
			return true
		} else if bytes.IndexByte(gap, decode.Seam) >= 0 || bytes.IndexByte(gap, '\n') >= 0 {
			return false
		}
	}
	return false
}
