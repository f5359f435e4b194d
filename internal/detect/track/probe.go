package track

import (
	"bytes"

	"crosswire/internal/detect/decode"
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

	text     *fold.Text
	reversed bool
	weak     []hit
}

func (p *prober) probe(t *fold.Text, reversed bool) {
	p.text, p.reversed, p.weak = t, reversed, p.weak[:0]
	for i, w := range t.Words {
		p.short(i)
		for from := int(w.From); from < min(int(w.To), len(t.Bytes)-anchorSize+1); from++ {
			for set, size := p.ix.lengthsAt(t.Bytes[from:]), 0; set != 0; {
				if size, set = nextLength(set); from+size > len(t.Bytes) {
					break
				}
				p.try(from, from+size)
			}
		}
	}
}

// short tries the prints that have no anchor: whole words from word i on, and a
// number with letters around it.
func (p *prober) short(i int) {
	t := p.text
	w := t.Words[i]
	for _, last := range t.Words[i:] {
		size := last.To - w.From
		if size >= anchorSize {
			break
		}
		if size >= 3 {
			p.try(int(w.From), int(last.To))
		}
	}
	if w.Shape&fold.Digit != 0 && w.Len() > shortestNumber {
		if at := int(w.From) + bytes.IndexAny(t.Word(i), "0123456789"); at+shortestNumber <= int(w.To) {
			p.try(at, at+shortestNumber)
		}
	}
}

func (p *prober) try(from, to int) {
	e := p.ix.lookup(p.ix.hasher.sum(p.text.Bytes[from:to]), p.receiver)
	if e.hash == 0 {
		return
	}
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

// stands reports whether a hit is the value, and not a chance run of other
// words' letters or other numbers' digits.
func (p *prober) stands(h hit, k kind) bool {
	size := h.to - h.from
	if p.sparse && (size < 9 || k.weak()) {
		return false
	}
	if size >= certain && k != kindWord && k != kindLoneName {
		return true
	}
	if p.reversed && size < anchorSize {
		return false
	}
	t := p.text
	first, last := t.WordAt(h.from), t.WordAt(h.to-1)
	opens, closes := int(t.Words[first].From) == h.from, int(t.Words[last].To) == h.to
	if countDigits(t.Bytes[h.from:h.to]) == size {
		return p.numberStands(h, k, first, last)
	}
	switch {
	case k == kindWord || k == kindLoneName || k == kindNamePart:
		return opens && closes && (first == last || last-first+1 == size)
	case opens && closes:
		return true
	case size < 7 || isRandom(t, h, first, last):
		return false
	case k == kindName || k == kindValue || k == kindAddress:
		return first == last || !opens && !closes // "Alex Harrison" is not "Alex Harris".
	}
	return true
}

func (p *prober) numberStands(h hit, k kind, first, last int) bool {
	t, size := p.text, h.to-h.from
	before, after := t.Bytes[t.Words[first].From:h.from], t.Bytes[h.to:t.Words[last].To]
	if len(after) > 0 && isDigit(after[0]) {
		return false
	}
	if len(before) > 0 && isDigit(before[len(before)-1]) {
		return size >= shortestGroup && dialled(before, t.Gap(first))
	}
	if len(before)+len(after) > 0 {
		extension := size >= 9 && len(before) == 0 && after[0] == 'x'
		return extension || !isRandom(t, h, first, last)
	}
	digitsAt := func(i int) bool { return i >= 0 && i < len(t.Words) && t.Words[i].Shape == fold.Digit }
	switch {
	case size >= 9:
		return true
	case first == last: // but not a fraction, nor a piece of a UUID
		return !(t.Separator(first) == '.' && digitsAt(first-1)) && !inUUID(t, first)
	case size >= shortestGroup:
		return k == kindToken || dateWords(t, first) == 0
	case digitsAt(first-1) && len(t.Gap(first)) == 1 || digitsAt(last+1) && len(t.Gap(last+1)) == 1 && t.Separator(last+1) != '.':
		return false // part of a longer number, or of a list
	}
	return p.shortNumberStands(k, first, last, size)
}

// shortNumberStands judges five or six digits in several pieces, which a price,
// a date or two small numbers would also give.
func (p *prober) shortNumberStands(k kind, first, last, size int) bool {
	t := p.text
	sep, lastSize := t.Separator(last), t.Words[last].Len()
	switch {
	case last-first+1 == size:
		return true
	case sep == decode.Seam:
		return !p.loose
	case k == kindAmount:
		return sep == '.' || sep == ','
	case k == kindToken:
		return true
	}
	return last == first+1 && lastSize == 3 && sep != 0 && sep != '/' && sep != ':' && sep != '\n'
}

// dialled reports whether prefix is a country code or trunk prefix.
func dialled(prefix, gap []byte) bool {
	return string(prefix) == "0" || string(prefix) == "1" ||
		len(prefix) <= 6 && (bytes.HasSuffix(gap, []byte("+")) || bytes.HasPrefix(prefix, []byte("00")))
}

func inUUID(t *fold.Text, i int) bool {
	return i+4 < len(t.Words) && t.Separator(i+1) == '-' && isUUID(t, i, i+4)
}

// isRandom reports whether what is glued to a hit looks like a hash or a token,
// in which a short value may turn up by chance.
func isRandom(t *fold.Text, h hit, first, last int) bool {
	const reach = 4
	for n := 0; n < reach && inToken(t.Separator(first)); n++ {
		first--
	}
	for n := 0; n < reach && inToken(t.Separator(last+1)); n++ {
		last++
	}
	from, to := int(t.Words[first].From), int(t.Words[last].To)
	if to-from > maxPrint {
		return true
	}
	hexOnly := len(bytes.Trim(t.Bytes[from:to], "0123456789abcdef")) == 0
	mixed := t.Words[first].Shape&(fold.Upper|fold.Lower) == fold.Upper|fold.Lower && to-from-(h.to-h.from) > certain
	return hexOnly || countDigits(t.Bytes[from:h.from])+countDigits(t.Bytes[h.to:to]) > 0 ||
		mixed && scrambled(t.Source[t.Words[first].Start:t.Words[last].End])
}

func inToken(separator byte) bool {
	return separator == '-' || separator == '_' || separator == '+' || separator == '/'
}
