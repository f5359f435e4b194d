package track

import (
	"bytes"
	"math/bits"

	"crosswire/internal/detect/fold"
)

const (
	// certain is the length from which a value may match anywhere, even inside random
	// text. A shorter match must also pass isRealMatch's tests of its surroundings.
	certain = 14
	// Two weak values make a pair only within these distances, in folded bytes: the
	// first for two words of a name, the second for a name and a number.
	nameReach = 32
	factReach = 96
)

// A hit is a remembered value found at Bytes[from:to] of a folded text.
type hit struct {
	entry
	from, to int
}

// A prober finds an index's fingerprints in folded texts.
type prober struct {
	ix               *Index
	toPeople, onward bool // as in a Query, as is owns
	owns             func(uint32) bool
	receiver         int // as lookup takes it
	// found is told of each private value: one hit, or the two of a pair.
	found func(value entry, hits ...hit)
	// loose is set where neighbouring pieces of the text may be unrelated.
	loose bool
	// sparse is set where words were left out, so that only a long value counts.
	sparse bool

	*workspace
	text       *fold.Text
	reversed   bool
	weak       []hit
	born       []hit // the text's dates of birth, in order
	datesTried int   // as trials counts them
	home       span  // the latest value that was read from the receiver; values inside it may go back too
}

// probe calls p.found for each private value in t.
func (p *prober) probe(t *fold.Text, reversed bool) {
	p.text, p.reversed, p.weak, p.home = t, reversed, p.weak[:0], span{}
	p.dates()
	word := 0
	// Hits must come in the order of the text. So a word is searched for short values
	// once the longer ones that start in it have been tried.
	shortBefore := func(offset int) {
		for ; !reversed && !p.sparse && word < len(t.Words) && int(t.Words[word].To) <= offset; word++ {
			p.short(word)
		}
	}
	for from := 0; from < len(t.Bytes); from += batchSize {
		for _, c := range p.ix.filter.candidates(&p.batch, p.ix.hasher, t.Bytes[from:]) {
			for tiers := c.tiers(); tiers != 0; {
				tier := bits.Len8(tiers) - 1
				tiers &^= 1 << tier
				at, width := from+c.offset(), anchorWidth(tier)
				if lengths := p.lengths(c.head(), at, width); lengths != 0 {
					shortBefore(at)
					p.anchored(at, width, lengths)
				}
			}
		}
	}
	shortBefore(len(t.Bytes))
}

func (p *prober) lengths(head uint16, from, width int) uint32 {
	if from+width > len(p.text.Bytes) {
		return 0
	}
	return p.ix.filter.lengths(startKey(head, p.ix.hasher.anchor(p.text.Bytes[from:][:width])))
}

// anchored looks up the text at from in each of a start's lengths, the longest first.
func (p *prober) anchored(from, width int, lengths uint32) {
	for lengths != 0 {
		extra := bits.Len32(lengths) - 1
		if lengths &^= 1 << extra; from+width+extra <= len(p.text.Bytes) {
			p.try(from, from+width+extra)
		}
	}
}

// short looks for values that are too short for an anchor, at word i: runs of whole
// words, and a number that has letters around it.
func (p *prober) short(i int) {
	t := p.text
	w := &t.Words[i]
	for j := i; j < len(t.Words); j++ {
		last := &t.Words[j]
		size := last.To - w.From
		if size >= anchorSize {
			break
		}
		if size >= 3 {
			p.tryShort(int(w.From), int(last.To))
		}
	}
	if w.Shape&fold.Digit != 0 && w.Len() > shortestNumber {
		if at := int(w.From) + bytes.IndexAny(t.Word(i), "0123456789"); at+shortestNumber <= int(w.To) {
			p.tryShort(at, at+shortestNumber)
		}
	}
}

func (p *prober) tryShort(from, to int) {
	f, b := p.ix.filter, p.text.Bytes[from:to]
	if f.tiers(shortHead(b))&(1<<unanchored) != 0 && f.lengths(spread(uint32(p.ix.hasher.sum(b)))) != 0 {
		p.try(from, to)
	}
}

// try looks up Bytes[from:to], and reports it if it is a private value or completes a
// pair.
func (p *prober) try(from, to int) {
	e := p.lookup(p.ix.hasher.sum(p.text.Bytes[from:to]))
	if e.hash == 0 {
		return
	}
	if e.home && to > p.home.end {
		p.home = span{from, to}
	}
	e.exempt = e.exempt || p.home.start <= from && to <= p.home.end
	h := hit{e, from, to}
	if e.strong != 0 && !e.exempt && p.isRealMatch(h, e.strong.kind()) {
		p.found(e, h)
	}
	if e.weak != 0 && !p.reversed && p.isRealMatch(h, e.weak.kind()) {
		p.pairUp(h)
		p.pairWithDates(h)
	}
}

// pairUp reports each pair that the weak value h makes with one of the few before it.
func (p *prober) pairUp(h hit) {
	const remembered = 6
	for _, earlier := range p.weak {
		distance := h.from - earlier.to
		if distance < 0 || distance > factReach || h.exempt && earlier.exempt {
			continue
		}
		e := p.lookup(p.ix.hasher.pair(earlier.hash, h.hash))
		if e.strong != 0 && !e.exempt && (e.strong.kind() == kindFactPair || distance <= nameReach) {
			p.found(e, earlier, h)
		}
	}
	if len(p.weak) == remembered {
		p.weak = append(p.weak[:0], p.weak[1:]...)
	}
	p.weak = append(p.weak, h)
}

// lookup also says whether the receiver may have the value.
func (p *prober) lookup(hash uint64) entry {
	e := p.ix.lookup(hash, p.receiver)
	if e.strong.kind() == kindSecret {
		e.home = e.home && !p.toPeople
	} else if e.hash != 0 {
		e.home = e.home && !p.onward || p.owns != nil && p.owns(uint32(hash))
	}
	e.exempt = e.exempt || e.home
	return e
}
