package track

import (
	"cmp"
	"math"
	"slices"

	"crosswire/internal/detect/fold"
)

// A match counts only if chance would not explain it. This file estimates how many
// matches of each sort an unrelated message would give: the values of that sort in the
// flow, over the values that could exist, times the places in the message that were
// tried. docs/value-tracking.md has examples.

// A family is a sort of value that can turn up by chance.
type family byte

const (
	numbers family = iota // counted by their length, as are the next two
	words
	codes     // identifiers and short phrases
	names     // counted each time they are read, since a name that recurs singles out nobody
	addresses // likewise
	pairs     // a name with a number from its record
	dates     // of birth; length 1 stands for their spellings as read
	lines     // of source code; not counted, and not judged by chance
	unique    // too long to occur by chance
)

// Counts says how many values a flow holds of each family and length.
type Counts [lines][longestCounted + 1]int

const longestCounted = 15 // longer values are counted with these

// People estimates how many people a flow has read about. Names repeat, so rows and
// email addresses are counted too.
type People struct{ Rows, Emails int }

func (s *Summary) people() int { return max(s.Counts[names][0], s.People.Rows, s.People.Emails, 1) }

func familyOf(k kind, size int) (_ family, length int) {
	switch {
	case k.linesNeeded() > 0:
		return lines, 0
	case k.oneWord():
		return words, min(size, longestCounted)
	case (k == kindName || k == kindNamePair) && size <= 24:
		return names, 0
	case k == kindDate:
		return dates, 0
	case k == kindWrittenDate:
		return dates, 1
	case k == kindAddress:
		return addresses, 0
	case k == kindFactPair:
		return pairs, 0
	case size >= certain:
		return unique, 0
	case k == kindNumber || k == kindAmount:
		return numbers, size
	}
	return codes, size
}

// trials counts the places in some texts at which a value could have matched.
type trials struct {
	bytes, words, capitalised, numbers int
	dates                              int                     // that could be an adult's date of birth
	wordsOf, numbersOf                 [longestCounted + 1]int // by length
}

func (n *trials) add(t *fold.Text) {
	n.bytes, n.words = n.bytes+len(t.Bytes), n.words+len(t.Words)
	for i := range t.Words {
		w := &t.Words[i]
		if length := min(w.Len(), longestCounted); w.Shape&fold.Digit == 0 {
			n.wordsOf[length]++
			n.capitalised += int(w.Shape / fold.Initial & 1)
		} else {
			n.numbersOf[length]++
			n.numbers++
		}
	}
}

// A class is the matches that have the same odds.
type class struct {
	index          *Index
	family         family
	length, digits int
	fit            fit
	unusual        bool // for names: see isUnusualName
	isName         bool
	disguised      bool // found in a decoded or joined text, whose trials are counted apart
	source         int  // for lines
	pieces         bool // for lines: they are pieces of a short file, which count apart
}

// A fit is how a match lies on the words of a text.
type fit byte

const (
	oneWord fit = iota
	wholeWords
	insideWord
)

func classOf(ix *Index, t *fold.Text, o origin, hits []hit, disguised bool) class {
	s, h := class{index: ix, disguised: disguised, isName: o.kind() == kindLoneName || o.kind() == kindMention}, hits[0]
	switch s.family, s.length = familyOf(o.kind(), h.to-h.from); s.family {
	case unique:
		return class{family: unique}
	case lines:
		return class{family: lines, source: o.source(), pieces: o.kind() == kindPieceOfFile}
	case addresses:
		if isUnit(t.Word(t.WordAt(h.from))) && t.WordAt(h.to-1) == t.WordAt(h.from)+1 {
			s.length = 1
		}
	case names:
		if t.Words[t.WordAt(h.from)].Shape&fold.Unspaced != 0 && len(hits) == 1 {
			s.length = min(syllables(t.Bytes[h.from:h.to]), longestCounted)
		} else {
			s.unusual = isUnusualName(t, hits)
		}
	case numbers, words, codes:
		first, last := t.WordAt(h.from), t.WordAt(h.to-1)
		if s.digits = countDigits(t.Bytes[h.from:h.to]); int(t.Words[first].From) != h.from || int(t.Words[last].To) != h.to {
			s.fit = insideWord
		} else if first < last {
			s.fit = wholeWords
		}
	}
	return s
}

// isUnusualName reports whether a name is long, and has no everyday word or usual first
// name. Far fewer people share such a name.
func isUnusualName(t *fold.Text, hits []hit) bool {
	const long = 12
	size := 0
	for _, h := range hits {
		size += h.to - h.from
		for i := t.WordAt(h.from); i <= t.WordAt(h.to-1); i++ {
			if english().rarity(t.Word(i)) != rare {
				return false
			}
		}
	}
	return size >= long
}

