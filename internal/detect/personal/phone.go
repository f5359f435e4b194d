package personal

import (
	"bytes"

	"crosswire/internal/detect/fold"
)

const minPhone, maxPhone = 7, 15 // ITU-T E.164 sets the second

// phone finds a number by its country code, its grouping or the words before it.
func (s *scanner) phone(i int) bool {
	last, count := s.phoneGroups(i)
	if count < minPhone || s.continues(last) || s.isDate(i) {
		return false
	}
	start, end := s.start(i), s.end(last)
	bracket := s.byteAt(start-1) == '(' && s.byteAt(s.end(i)) == ')' && last > i
	if bracket {
		start--
	}
	plus := s.byteAt(start-1) == '+' && !isDigit(s.byteAt(start-2))
	if plus {
		if start--; s.byteAt(start-1) == '(' && s.byteAt(s.end(i)) == ')' {
			start--
		}
	}
	decimal := last == i+1 && s.Separator(last) == '.'
	switch {
	case decimal || oneOf(s.byteAt(start-1), "$€_/") || s.byteAt(end) == '%':
		return false
	case plus && count >= 8, bracket && count >= 8 && s.size(i) <= 5:
	case s.after(i, 6, phoneCue) && (last > i || count >= 8 && count <= 12) && !s.isOtherNumber(i):
	case s.has(last+1, phoneCue) && s.joined(last+1, " -(") && count >= 8 && last > i:
	case s.byteAt(start-1) == '-' || s.byteAt(start-1) == '#' || s.isOtherNumber(i) || !s.isGroupedLikePhone(i, last, count):
		return false
	}
	if s.is(last+1, "x", "ext", "extension") && s.joined(last+1, " ,") && s.digits(last+2) > 0 {
		end = s.end(last + 2)
	} else if s.Separator(last+1) == ' ' && s.Word(last + 1)[0] == 'x' && s.shape(last+1)&fold.Digit != 0 {
		end = s.end(last + 1)
	}
	return s.takeBytes(Phone, i, start, end)
}

// phoneGroups returns the last of the groups of digits that start at word i, and how many digits they hold.
func (s *scanner) phoneGroups(i int) (last, count int) {
	for n := i; s.free(n) && (n == i || s.joined(n, " -.()/") && len(s.gap(n)) <= 3); n++ {
		size := s.digits(n)
		if size == 0 && s.shape(n)&fold.Digit != 0 { // 0199x12
			number, extension, _ := bytes.Cut(s.Word(n), []byte("x"))
			if len(number) > 2 && len(extension) > 0 && allDigits(number) && allDigits(extension) && count+len(number) <= maxPhone {
				return n, count + len(number)
			}
		}
		if size == 0 || count+size > maxPhone || s.Separator(n+1) == ':' && s.digits(n+1) == 2 {
			break
		}
		// A stop and a space end a sentence, and a space after dashes ends the number.
		if n > i && count >= minPhone && (len(s.gap(n)) > 1 || s.Separator(n) == ' ' && oneOf(s.Separator(n-1), "-.") && count >= 10) {
			break
		}
		last, count = n, count+size
	}
	return last, count
}

func allDigits(word []byte) bool {
	for _, c := range word {
		if !isDigit(c) {
			return false
		}
	}
	return true
}

// isOtherNumber reports whether the words before the number at word i say that it is
// no phone number, as "order" or "invoice number" do.
func (s *scanner) isOtherNumber(i int) bool {
	if s.is(i-1, "is", "was") {
		i--
	}
	if s.is(i-1, "number", "no") {
		i--
	}
	return s.is(i-1, "id", "order", "invoice", "ticket", "account", "license", "licence", "passport", "isbn", "serial",
		"tracking", "reference", "ref", "version", "total", "count", "timestamp", "zip", "case", "sku", "usd", "eur")
}

// isGroupedLikePhone reports whether words i to last, which hold count digits, are
// grouped as phone numbers are and few other numbers.
func (s *scanner) isGroupedLikePhone(i, last, count int) bool {
	if last == i || s.digits(i-1) > 0 && s.Separator(i) == ' ' || s.digits(last+1) > 0 && s.Separator(last+1) == ' ' {
		return false
	}
	groups, thousands := last-i+1, s.size(i) <= 3
	for n := i + 1; n <= last; n++ {
		if s.size(n) < 2 || s.Separator(n) == '/' && n > i+1 {
			return false
		}
		thousands = thousands && s.size(n) == 3
	}
	switch {
	case groups >= 3 && s.size(last-2) == 3 && s.size(last-1) == 3 && s.size(last) >= 4 && (groups == 3 || s.value(i) == 1):
		return true
	case s.Word(i)[0] == '0':
		return count >= 9 && count <= 14 && s.value(i) != 0 && (groups > 2 || !s.capital(last+1) || s.Separator(last+1) != ' ')
	case thousands:
		return count == 9 && s.Separator(last) == '-' || count >= 8 && count <= 9 && s.is(i-1, "at", "on", "number")
	}
	return count >= 8 && count <= 11 && (groups >= 3 && s.size(i) <= 3 && s.Separator(last) != '/' || s.is(i-1, "at", "on", "number") && !s.capital(last+1) && !s.isYear(i))
}
