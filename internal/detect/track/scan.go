package track

import (
	"cmp"
	"fmt"
	"slices"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

const (
	mostMatches  = 10_000
	mostPooled   = 4 << 20 // bytes; a longer buffer is not kept for the next message
	shortestText = 3       // that can hold a value
)

// A Query asks whether a message holds private values.
type Query struct {
	Content  message.Content
	Receiver string
	Tail     []byte // from the Result of the latest message that Receiver got
	MaxDepth int    // nested encodings; 0 means 4
	// Onward is set if Receiver passes the message on, and so may not have back the
	// private values that it returned.
	Onward bool
	// ToPeople is set if it passes it to people, and so may not have its secrets either.
	ToPeople bool
	// Owns, if set, says whether a value belongs to those who get the message, given
	// the low half of its hash.
	Owns    func(value uint32) bool
	Secrets *Index // if set, it is searched too
	// Also, if set, is shown what Texts would show it, so that other checks
	// need not decode the message again.
	Also Visitor
}

// A Match is one place where a private value, or a piece of one, was found.
type Match struct {
	Source int    // as given to AddPrivate
	Field  string // the key or column it was read from, if that has a plain name
	Type   string // address, email, name, number, prose, row, secret, source, token or value
	Secret bool   // it, and so Source, is of the Query's Secrets

	Leaf   jsondoc.Value // missing for a header
	Header string
	// Start and End give the span, in Leaf.Text() or the header's value, whose
	// replacement removes the value. Spans may overlap. A match in a header's
	// name has an empty span.
	Start, End int
	Encoding   string // outermost first, as in "base64+hex"; "" if plain
	Split      string // "", "fields" or "messages"
}

// A Result is what a scan found.
type Result struct {
	Matches []Match
	// Tail is the latest text sent to the receiver, this message included. It is
	// not hashed. Keep it only if the message is sent.
	Tail []byte
	// Follow puts the message after another tail than the Query's. It returns the
	// Tail that this gives, and whether a value may then be split over the two. It
	// is nil if the index has no private value.
	Follow func(tail []byte) (next []byte, split bool)
	// Incomplete says why the message could not be fully inspected, if it could not.
	Incomplete string
	// Unreadable describes a file in the message whose text could not be extracted.
	Unreadable string
}

// A scanner inspects one message.
type scanner struct {
	prober
	walker  decode.Walker
	result  Result
	indexes []*Index
	to      string // the receiver
	seen    map[Match]bool
	// Each match of result has a class, and stays only if the evidence bears that out.
	evidence evidence
	classes  []class
	class    class          // of the value being reported
	certain  int            // how many matches need no evidence
	dropped  map[class]bool // some of its matches found no room
	joined   bool           // the text being searched is a stream
	also     Visitor
	// carry is set by Carry. It then gets each value that is found, and result gets
	// none.
	carry func(value entry, hits []hit)
}

// A workspace holds a scan's buffers, which are pooled.
type workspace struct {
	batch   batch
	folded  fold.Text
	figures fold.Text // the numbers that folded spells in words
	rest    fold.Text // some of folded's words
}

// newScanner searches those of the indexes that have private values. It returns nil if none has.
func newScanner(q *Query, indexes ...*Index) *scanner {
	if indexes = slices.DeleteFunc(indexes, func(ix *Index) bool { return ix == nil || ix.filter == nil }); len(indexes) == 0 {
		return nil
	}
	return &scanner{prober: prober{ix: indexes[0], onward: q.Onward, toPeople: q.ToPeople, owns: q.Owns}, indexes: indexes, to: q.Receiver, walker: decode.Walker{MaxDepth: q.MaxDepth}}
}

// Scan finds the private values in a message that its receiver may not have. It
// makes a bounded number of lookups for each byte, whatever the index's size.
func (ix *Index) Scan(q Query) Result {
	s := newScanner(&q, ix, q.Secrets)
	if s == nil {
		if q.Also != nil {
			return Result{Unreadable: Texts(q.Content, q.MaxDepth, q.Also)}
		}
		return Result{}
	}
	s.also = q.Also
	joined := s.scan(q.Content)
	s.result.Tail = s.follow(joined, q.Tail)
	s.result.Follow = func(tail []byte) ([]byte, bool) {
		again := newScanner(&q, ix, q.Secrets)
		next := again.follow(joined, tail)
		result := again.conclude()
		return next, len(result.Matches) > 0 || result.Incomplete != ""
	}
	return s.conclude()
}

// conclude returns the result, without the matches that chance explains.
func (s *scanner) conclude() Result {
	r := s.result
	r.Incomplete = cmp.Or(r.Incomplete, s.walker.Incomplete)
	if len(r.Matches) == 0 {
		return r
	}
	counts := s.evidence.convincing()
	r.Matches = r.Matches[:0]
	for i, m := range s.result.Matches {
		if counts[s.classes[i]] {
			r.Matches = append(r.Matches, m)
		}
	}
	for c := range s.dropped {
		if counts[c] {
			r.Incomplete = fmt.Sprintf("the message holds %d or more private values", mostMatches)
		}
	}
	return r
}

// Carry returns the private values of ix that c contains, as a block for another
// index's AddPrivate. It looks through twice the default depth of encodings.
func (ix *Index) Carry(c message.Content) Prints {
	if ix.filter == nil {
		return nil
	}
	var (
		labels  []label
		prints  []labelled
		numbers = map[label]uint32{}
		kept    = map[labelled]bool{}
	)
	keep := func(m fingerprint, l label) {
		if _, ok := numbers[l]; !ok {
			numbers[l], labels = uint32(len(labels)), append(labels, l)
		}
		if item := (labelled{m, numbers[l]}); !kept[item] {
			kept[item], prints = true, append(prints, item)
		}
	}
	s := newScanner(&Query{MaxDepth: 2 * decode.DefaultDepth}, ix)
	s.carry = func(value entry, hits []hit) {
		if value.strong.kind() == kindPassage {
			return
		}
		fingerprintOf := func(h hit) fingerprint { return ix.hasher.fingerprint(s.text.Bytes[h.from:h.to]) }
		if len(hits) == 1 {
			if value.strong.kind() == kindDate { // in all its spellings
				keep(fingerprint{hash: value.hash}, ix.label(value.strong))
			}
			keep(fingerprintOf(hits[0]), ix.label(value.strong))
			return
		}
		keep(fingerprint{hash: value.hash}, ix.label(value.strong))
		for _, h := range hits {
			keep(fingerprintOf(h), ix.label(h.weak))
		}
	}
	if s.scan(c); len(prints) == 0 {
		return nil
	}
	return ix.hasher.seal(privateBlock, appendPrivate(nil, labels, prints))
}

// borrow gives s a workspace until release is called.
func (s *scanner) borrow() (release func()) {
	var ok bool
	if s.workspace, ok = s.ix.hasher.workspaces.Get().(*workspace); !ok {
		s.workspace = new(workspace)
	}
	return func() {
		s.folded.Source, s.rest.Source, s.figures.Source = nil, nil, nil
		if cap(s.folded.Bytes) <= mostPooled {
			s.ix.hasher.workspaces.Put(s.workspace)
		}
	}
}

// scan searches c by itself, and returns its streams for follow.
func (s *scanner) scan(c message.Content) *streams {
	defer s.borrow()()
	joined := newStreams(s.ix.hasher)
	for next := range places(c) {
		p := new(next) // the streams keep it
		if !s.full() && joined.add(p) {
			s.scanWindow(joined)
		}
		report := func(o origin, l *decode.Layer, spans []span) {
			for _, at := range spans {
				s.report(o, p, at, l.Encoding, "")
			}
		}
		s.walker.Unreadable = "" // a stream has only the ends of a file
		s.walker.Walk(p.text, func(l *decode.Layer) {
			if s.also != nil {
				s.also(p.leaf, p.header, l.Encoding, l.Text)
			}
			if len(p.text) >= shortestText {
				s.inspectLayer(l, report)
			}
		})
		s.result.Unreadable = cmp.Or(s.result.Unreadable, s.walker.Unreadable)
	}
	s.scanWindow(joined)
	return joined
}

type span struct{ start, end int }

// A sink is told of a value, the layer it was found in, and where its one or two
// parts lie in the outermost text.
type sink func(o origin, l *decode.Layer, spans []span)

func (s *scanner) inspect(text []byte, to sink) {
	if len(text) >= shortestText {
		s.walker.Walk(text, func(l *decode.Layer) { s.inspectLayer(l, to) })
	}
}

// A long text is folded a window of words at a time, since a word of one letter takes
// ten times its size. Neighbouring windows share two margins. A margin is longer than
// any value or pair of values, and what is found in it is left to the other window.
const (
	windowWords = 32 << 10
	marginWords = 2*maxPrint + factReach + 22
)

func (s *scanner) inspectLayer(l *decode.Layer, to sink) {
	t := &s.folded
	for start, more := 0, true; more && !s.full(); {
		more = t.Window(l.Text, start, windowWords)
		own := span{0, len(t.Bytes)}
		if start > 0 {
			own.start = int(t.Words[marginWords].From)
		}
		if more {
			own.end, start = int(t.Words[len(t.Words)-marginWords].From), int(t.Words[len(t.Words)-2*marginWords].Start)
		}
		if len(t.Bytes) >= shortestText {
			s.search(t, own, l, to)
		}
		if !l.Turned {
			markEveryday(t, l)
		}
		if speltNumbers(&s.figures, t) {
			s.search(&s.figures, span{0, len(s.figures.Bytes)}, l, to)
		}
	}
}

// search probes t, which holds some or all of the words of l, for the values whose
// last part starts in a span of t.Bytes.
func (s *scanner) search(t *fold.Text, own span, l *decode.Layer, to sink) {
	disguised := s.joined || l.Encoding != ""
	tried := &s.evidence.plain
	if disguised {
		tried = &s.evidence.disguised
	}
	tried.add(t)
	s.found = func(value entry, hits ...hit) {
		if from := hits[len(hits)-1].from; from < own.start || from >= own.end {
			return
		}
		if s.carry != nil {
			s.carry(value, hits)
			return
		}
		s.class = s.evidence.add(classOf(s.ix, t, value.strong, hits, disguised), value)
		spans := make([]span, len(hits))
		for i, h := range hits {
			spans[i].start, spans[i].end = l.Span(t.Span(h.from, h.to))
		}
		to(value.strong, l, spans)
	}
	for _, s.ix = range s.indexes {
		s.receiver = s.ix.partyNumber(s.to)
		s.probe(t, l.Reversed)
		tried.dates += s.datesTried
	}
}

func (s *scanner) full() bool { return s.dropped[class{family: unique}] }

func (s *scanner) report(o origin, p *place, at span, encoding, split string) {
	if p.isName && !p.leaf.Exists() {
		at = span{}
	}
	m := Match{Source: o.source(), Field: s.ix.label(o).field, Type: o.kind().String(), Secret: o.kind() == kindSecret, Leaf: p.leaf, Header: p.header, Start: at.start, End: at.end}
	if s.seen[m] { // Digits, for one, are found again after ROT13.
		return
	}
	if s.seen == nil {
		s.seen, s.dropped = map[Match]bool{}, map[class]bool{}
	}
	// Doubtful matches have room of their own, so that they cannot crowd out the others.
	isCertain := s.class.family == unique
	if isCertain && s.certain == mostMatches || !isCertain && len(s.classes)-s.certain == mostMatches {
		s.dropped[s.class] = true
		return
	}
	s.seen[m] = true
	m.Encoding, m.Split = encoding, split
	if n := len(s.result.Matches); n > 0 && s.classes[n-1] == s.class && extend(&s.result.Matches[n-1], m) {
		return
	}
	if s.result.Matches, s.classes = append(s.result.Matches, m), append(s.classes, s.class); isCertain {
		s.certain++
	}
}

// extend widens last to cover m, if they overlap and differ in nothing else.
func extend(last *Match, m Match) bool {
	start, end := m.Start, m.End
	if m.Start, m.End = last.Start, last.End; m != *last || start > last.End || end < last.Start {
		return false
	}
	last.Start, last.End = min(start, last.Start), max(end, last.End)
	return true
}
