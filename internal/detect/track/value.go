package track

import (
	"bytes"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/personal"
)

// choiceWords is the most words in one choice of a categorical field.
const choiceWords = 5

// A record pairs its name with so many numbers, and so many readings of a date of birth.
const mostNumbers, mostDates = 4, 2

// A record holds the weak values of one row or object: the words of a name, and
// numbers and dates that may not count alone.
type record struct {
	names    [3]part
	facts    [mostNumbers + mostDates]part
	surname  part // of a name that fills one field
	numNames int
	numFacts int
	numDates int                // among the facts
	latest   [maxPrint / 2]byte // the folded word of the latest name
}

// A part is one weak value of a record, and the field that held it.
type part struct {
	fingerprint
	in *field
}

// value reads a field's value. It leaves r.text folded from text.
func (r *reader) value(text []byte, f *field, rec *record) {
	if len(text) > proseBlock {
		r.prose(text, f)
		return
	}
	r.unescaped(text, func(plain []byte) { r.value(plain, f, rec) })
	t := &r.text
	t.Reset(text)
	r.in, r.inPhrase = f, len(t.Words) <= choiceWords
	if len(t.Bytes) < 3 {
		return
	}
	if f.role == roleSecret && len(t.Bytes) >= 4 && r.vocabulary.rarity(t.Bytes) < common {
		r.remember(t.Bytes, kindToken)
	} else if f.role == roleBirth {
		r.birthValue(rec)
	}
	if len(t.Words) > 1 {
		r.phrase()
		r.surname(rec)
		return
	}
	r.unspacedName()
	switch w := &t.Words[0]; {
	case w.Shape == fold.Digit:
		r.integerValue(rec)
		r.birthDates()
	case w.Shape&fold.Digit != 0 || w.Len() >= longWord:
		r.words()
		r.identifier()
	default:
		r.wordValue(rec)
	}
}

func (r *reader) integerValue(rec *record) {
	digits := r.text.Bytes
	switch {
	case r.in.role == roleTime:
		return
	case r.in.role == roleID && len(digits) >= 5 && !trivial(digits) && significant(digits) > 1:
		r.remember(digits, kindNumber)
		r.national(digits, false)
	case distinctive(digits):
		r.grouped(0, 0, bytes.IndexByte(r.text.Source, '+') >= 0)
	}
	// In a large flow a short number means nothing, except beside its record's name.
	const longestFact = 8
	if rec != nil && rec.numFacts-rec.numDates < mostNumbers && len(digits) >= 4 && (len(digits) <= longestFact || !distinctive(digits) && len(digits) <= maxPrint) && !isYear(digits) {
		rec.facts[rec.numFacts] = part{r.hasher.fingerprint(digits), r.in}
		rec.numFacts++
	}
}

// identifier fingerprints a short code of letters and digits, if its field's name says
// that it is an id.
func (r *reader) identifier() {
	if b := r.text.Bytes; r.in.role == roleID && len(b) >= 5 && countDigits(b) >= 2 && countDigits(b) < len(b) {
		r.remember(b, kindToken)
	}
}

func (r *reader) wordValue(rec *record) {
	f, word := r.in, r.text.Bytes
	if f.role == roleVariety || f.role == roleTime {
		return
	}
	rarity := r.vocabulary.rarity(word)
	titled := r.text.Words[0].Shape&fold.Initial != 0 || word[0] >= 0x80
	if rec != nil && rarity != filler && (f.role == roleName && (titled || rarity < common) || !f.plain && titled && rarity < common) {
		r.namePart(rec)
	}
	switch {
	case rarity != rare:
	case f.role == roleName && len(word) >= 4 && (titled || f.personal || personal.ListingOf(word) == personal.GivenName):
		r.choice(kindLoneName)
	case f.plain && len(word) >= 7:
		r.choice(kindWord)
	}
}

// choice fingerprints the whole value, and keeps the counts that field.categorical
// reads.
func (r *reader) choice(k kind) {
	if isNew := r.remember(r.text.Bytes, k); r.inPhrase {
		if r.in.phrases++; !isNew {
			r.in.repeats++
		}
	}
}