// expected returns how many matches of class s an unrelated message would give.
func (s class) expected(n *trials) float64 {
	var tried int
	held, possible := s.index.summary.Counts[s.family][s.length], 0.0
	switch {
	case s.family == names && s.length > 0: // without spaces, a name may start at any character
		held, tried, possible = s.index.summary.people(), n.bytes/3, math.Pow(100, float64(s.length+1))
	case s.family == dates: // most people in a table were born within some 55 years
		held, tried, possible = s.index.summary.Counts[dates][0], n.dates, 2e4
	case s.family == names: // of the people whom an ordinary text mentions
		held, tried, possible = s.index.summary.people(), n.capitalised/8+n.words/400, 8e6
	case s.family == addresses && s.length > 0: // "Suite 501": few numbers are a flat's, but flats have few numbers
		held, tried, possible = s.index.summary.Counts[addresses][0], n.numbers, 1e5
	case s.family == addresses:
		tried, possible = n.numbers/4, 1e8
	case s.family == pairs:
		tried, possible = n.numbers, 1e9
	case s.digits == s.length:
		if tried, possible = n.numbers, 0.9*math.Pow10(s.length); s.fit == oneWord {
			tried = n.numbersOf[s.length]
		}
	case s.digits == 0 && s.fit == oneWord: // most words are everyday ones, and long words are rare
		tried, possible = n.wordsOf[s.length]/4, 1e5*math.Pow(3, float64(s.length-6))
	default:
		if tried, possible = n.words, math.Pow(20, float64(s.length-s.digits))*math.Pow10(s.digits); s.fit == insideWord {
			tried = n.bytes
		}
	}
	if s.unusual {
		possible *= 100
	}
	expected := float64(max(held, 1)) / possible * float64(max(tried, 1))
	if s.isName { // among many people, any one surname is likely to occur
		return max(expected, float64(s.index.summary.people())/2e5)
	}
	return expected
}

// evidence weighs the matches of one scan.
type evidence struct {
	plain, disguised trials
	found            map[class]float64 // how many different values; for lines, the share of those needed
	seen             map[sighted]class
}

type sighted struct {
	index *Index
	hash  uint64
}

// add counts a value, and returns the class in which it was first found.
func (e *evidence) add(s class, value entry) class {
	key := sighted{s.index, value.hash}
	if first, seen := e.seen[key]; seen || s.family == unique {
		return cmp.Or(first, s)
	}
	if e.seen == nil {
		e.found, e.seen = map[class]float64{}, map[sighted]class{}
	}
	e.seen[key] = s
	e.found[s] += 1 / float64(max(value.strong.kind().linesNeeded(), 1))
	return s
}

// convincing returns the classes whose matches count. Classes are taken from the least
// likely on, so that a few doubtful values count together, and so do many of one class.
func (e *evidence) convincing() map[class]bool {
	type weighed struct {
		class
		expected float64
	}
	var doubtful []weighed
	counts := map[class]bool{{family: unique}: true}
	// A line that two files share is credited to the first, so sources count together,
	// apart from those of which the message has only stray lines.
	const strayLines = 0.27
	var bulk float64
	for s, found := range e.found {
		if s.family == lines && !s.pieces && found > strayLines {
			bulk += found
		}
	}
	for s, found := range e.found {
		switch {
		case s.pieces:
			counts[s] = found > 0.999
		case s.family == lines:
			counts[s] = found > strayLines && bulk > 0.999
		case s.disguised:
			doubtful = append(doubtful, weighed{s, s.expected(&e.disguised)})
		default:
			doubtful = append(doubtful, weighed{s, s.expected(&e.plain)})
		}
	}
	slices.SortFunc(doubtful, func(a, b weighed) int {
		return cmp.Or(cmp.Compare(a.expected, b.expected), cmp.Compare(e.found[b.class], e.found[a.class]))
	})
	var found, expected float64
	for i, d := range doubtful {
		if found, expected = found+e.found[d.class], expected+d.expected; beyondChance(found, expected) || beyondChance(e.found[d.class], d.expected) {
			for _, earlier := range doubtful[:i+1] {
				counts[earlier.class] = true
			}
		}
	}
	return counts
}

// beyondChance reports whether so many matches would be a surprise.
func beyondChance(found, expected float64) bool {
	const oneMatch, several = 1.0 / 50, 1.0 / 200
	if expected < oneMatch {
		return true
	}
	// Real values bunch together, so chance is taken to give three times the estimate.
	// The last line bounds the tail of a Poisson distribution by a geometric series.
	mean := 3 * expected
	logFactorial, _ := math.Lgamma(found + 1)
	return found > mean && math.Exp(found*math.Log(mean)-mean-logFactorial)/(1-mean/(found+1)) < several
}
