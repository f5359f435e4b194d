package personal

import (
	"bytes"

	"crosswire/internal/detect/fold"
)

// streetEndings end the one-word street names of Germanic and Nordic languages, folded.
var streetEndings = bytes.Fields([]byte("strasse str gasse weg platz allee damm ufer straat laan plein gracht kade dijk singel dreef " +
	"vej gade vaenget straede veien vegen vei gata gatan vagen grand stigen backen torget katu tie kuja polku braut vegur straeti"))

// address finds a street address around the house number at word i.
func (s *scanner) address(i int) {
	if !s.isHouseNumber(i) {
		return
	}
	first, last, ok := s.postalBox(i)
	if !ok {
		first, last, ok = s.streetAfter(i)
	}
	if !ok {
		first, last, ok = s.streetBefore(i)
	}
	if !ok {
		return
	}
	for n := 0; n < 2 && s.isHouseNumber(first-1) && s.Separator(first) == ' '; n++ {
		first--
	}
	if s.has(first-2, unit) && s.free(first-2) && s.isHouseNumber(first-1) && s.joined(first, ", ") {
		first -= 2
	} else if s.has(first-1, unit) && s.free(first-1) && s.isHouseNumber(first) {
		first--
	}
	s.take(Address, first, s.locality(last))
}

// isHouseNumber accepts 221 and 221B.
func (s *scanner) isHouseNumber(i int) bool {
	if s.shape(i)&fold.Digit == 0 || s.taken[i] || s.size(i) > 6 {
		return false
	}
	word := s.Word(i)
	if !isDigit(word[0]) || !allDigits(word[:len(word)-1]) || oneOf(s.byteAt(s.start(i)-1), "$:") || s.byteAt(s.end(i)) == '%' {
		return false
	}
	inNumber := func(n int) bool { return oneOf(s.Separator(n), ".:,") && s.shape(n)&s.shape(n-1)&fold.Digit != 0 }
	return !inNumber(i) && !inNumber(i+1)
}

func (s *scanner) postalBox(i int) (first, last int, ok bool) {
	first = i - 1
	switch {
	case s.has(i-2, military) && s.is(i-1, "aa", "ae", "ap"):
		first = i - 2
		for n := first - 2; n >= first-3; n-- {
			if s.has(n, ship) {
				first = n
			}
		}
		return first, i, true
	case !s.has(first, postbox) || !s.joined(i, " #."):
		return 0, 0, false
	case s.is(i-2, "po"):
		return i - 2, i, true
	case s.is(i-3, "p") && s.is(i-2, "o"), s.is(i-3, "post") && s.is(i-2, "office"), s.has(i-3, unit) && s.digits(i-2) > 0:
		return i - 3, i, true
	}
	return first, i, !s.is(first, "box", "bp")
}

// isProper reports whether word i could be part of a place's name.
func (s *scanner) isProper(i int) bool {
	if !s.free(i) || s.shape(i)&fold.Digit != 0 {
		return false
	}
	if s.capital(i) {
		return !s.has(i, grammar) || s.has(i, particle|lane) || s.size(i) <= 2 && s.shape(i)&fold.Lower == 0 && !s.is(i, "i")
	}
	return s.has(i, particle) || !s.has(i, english|grammar|thing) && s.size(i) > 2
}

// isForeign reports whether word i has more than three letters and is no known English
// word.
func (s *scanner) isForeign(i int) bool {
	return s.size(i) > 3 && s.shape(i)&fold.Digit == 0 && !s.has(i, english|grammar|thing|month)
}

func (s *scanner) isCompoundStreet(i int) bool {
	if !s.isForeign(i) || s.has(i, given) {
		return false
	}
	for _, ending := range streetEndings {
		if s.size(i) > len(ending)+2 && bytes.HasSuffix(s.Word(i), ending) {
			return true
		}
	}
	return false
}

func (s *scanner) isOrdinal(i int) bool {
	return s.size(i) > 2 && s.size(i) < 6 && isDigit(s.Word(i)[0]) && s.shape(i) != fold.Digit && oneOf(s.Word(i)[s.size(i)-1], "hdt")
}

// inName reports whether word i follows the one before as the words of a street's name do.
func (s *scanner) inName(i int) bool {
	return s.joined(i, " -'") && len(s.gap(i)) <= 3 || s.size(i-1) <= 4 && s.joined(i, ". ") && (s.size(i-1) <= 2 || s.has(i-1, street|lane))
}

func (s *scanner) unitAt(i int) bool {
	return s.has(i, unit) && (s.joined(i, " ,.") || s.startsLine(i)) && s.joined(i+1, " .#") && (s.shape(i+1)&fold.Digit != 0 || s.size(i+1) == 1 && s.capital(i+1))
}

