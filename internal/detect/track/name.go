package track

import (
	"bytes"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/personal"
)

// names fingerprints personal names and street addresses, which it knows by their
// capitals and their neighbours.
func (r *reader) names() {
	t, searched := &r.text, -1
	for i := range t.Words {
		w := &t.Words[i]
		if w.Shape&(fold.Initial|fold.Digit) != fold.Initial || w.Len() < 2 || r.rarities[i] == filler {
			continue
		}
		if next := r.nextName(i); next > 0 && r.nameLike(i, next) {
			r.remember(t.Join(i, next), kindName)
			searched = max(searched, next)
			if next > i+1 { // without the initial or particle
				r.scratch = append(append(r.scratch[:0], t.Word(i)...), t.Word(next)...)
				r.remember(r.scratch, kindName)
			}
		}
		if r.rarities[i] == rare && w.Len() >= 4 && r.introduced(i) {
			r.remember(t.Word(i), kindMention)
		} else if i > searched && r.rarities[i] == rare && w.Len() >= 4 && w.Shape&fold.Lower != 0 && len(t.Words) > 2 {
			searched = r.personal(i)
		}
		r.address(i)
	}
}

// personal fingerprints the name or address that package personal finds at word i, and
// returns its last word. That is slower than the rules in names, so it is asked only
// about the words that they leave.
func (r *reader) personal(i int) int {
	const before, after, greek = 4, 5, 0xCE // UTF-8 has the Latin letters before the Greek
	t, done := &r.text, i
	if t.Source[t.Words[i].Start] >= greek { // its lists of names are in Latin letters
		return i
	}
	personal.NamesAndAddresses(t, max(i-before, 0), min(i+after, len(t.Words)-1), func(found personal.Type, first, last int) {
		if first > i || last < i {
			return
		}
		switch done = last; {
		case found == personal.Address:
			r.remember(t.Join(first, last), kindAddress)
		case first < last:
			r.remember(t.Join(first, last), kindName)
		default:
			r.remember(t.Word(i), kindMention)
		}
	})
	return done
}

// nameLike reports whether two capitalised words are more than a title or an acronym.
func (r *reader) nameLike(first, last int) bool {
	unusual := func(i int) bool {
		w := &r.text.Words[i]
		return r.rarities[i] < common && (w.Shape&fold.Lower != 0 && w.Len() > 2 || w.Len() > 4)
	}
	return (unusual(first) || unusual(last)) && len(r.text.Join(first, last)) >= anchorSize
}

// nextName returns the capitalised word that continues a name from word i, past
// an initial or particles such as "van der", or 0.
func (r *reader) nextName(i int) int {
	t := &r.text
	for next := i + 1; next < len(t.Words) && next <= i+3; next++ {
		w, sep := &t.Words[next], t.Separator(next)
		afterInitial := next > i+1 && t.Words[next-1].Len() == 1 && string(t.Gap(next)) == ". "
		if sep != ' ' && sep != '-' && sep != '\'' && !afterInitial || w.Shape&fold.Digit != 0 {
			return 0
		}
		if w.Shape&fold.Initial != 0 && w.Len() > 1 && r.rarities[next] != filler {
			return next
		}
		if (w.Shape&fold.Initial == 0 || w.Len() > 1) && !isParticle(t.Word(next)) {
			return 0
		}
	}
	return 0
}

func isParticle(word []byte) bool {
	switch string(word) {
	case "van", "von", "der", "den", "de", "del", "della", "di", "da", "dos", "du", "la", "le", "bin", "ibn", "al", "el":
		return true
	}
	return false
}

// introduced reports whether the words around word i announce a person.
func (r *reader) introduced(i int) bool {
	t := &r.text
	if t.Separator(i+1) == ' ' {
		switch string(t.Word(i + 1)) {
		case "said", "says", "told", "asked", "wrote", "replied", "phoned", "emailed", "lives", "who":
			return true
		}
	}
	if i == 0 || len(t.Gap(i)) > 2 {
		return false
	}
	switch string(t.Word(i - 1)) {
	case "mr", "mrs", "ms", "miss", "dr", "prof", "sir", "dear", "hi", "hello", "named", "name", "surname", "patient",
		"wife", "husband", "son", "daughter", "mother", "father", "brother", "sister", "friend", "colleague":
		return true
	case "is", "was", "s":
		return i > 1 && bytes.HasSuffix(t.Word(i-2), []byte("name"))
	case "me", "him", "her":
		return i > 1 && bytes.HasPrefix(t.Word(i-2), []byte("call"))
	}
	return r.rarities[i-1] == given && t.Words[i-1].Shape&fold.Initial != 0 && t.Separator(i) == ' '
}

// address fingerprints a house number with the capitalised word i beside it.
func (r *reader) address(i int) {
	t := &r.text
	houseNumber := func(n int) bool { return t.Words[n].Shape == fold.Digit && !isYear(t.Word(n)) }
	if t.Separator(i) == ' ' && houseNumber(i-1) {
		if next := r.nextName(i); next > 0 && (isStreet(t.Word(next)) || isStreet(t.Word(i))) {
			r.remember(t.Join(i-1, next), kindAddress)
		} else if r.rarities[i] == rare && t.Words[i].Len() >= 5 {
			r.remember(t.Join(i-1, i), kindAddress)
		}
	}
	if r.rarities[i] == rare && t.Words[i].Len() >= 6 && t.Separator(i+1) == ' ' && houseNumber(i+1) && t.Separator(i+2) != '.' {
		r.remember(t.Join(i, i+1), kindAddress)
	}
}

func isStreet(word []byte) bool {
	switch string(word) {
	case "street", "st", "road", "rd", "avenue", "ave", "lane", "drive", "way", "boulevard", "blvd", "court", "place", "square", "terrace", "rue", "rua", "calle":
		return true
	}
	return false
}
