package track

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/personal"
)

// names fingerprints personal names and street addresses, which it knows by their
// capitals and their neighbours.
func (r *reader) names() {
	t, searched := &r.text, -1
	for i := range t.Words {
		w := &t.Words[i]
		if w.Shape == fold.Lower && r.rarities[i] < common && i > searched && w.Len() > 2 && isLatin(t, i) {
			searched = r.uncapitalised(i)
		}
		if w.Shape&(fold.Initial|fold.Digit) != fold.Initial || w.Len() < 2 || r.rarities[i] == filler {
			continue
		}
		if next := r.nextName(i); next > 0 && r.nameLike(i, next) {
			r.remember(t.Join(i, next), kindName)
			if searched = max(searched, next); len(t.Words) > choiceWords {
				r.people[r.hasher.sum(t.Word(i))], r.people[r.hasher.sum(t.Word(next))] = struct{}{}, struct{}{}
			}
			if next > i+1 { // without the initial or particle
				r.scratch = append(append(r.scratch[:0], t.Word(i)...), t.Word(next)...)
				r.remember(r.scratch, kindName)
			}
		}
		if r.rarities[i] == rare && w.Len() >= 4 && r.introduced(i) {
			r.remember(t.Word(i), kindMention)
		} else if i > searched && r.rarities[i] == rare && w.Len() >= 3 && w.Shape&fold.Lower != 0 && len(t.Words) > 2 && isLatin(t, i) {
			searched = r.lone(i)
		}
		r.address(i)
	}
	// A word that no list has is a name if a full name in the same text has it.
	for _, i := range r.doubtful {
		if _, ok := r.people[r.hasher.sum(t.Word(int(i)))]; ok {
			r.remember(t.Word(int(i)), kindMention)
		}
	}
	r.doubtful = r.doubtful[:0]
	if len(r.people) > 0 {
		clear(r.people)
	}
}

// isLatin reports whether word i starts with a Latin letter, as the listed names do.
func isLatin(t *fold.Text, i int) bool {
	const greek = 0xCE // UTF-8 has the Latin letters before the Greek
	return t.Source[t.Words[i].Start] < greek
}

// lone reads a capitalised word that is in no longer name, and returns the last word read.
func (r *reader) lone(i int) int {
	t := &r.text
	switch listing := personal.ListingOf(t.Word(i)); {
	case listing == personal.Ordinary || t.Words[i].Len() < 4:
	case listing != personal.Unlisted || r.amongPeople(i):
		r.remember(t.Word(i), kindMention)
	default:
		r.doubtful = append(r.doubtful, int32(i))
	}
	return r.personal(i)
}

// amongPeople reports whether the capitalised word i, which no list has, is used as a
// person's name is: it speaks, is spoken to, does what people do, or stands near a personal pronoun or in a
// list with a name.
func (r *reader) amongPeople(i int) bool {
	const reach = 8
	t := &r.text
	w := &t.Words[i]
	is := func(n int, words ...string) bool {
		return n >= 0 && n < len(t.Words) && slices.Contains(words, string(t.Word(n)))
	}
	if joins(t.Separator(i)) || joins(t.Separator(i+1)) || t.Separator(i) == '/' || is(i-1, "the", "a", "an", "in", "at", "from", "on", "of", "using", "via") ||
		bytes.ContainsFunc(t.Source[w.Start+1:w.End], unicode.IsUpper) {
		return false
	}
	opensLine, after := i == 0 || bytes.IndexByte(t.Gap(i), '\n') >= 0, string(t.Gap(i+1))
	switch {
	case opensLine && after == ": " && i+1 < len(t.Words) && t.Words[i+1].Shape&fold.Initial != 0 && r.rarities[i+1] == filler && !is(i+1, "the", "a", "an", "this"),
		after == ", " && is(i+1, "can", "could", "would", "please", "thanks", "thank"),
		string(t.Gap(i)) == ", " && r.rarities[max(i-1, 0)] >= common && t.Words[max(i-1, 0)].Shape == fold.Lower && strings.HasPrefix(after, "!"),
		after == " " && (r.isPersonsVerb(i+1) || is(i+1, "just", "also", "never", "always", "had", "has", "recently") && r.isPersonsVerb(i+2)),
		after == " " && is(i+1, "is", "was", "comes", "came") && is(i+2, "from", "born", "married"):
		return true
	}
	for _, step := range []int{-1, 1} {
		n := i + step
		if is(n, "and") {
			n += step
		} else if n < 0 || string(t.Gap(max(i, n))) != ", " {
			continue
		}
		if n >= 0 && n < len(t.Words) && t.Words[n].Shape&fold.Initial != 0 && (r.rarities[n] == given || personal.ListingOf(t.Word(n)) >= personal.FamilyName) {
			return true
		}
	}
	for n := max(i-reach, 0); n < min(i+reach, len(t.Words)); n++ {
		if r.rarities[n] == filler && is(n, "he", "she", "his", "her", "him") {
			return true
		}
	}
	return false
}

// personsVerbs are what people do, and products and places seldom do.
var personsVerbs = numbered("spent bought paid owes earns earned gave given visited travelled traveled studied studies graduated resigned " +
	"retired complained agreed signed applied attended believes believed feels felt hopes hoped knows knew remembers forgot admitted " +
	"promised decided prefers enjoys hates loved laughed smiled cried met rang texted mentioned suffers")