// streetAfter reads "12 Elm Street", "12 rue de la Paix" and "12 Kungsgatan".
func (s *scanner) streetAfter(i int) (first, last int, ok bool) {
	if !s.joined(i+1, " ,") || s.has(i+1, month) && !s.has(i+2, street) {
		return 0, 0, false
	}
	spaced, cued, proper := s.Separator(i+1) == ' ', s.after(i, 5, homeCue), true
	for n := i + 1; n <= i+6 && s.free(n) && (n == i+1 || s.inName(n)); n++ {
		switch {
		case s.unitAt(n):
			if n > i+1 && spaced && (proper || last > 0) {
				return i, n - 1, true
			}
			return i, last, last > 0
		case n > i+1 && spaced && s.has(n, street) && (proper || cued || s.is(n, "street", "avenue", "road", "boulevard", "ave", "blvd", "rd")),
			n > i+1 && spaced && s.has(n, landmark) && proper && s.capital(n) && !s.isYear(i),
			spaced && s.isCompoundStreet(n),
			n > i+1 && s.has(i+1, lane) && s.isProper(n) && !s.has(n, particle) && (s.capital(i+1) || !s.is(i+1, "via", "route")),
			n > i+1 && spaced && cued && proper && s.capital(n) && !s.isYear(i):
			last = n
		case s.isProper(n), s.isOrdinal(n), n == i+1 && s.has(n, lane):
		case s.has(n, grammar) || s.shape(n)&fold.Digit != 0 || last > 0 || n > i+2:
			return i, last, last > 0
		default:
			proper = false
		}
	}
	return i, last, last > 0
}

// streetBefore reads "Hauptstraße 5", "Via Roma 5" and "Váci utca 5".
func (s *scanner) streetBefore(i int) (first, last int, ok bool) {
	if !s.joined(i, " ,.") || !s.free(i-1) || s.has(i-1, month|unit) {
		return 0, 0, false
	}
	spaced, foreign := s.Separator(i) == ' ' || s.inName(i), false
	first = i
	for n := i - 1; n >= i-6 && s.free(n) && (n == i-1 || s.inName(n+1)); n-- {
		if s.has(n, lane) && n < i-1 && (s.capital(n) || !s.is(n, "via", "route")) && s.isProper(n+1) {
			return n, i, true
		}
		if !s.isProper(n) && (n < i-1 || !s.has(n, street)) {
			break
		}
		first, foreign = n, foreign || s.isForeign(n)
	}
	switch {
	case first == i || !spaced:
		return 0, 0, false
	case s.isCompoundStreet(i - 1):
		if !s.isHouseNumber(first-1) && s.has(first, english) {
			first = i - 1
		}
		return first, i, true
	case s.has(i-1, street) && first < i-1 && (foreign || !s.has(i-1, english)), s.unitAt(i + 1):
		return first, i, true
	case !foreign || s.isYear(i) && !s.isHouseNumber(first-1):
		return 0, 0, false
	}
	numbered := s.isHouseNumber(first-1) && s.Separator(first) == ' ' && s.size(first-1) > 1 && s.capital(first)
	postcode := s.joined(i+1, ", \n") && s.digits(i+1) >= 4 && s.digits(i+1) <= 5 && s.capital(i+2) && s.Separator(i+2) == ' '
	cued := s.after(first, 4, homeCue) || s.has(i+1, street) && s.Separator(i+1) == ' ' ||
		s.capital(first) && s.is(first-1, "at") && (s.Separator(i+1) != ' ' || s.has(i+1, grammar))
	return first, i, numbered || postcode || cued
}

// startsLine reports whether word i is the first of its line, after any indent or
// mark of quotation, and the line before ended no sentence.
func (s *scanner) startsLine(i int) bool {
	gap := s.gap(i)
	n := bytes.IndexByte(gap, '\n')
	return n >= 0 && len(gap) <= 12 && len(bytes.Trim(gap[:n], " ,)\r")) == 0
}

// namedStreet finds a street that has no number, as in "on Baker Street". Word i is its last.
func (s *scanner) namedStreet(i int) {
	first := i
	for first > i-3 && s.Separator(first) == ' ' && s.capital(first-1) && s.isProper(first-1) {
		first--
	}
	if first < i && s.capital(i) && (s.is(first-1, "on", "at", "off", "along") || s.after(first, 4, homeCue)) && (s.Separator(i+1) != ' ' || !s.capital(i+1)) {
		s.take(Address, first, s.locality(i))
	}
}

// locality returns the last word of the flat, town, region and postcode that follow word last.
func (s *scanner) locality(last int) int {
	if s.isHouseNumber(last+1) && s.Separator(last+1) == ' ' && s.shape(last)&fold.Digit == 0 {
		last++
	}
	postcode := false
	for n, limit := last+1, last+14; n < limit && s.free(n); n++ {
		if s.unitAt(n) {
			n++
			last = n
			continue
		}
		abbreviated := s.size(n-1) <= 4 && s.has(n-1, street) && s.joined(n, "., ") && s.gap(n)[len(s.gap(n))-1] == ' ' && (len(s.gap(n)) > 2 || s.size(n) <= 2)
		newLine := s.startsLine(n)
		if !s.joined(n, " ,-()'") && !newLine && !abbreviated || s.byteAt(s.end(n)) == ':' {
			break
		}
		switch {
		case s.shape(n)&fold.Digit != 0:
			if s.size(n) > 7 || s.size(n) < 2 || s.shape(n)&fold.Lower != 0 || postcode && (newLine || len(s.gap(n)) > 1) {
				return last
			}
			last, postcode = n, true
		case !s.isProper(n) && !s.has(n, place), postcode && newLine && !s.has(n, place):
			return last
		case newLine && s.has(n, english) && s.Separator(n+1) == ' ' && !s.capital(n+1) && s.digits(n+1) == 0:
			return last // the next sentence
		case s.capital(n) || !s.has(n, particle):
			last = n
		}
	}
	if s.byteAt(s.end(last)) == ')' && s.byteAt(s.start(last)-1) == '(' {
		last--
	}
	return last
}
