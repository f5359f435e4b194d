package track

import (
	"bytes"
	"sort"
	"strings"

	"crosswire/internal/detect/fold"
)

// A date of birth has too many spellings to remember each. It is remembered in one form,
// and the dates of a message are put into that form if the flow holds any.

// A date is a reading of some words as a day of the calendar.
type date struct {
	year, month, day int
	first, last      int // the words
}

// canonical returns the form in which d is fingerprinted.
func (d date) canonical() [12]byte {
	b := [12]byte{'b', 'o', 'r', 'n'}
	for i, n := len(b)-1, d.year*10000+d.month*100+d.day; i >= 4; i, n = i-1, n/10 {
		b[i] = '0' + byte(n%10)
	}
	return b
}

// numbered maps each word of the nth list to n, counting from 1.
func numbered(lists ...string) map[string]int {
	table := map[string]int{}
	for n, list := range lists {
		for word := range strings.FieldsSeq(list) {
			table[word] = n + 1
		}
	}
	return table
}

// months has English, German, French, Spanish, Italian, Portuguese and Dutch, folded.
var months = numbered(
	"january jan januar janvier janv enero ene gennaio janeiro januari",
	"february feb februar fevrier fevr febrero febbraio fevereiro februari",
	"march mar marz maerz mars marzo marco maart",
	"april apr avril avr abril abr aprile",
	"may mai mayo maggio maio mei",
	"june jun juni juin junio giugno junho",
	"july jul juli juillet juil julio luglio julho",
	"august aug aout agosto augustus",
	"september sep sept septembre septiembre settembre setembro",
	"october oct oktober okt octobre octubre ottobre outubro",
	"november nov novembre noviembre novembro",
	"december dec dezember dez decembre diciembre dic dicembre dezembro", //nolint:misspell // in French
)

var ordinals = numbered(strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth " +
	"thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth twentyfirst twentysecond twentythird " +
	"twentyfourth twentyfifth twentysixth twentyseventh twentyeighth twentyninth thirtieth thirtyfirst")...)

// leadingDigits splits a word after the digits that it starts with.
func leadingDigits(word []byte) (digits, rest []byte) {
	n := 0
	for n < len(word) && isDigit(word[n]) {
		n++
	}
	return word[:n], word[n:]
}

// smallNumber reads 7, 07, 7th, 1er and the 07T10 of a timestamp, or returns 0.
func smallNumber(word []byte) int {
	digits, rest := leadingDigits(word)
	if len(digits) > 2 {
		return 0
	}
	switch string(rest) {
	case "", "st", "nd", "rd", "th", "er":
	default:
		if rest[0] != 't' || countDigits(rest) < 2 {
			return 0
		}
	}
	return int(atoi(digits))
}

// fullYear reads a year of four digits or two, or returns 0.
func fullYear(digits []byte) int {
	const pivot = 30
	switch {
	case isYear(digits):
		return int(atoi(digits))
	case len(digits) != 2 || countDigits(digits) != 2:
		return 0
	case atoi(digits) > pivot:
		return 1900 + int(atoi(digits))
	}
	return 2000 + int(atoi(digits))
}

// A datePart is a day or a month, in words first to last.
type datePart struct {
	number      int
	named       bool // a month's name
	first, last int
}

// partBeside reads the day or month next to word i, in the direction of step. It passes
// over a word such as "of" or 月.
func partBeside(t *fold.Text, i, step int) datePart {
	const longestGap = 3
	for range 2 {
		if i += step; i < 0 || i >= len(t.Words) || len(t.Gap(max(i, i-step))) > longestGap {
			break
		}
		word := t.Word(i)
		switch {
		case isDigit(word[0]):
			return datePart{smallNumber(word), false, i, i}
		case t.Words[i].Shape&fold.Unspaced != 0 && t.Words[i].End-t.Words[i].Start == 3, string(word) == "of", string(word) == "de", string(word) == "the":
		case months[string(word)] > 0:
			return datePart{months[string(word)], true, i, i}
		case i > 0 && ordinals[string(t.Join(i-1, i))] > 0:
			return datePart{ordinals[string(t.Join(i-1, i))], false, i - 1, i}
		default:
			return datePart{ordinals[string(word)], false, i, i}
		}
	}
	return datePart{}
}

// datesAt appends the readings of the date whose year is in word i, which starts with a
// digit. 03/07/1984 has two.
func datesAt(found []date, t *fold.Text, i int) []date {
	add := func(year, month, day, first, last int) {
		if year > 0 && month >= 1 && month <= 12 && day >= 1 && day <= 31 {
			found = append(found, date{year, month, day, first, last})
		}
	}
	digits, rest := leadingDigits(t.Word(i))
	year := fullYear(digits)
	switch {
	case len(digits) == 8:
		add(fullYear(digits[:4]), int(atoi(digits[4:6])), int(atoi(digits[6:])), i, i)
		add(fullYear(digits[4:]), int(atoi(digits[:2])), int(atoi(digits[2:4])), i, i)
		add(fullYear(digits[4:]), int(atoi(digits[2:4])), int(atoi(digits[:2])), i, i)
		return found
	case len(rest) > 3 && len(digits) <= 2: // 07MAR1984
		add(fullYear(rest[3:]), months[string(rest[:3])], int(atoi(digits)), i, i)
		return found
	case year == 0 || len(rest) > 0:
		return found
	}
	if b := partBeside(t, i, -1); b.number > 0 {
		if a := partBeside(t, b.first, -1); a.named || b.named || a.number > 0 && isFigureDate(t, a.first, i, len(digits)) {
			if !b.named {
				add(year, a.number, b.number, a.first, i)
			}
			if !a.named {
				add(year, b.number, a.number, a.first, i)
			}
		}
	}
	if len(found) > 0 && len(digits) == 2 {
		return found
	}
	if month := partBeside(t, i, 1); month.number > 0 && (len(digits) == 4 || !month.named && year < 2000) {
		if day := partBeside(t, month.last, 1); day.number > 0 && !day.named && (month.named || t.Touches(i+1) || isFigureDate(t, i, day.last, len(digits))) {
			add(year, month.number, day.number, i, day.last)
		}
	}
	return found
}

