package track

import (
	"bytes"
	"math/bits"

	"crosswire/internal/detect/fold"
)

const (
	// certain is the length at which a print may match anywhere, even inside
	// random text. A shorter one must also stand as a value would.
	certain = 14
	// Weak values pair up within these distances, in folded bytes.
	nameReach = 32
	factReach = 96
)

// A hit is a print found in a folded text.
type hit struct {
	entry
	from, to int
}

// A prober finds an index's prints in folded texts.
type prober struct {
	ix       *Index
	receiver string
	// found is told of each private value: one hit, or the two of a pair.
	found func(value entry, hits ...hit)
	// loose is set where neighbouring pieces of the text may be unrelated.
	loose bool
	// sparse is set where words were left out, so that only a long value counts.
	sparse bool

	*workspace
	text     *fold.Text
	reversed bool
	weak     []hit
	home     span // of the latest value that came from the receiver, with all it contains
}

func (p *prober) probe(t *fold.Text, reversed bool) {
	p.text, p.reversed, p.weak, p.home = t, reversed, p.weak[:0], span{}
	word := 0
	// Short prints take their turn after the anchored ones that start in their first word.
	shortBefore := func(offset int) {
		for ; !reversed && !p.sparse && word < len(t.Words) && int(t.Words[word].To) <= offset; word++ {
			p.short(word)
		}
	}
	for from := 0; from < len(t.Bytes); from += batchSize {
		for _, c := range p.ix.filter.candidates(&p.batch, p.ix.hasher, t.Bytes, from) {
			for tiers := c.tiers; tiers != 0; {
				tier := bits.Len8(tiers) - 1
				tiers &^= 1 << tier
				if lengths := p.lengths(c, anchorWidth(tier)); lengths != 0 {
					shortBefore(int(c.from))
					p.anchored(int(c.from), anchorWidth(tier), lengths)
				}
			}
		}
	}
	shortBefore(len(t.Bytes))
}

func (p *prober) lengths(c candidate, width int) uint32 {
	return p.ix.filter.find(startKey(c.head, p.ix.hasher.anchor(p.text.Bytes[c.from:][:width]))).lengths
}

// anchored tries a start's lengths, the longest first.
func (p *prober) anchored(from, width int, lengths uint32) {
	for lengths != 0 {
		extra := bits.Len32(lengths) - 1
		if lengths &^= 1 << extra; from+width+extra <= len(p.text.Bytes) {
			p.try(from, from+width+extra)
		}
	}
}

// short tries the prints that have no anchor: whole words from word i on, and a
// number with letters around it.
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
	if f.tiers(shortHead(b))&(1<<unanchored) != 0 && f.lacks(uint32(p.ix.hasher.sum(b))) == 0 {
		p.try(from, to)
	}
}

func (p *prober) try(from, to int) {
	e := p.ix.lookup(p.ix.hasher.sum(p.text.Bytes[from:to]), p.receiver)
	if e.hash == 0 {
		return
	}
	if e.home && to > p.home.end {
		p.home = span{from, to}
	}
	e.exempt = e.exempt || p.home.start <= from && to <= p.home.end
	h := hit{e, from, to}
	if e.strong != nil && !e.exempt && p.stands(h, e.strong.kind) {
		p.found(e, h)
	}
	if e.weak != nil && !p.reversed && p.stands(h, e.weak.kind) {
		p.pairUp(h)
	}
}

// pairUp looks for a record that holds both h and a weak value shortly before it.
func (p *prober) pairUp(h hit) {
	const remembered = 6
	for _, earlier := range p.weak {
		distance := h.from - earlier.to
		if distance < 0 || distance > factReach || h.exempt && earlier.exempt {
			continue
		}
		e := p.ix.lookup(p.ix.hasher.pair(earlier.hash, h.hash), p.receiver)
		if e.strong != nil && !e.exempt && (e.strong.kind == kindFactPair || distance <= nameReach) {
			p.found(e, earlier, h)
		}
	}
	if len(p.weak) == remembered {
		p.weak = append(p.weak[:0], p.weak[1:]...)
	}
	p.weak = append(p.weak, h)
}
