package personal

import (
	"bytes"

	"crosswire/internal/detect/fold"
)

const oldest = 120

func (s *scanner) isYear(i int) bool {
	return s.size(i) == 4 && s.value(i) >= 1900 && s.value(i) < 2100
}

// isDay accepts 3, 03, 3rd and the 03T10 of a timestamp.
func (s *scanner) isDay(i int) bool {
	if s.shape(i)&fold.Digit == 0 {
		return false
	}
	word := s.Word(i)
	rest := bytes.TrimLeft(word, "0123456789")
	if n := len(word) - len(rest); n == 0 || n > 2 || n == 2 && string(word[:2]) > "31" {
		return false
	}
	return len(rest) == 0 || rest[0] == 't' || string(rest) == "st" || string(rest) == "nd" || string(rest) == "rd"
}

// isDate reports whether a date in figures, with its century, starts at word i.
func (s *scanner) isDate(i int) bool {
	return s.isDay(i+1) && s.joined(i+1, "-/. ") && s.joined(i+2, "-/. ") &&
		(s.isYear(i) && s.isDay(i+2) || s.isDay(i) && s.isYear(i+2))
}

// birthDate finds a date that follows a word such as "born".
func (s *scanner) birthDate(i int) bool {
	if !s.after(i, 6, birthCue) {
		return false
	}
	first, last := i, i
	switch {
	case s.isDate(i), s.isDay(i) && s.isDay(i+1) && s.digits(i+2) == 2 && s.joined(i+1, "-/.") && s.joined(i+2, "-/."):
		return s.take(BirthDate, i, i+2)
	case s.isYear(i) && s.Touches(i+1) && s.isDay(i+2) && s.Touches(i+3) && s.isDay(i+4): // 1984年3月7日
		return s.take(BirthDate, i, i+4)
	case s.digits(i) == 8 && s.has(i-1, birthCue):
		return s.take(BirthDate, i, i)
	case !s.isDay(i):
		return false
	case s.has(i+1, month):
		last++
	case s.is(i+1, "of") && s.has(i+2, month):
		last += 2
	case s.has(i-1, month):
		first--
	default:
		return false
	}
	if s.isYear(last+1) || s.digits(last+1) == 2 && s.Separator(last+1) == '-' {
		last++
	}
	return s.take(BirthDate, first, last)
}

func (s *scanner) age(i int) bool {
	if s.shape(i) != fold.Digit {
		number, ok := bytes.CutSuffix(s.Word(i), []byte("yo"))
		return ok && len(number) <= 2 && allDigits(number) && s.take(Age, i, i)
	}
	if s.size(i) > 3 || s.value(i) > oldest || oneOf(s.Separator(i+1), ".,:/") && s.digits(i+1) > 0 || s.byteAt(s.end(i)) == '%' {
		return false
	}
	years := s.is(i+1, "year", "years", "yr", "yrs")
	ends := s.Separator(i+1) != ' ' || s.has(i+1, grammar) && !s.is(i+1, "of") || s.is(i+1, "last", "next") || years
	switch {
	case years && (s.is(i+2, "old") || s.is(i+2, "of") && s.is(i+3, "age")):
	case s.is(i+1, "yo"), s.is(i+1, "y") && s.is(i+2, "o"):
	case s.is(i-1, "age", "aged") && s.joined(i, " :") && !oneOf(s.Separator(i-1), "_-"), s.has(i-1, agingCue) && ends && s.Separator(i) == ' ':
	case s.is(i-2, "age") && s.is(i-1, "of", "is", "was"):
	case ends && !years && s.value(i) > 1 && s.Separator(i) == ' ' && s.is(i-2, "i", "he", "she") && s.is(i-1, "m", "am", "s", "is", "was"):
	default:
		return false
	}
	return s.take(Age, i, i)
}