// isFigureDate reports whether three numbers are set out as a date, and not as a list, a
// time, a version or part of a longer number.
func isFigureDate(t *fold.Text, first, last, yearDigits int) bool {
	gap := bytes.TrimSpace(t.Gap(last))
	if last != first+2 || !bytes.Equal(gap, bytes.TrimSpace(t.Gap(last-1))) {
		return false
	}
	sep := t.Separator(last)
	if sep != 0 && sep != ' ' && (t.Separator(first) == sep && t.Words[first-1].Shape == fold.Digit || t.Separator(last+1) == sep && t.Words[last+1].Shape == fold.Digit) {
		return false
	}
	if sep == '/' || sep == '-' {
		return true
	}
	if yearDigits == 2 {
		return sep == '.' && len(t.Join(first, last)) == 6
	}
	return sep == '.' || sep == '_' || len(gap) == 0 || len(gap) == 1 && strings.IndexByte("./-", gap[0]) >= 0
}

// birthDates fingerprints the dates of r.text that its field or a word such as "born"
// gives as dates of birth.
func (r *reader) birthDates() {
	t, all := &r.text, r.in.role == roleBirth || r.known
	var room [4]date
	for i := range t.Words {
		if w := &t.Words[i]; w.Shape&fold.Digit == 0 || !all && (w.Len() != 2 && w.Len() != 8 && !isYear(t.Word(i)) || !followsBirthCue(t, i)) {
			continue
		}
		for _, d := range datesAt(room[:0], t, i) {
			form := d.canonical()
			r.scratch = append(r.scratch[:0], form[:]...)
			r.remember(r.scratch, kindDate)
		}
	}
}

// birthValue fingerprints the value of a field for dates of birth as it is written, which
// finds it reversed or in pieces. It also notes the date, for finish to pair with a name.
func (r *reader) birthValue(rec *record) {
	t := &r.text
	var room [4]date
	found := room[:0]
	for i := 0; i < len(t.Words) && len(found) == 0; i++ {
		if isDigit(t.Word(i)[0]) {
			found = datesAt(found, t, i)
		}
	}
	k := kindToken
	for _, d := range found {
		if k = kindWrittenDate; rec != nil && rec.numDates < mostDates {
			form := d.canonical()
			rec.facts[rec.numFacts] = part{r.hasher.fingerprint(form[:]), r.in}
			rec.numFacts++
			rec.numDates++
		}
	}
	if len(t.Bytes) >= 6 && isDigit(t.Bytes[len(t.Bytes)-1]) {
		r.remember(t.Bytes, k)
	}
}

// followsBirthCue reports whether a cue stands shortly before word i, with no year between.
func followsBirthCue(t *fold.Text, i int) bool {
	const reach = 8
	for n := i - 1; n >= max(i-reach, 0) && !isYear(t.Word(n)); n-- {
		if isBirthCue(t, n) {
			return true
		}
	}
	return false
}

func isBirthCue(t *fold.Text, i int) bool {
	w := &t.Words[i]
	if w.Shape&fold.Unspaced != 0 {
		word := t.Source[w.Start:w.End]
		return bytes.Contains(word, []byte("生年月日")) || bytes.Contains(word, []byte("生日")) || bytes.Contains(word, []byte("出生")) || bytes.Contains(word, []byte("생년월일"))
	}
	switch string(t.Bytes[w.From:w.To]) {
	case "born", "birth", "birthday", "birthdate", "dob", "geboren", "geburtsdatum", "naissance", "nacimiento":
		return true
	}
	return false
}

// dates calls p.found for each date of birth in p.text, however it is spelt, and keeps
// them for pairWithDates.
func (p *prober) dates() {
	const recent = 2015 // later dates are mostly timestamps, which must not excuse a match
	t := p.text
	p.born, p.datesTried = p.born[:0], 0
	if p.reversed || p.sparse || p.ix.summary.Counts[dates][0] == 0 {
		return
	}
	var room [4]date
	for i := range t.Words {
		if w := &t.Words[i]; w.Shape&fold.Digit == 0 || !isDigit(t.Bytes[w.From]) {
			continue
		}
		for _, d := range datesAt(room[:0], t, i) {
			if d.year < recent {
				p.datesTried++
			}
			form := d.canonical()
			e := p.lookup(p.ix.hasher.sum(form[:]))
			if e.strong == 0 {
				continue
			}
			h := hit{e, int(t.Words[d.first].From), int(t.Words[d.last].To)}
			if p.born = append(p.born, h); !e.exempt {
				p.found(e, h)
			}
		}
	}
}

// pairWithDates reports each date near the weak value name that is from its record.
func (p *prober) pairWithDates(name hit) {
	near := sort.Search(len(p.born), func(i int) bool { return p.born[i].to >= name.from-factReach })
	for _, born := range p.born[near:] {
		if born.from > name.to+factReach {
			break
		}
		e := p.lookup(p.ix.hasher.pair(name.hash, born.hash))
		switch {
		case e.strong == 0 || e.exempt || name.exempt && born.exempt:
		case born.from < name.from:
			p.found(e, born, name)
		default:
			p.found(e, name, born)
		}
	}
}