// namePart notes one word of a name, and fingerprints it joined to the one before.
func (r *reader) namePart(rec *record) {
	word := r.text.Bytes
	if rec.numNames == len(rec.names) || len(word) > len(rec.latest) {
		return
	}
	if rec.numNames > 0 {
		r.scratch = append(append(r.scratch[:0], rec.latest[:rec.names[rec.numNames-1].size()]...), word...)
		r.remember(r.scratch, kindName)
	}
	copy(rec.latest[:], word)
	rec.names[rec.numNames] = part{r.hasher.fingerprint(word), r.in}
	rec.numNames++
}

// surname notes the surname in a full name, for finish to pair with the record's numbers.
func (r *reader) surname(rec *record) {
	t := &r.text
	if rec == nil || r.in.role != roleName || len(t.Words) > 4 || rec.surname.hash != 0 {
		return
	}
	last := len(t.Words) - 1
	if t.Separator(1) == ',' || bytes.HasPrefix(t.Gap(1), []byte(",")) { // "Roe, Jane"
		last = 0
	}
	if w := &t.Words[last]; w.Shape&(fold.Initial|fold.Digit) == fold.Initial && w.Len() >= 3 && w.Len() <= maxPrint && r.rarities[last] != filler {
		rec.surname = part{r.hasher.fingerprint(t.Word(last)), r.in}
	}
}

// finish fingerprints the pairs of rec's weak values, and empties it.
func (r *reader) finish(rec *record) {
	names := rec.names[:rec.numNames]
	for i, name := range names {
		for _, other := range names[:i] {
			r.pair(other, name, kindNamePart, kindNamePair)
		}
		for _, fact := range rec.facts[:rec.numFacts] {
			r.pair(name, fact, kindFactPart, kindFactPair)
		}
	}
	for _, fact := range rec.facts[:rec.numFacts] {
		if rec.surname.hash != 0 {
			r.pair(rec.surname, fact, kindFactPart, kindFactPair)
		}
	}
	rec.numNames, rec.numFacts, rec.numDates, rec.surname = 0, 0, 0, part{}
}

func (r *reader) pair(name, other part, otherKind, pairKind kind) {
	r.in = other.in
	if name.hash != other.hash && r.add(fingerprint{hash: r.hasher.pair(name.hash, other.hash)}, pairKind) {
		r.add(other.fingerprint, otherKind)
		r.in = name.in
		r.add(name.fingerprint, kindNamePart)
	}
}

// phrase reads a value of several words.
func (r *reader) phrase() {
	const longestPhrase = 12
	t, f := &r.text, r.in
	r.words()
	if f.role == roleTime || f.role == roleBirth || len(t.Words) > longestPhrase || len(t.Bytes) < anchorSize {
		r.identifier()
		return
	}
	if bytes.IndexByte(t.Source, ' ') < 0 && t.Bytes[0] < 0x80 {
		r.identifier()
		if f.role != roleName || t.Words[0].Shape&fold.Initial == 0 || t.Separator(1) == '.' {
			return
		}
	}
	var counts [filler + 1]int
	numbers := 0
	for i := range t.Words {
		w := &t.Words[i]
		if w.Shape&fold.Digit != 0 {
			numbers++
		} else if w.Len() > 2 {
			counts[r.rarities[i]]++
		}
	}
	unusual := counts[rare] + counts[given]
	content := unusual + counts[common]
	switch {
	case f.role == roleName && unusual > 0:
		r.remember(t.Bytes, kindName)
		if len(t.Words) == 2 { // "Roe, Jane"
			r.scratch = append(append(r.scratch[:0], t.Word(1)...), t.Word(0)...)
			r.remember(r.scratch, kindName)
		}
	case f.role == roleVariety && content < 4:
		r.identifier()
	case unusual > 0 && content+numbers >= 2, content >= 4, f.role == roleNote && content+numbers >= 2:
		r.choice(kindValue)
	default:
		r.identifier()
	}
}