func (r *reader) isPersonsVerb(i int) bool {
	return i < len(r.text.Words) && personsVerbs[string(r.text.Word(i))] > 0
}

// uncapitalised reads an unusual word in small letters, and returns the last word read.
// Such words are many, so it takes a given name or a cue to look further.
func (r *reader) uncapitalised(i int) int {
	t := &r.text
	if r.amongUnknownWords(i) {
		return i
	}
	if before, after := t.Separator(i), t.Separator(i+1); joins(before) || joins(after) || before == '@' || after == '@' || before == '/' {
		return i
	}
	cued := r.introduced(i) || i > 0 && t.Separator(i) == ' ' && isPersonCue(t, i-1)
	listing := personal.ListingOf(t.Word(i))
	if r.rarities[i] == given {
		listing = personal.GivenName
	} else if t.Words[i].Len() >= 5 && i > 1 && (listing != personal.Ordinary && r.named(i) || listing == personal.GivenName && r.inEnglish(i)) {
		r.remember(t.Word(i), kindLoneName)
	}
	if listing == personal.Ordinary || !cued && listing != personal.GivenName && (t.Separator(i+1) != ' ' || r.rarities[i+1] >= common && t.Words[i+1].Len() > 1) {
		return i
	}
	if t.Separator(i+1) == ' ' && t.Words[i+1].Shape == fold.Lower && t.Words[i+1].Len() > 3 && r.rarities[i+1] < common && !joins(t.Separator(i+2)) {
		if next := personal.ListingOf(t.Word(i + 1)); next != personal.Ordinary && (cued || t.Words[i].Len() > 3 && next >= personal.FamilyName && t.Words[i+1].Len() > 4) {
			r.remember(t.Join(i, i+1), kindName)
			return i + 1
		}
	}
	if cued || listing == personal.GivenName || t.Words[i+1].Len() == 1 && t.Separator(i+2) != '\'' && r.rarities[i+1] != filler {
		return r.personal(i)
	}
	return i
}

// amongUnknownWords reports whether word i has no cue beside it, and neither it nor the next
// word is a listed name. That is so for most words of another language.
func (r *reader) amongUnknownWords(i int) bool {
	t := &r.text
	if i == 0 || i+1 == len(t.Words) || r.rarities[i] == given || t.Words[i+1].Len() == 1 {
		return false
	}
	return !personal.MayBeName(t.Word(i)) && (r.rarities[i+1] >= common || !personal.MayBeName(t.Word(i+1))) &&
		!r.introduced(i) && !isPersonCue(t, i-1) && (i < 2 || t.Words[i-1].Len() != 2 || !r.named(i))
}

// inEnglish reports whether word i stands by itself after two everyday words, so that it
// is neither code nor a word of another language.
func (r *reader) inEnglish(i int) bool {
	t := &r.text
	return r.rarities[i-1] == filler && t.Words[i-1].Len() > 1 && r.rarities[i-2] >= common && t.Words[i-2].Len() > 2 && t.Separator(i) == ' ' &&
		string(t.Word(i-1)) != "the"
}

// named reports whether word i follows "my name is" or "calls me".
func (r *reader) named(i int) bool {
	t := &r.text
	if string(t.Word(i-1)) == "me" {
		return string(t.Word(i-2)) == "calls"
	}
	return i > 2 && slices.Contains([]string{"mynameis", "hisnameis", "hernameis"}, string(t.Join(i-3, i-1)))
}

// isPersonCue reports whether a person's name is likely to follow word i.
func isPersonCue(t *fold.Text, i int) bool {
	switch string(t.Word(i)) {
	case "customer", "employee", "tenant", "applicant", "met", "emailed", "phoned", "thanks":
		return true
	case "to", "with":
		if i > 0 {
			switch string(t.Word(i - 1)) {
			case "spoke", "speak", "spoken", "talked", "talk", "met", "meeting", "married":
				return true
			}
		}
	}
	return false
}

// personal fingerprints the name or address that package personal finds at word i, and
// returns its last word. That is slower than the rules in names, so it is asked only
// about the words that they leave.
func (r *reader) personal(i int) int {
	const before, after = 4, 5
	t, done := &r.text, i
	personal.NamesAndAddresses(t, max(i-before, 0), min(i+after, len(t.Words)-1), func(found personal.Type, first, last int) {
		if first > i || last < i {
			return
		}
		switch done = last; {
		case found == personal.Address:
			r.remember(t.Join(first, last), kindAddress)
		case first < last:
			r.remember(t.Join(first, last), kindName)
		case r.rarities[i] != rare: // a frequent name alone singles out nobody
		case t.Words[i].Shape&fold.Upper == 0 && t.Words[i].Len() >= 5:
			r.remember(t.Word(i), kindLoneName)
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
	if i+1 < len(t.Words) {
		switch string(t.Word(i + 1)) {
		case "said", "says", "told", "asked", "wrote", "replied", "phoned", "emailed", "lives", "who":
			if t.Separator(i+1) == ' ' {
				return true
			}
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
