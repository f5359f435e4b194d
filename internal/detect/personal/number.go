package personal

import (
	"bytes"

	"crosswire/internal/detect/address"
	"crosswire/internal/detect/fold"
)

// code tries each type of value that can start at word i, which has a digit, and
// reports whether one was found.
func (s *scanner) code(i int) bool {
	if s.network(i) {
		return true
	}
	if s.shape(i) != fold.Digit {
		return s.iban(i) || s.vin(i) || s.birthDate(i) || s.age(i) || s.phone(i)
	}
	// The rest of a decimal, a date or an identifier is not a value of its own.
	if c := s.Separator(i); oneOf(c, ".-/") && s.shape(i-1)&fold.Digit != 0 && !s.taken[i-1] {
		return false
	}
	return s.card(i) || s.taxNumber(i) || s.birthDate(i) || s.coordinates(i) || s.phone(i) || s.age(i)
}

func (s *scanner) iban(i int) bool {
	word := s.Word(i)
	if len(word) < 4 || !isLetter(word[0]) || !isLetter(word[1]) || !isDigit(word[2]) || !isDigit(word[3]) {
		return false
	}
	for last := i; len(s.Join(i, last)) <= 34; last++ {
		if address.IsIBAN(s.Join(i, last)) {
			return s.take(IBAN, i, last)
		}
		if !oneOf(s.Separator(last+1), " -") {
			break
		}
	}
	return false
}

// vin follows 49 CFR 565.15. Outside North America the check digit is optional,
// so the word VIN will do in its place.
func (s *scanner) vin(i int) bool {
	const values, weights = "12345678-12345-7-923456789", "\x08\x07\x06\x05\x04\x03\x02\x0a\x00\x09\x08\x07\x06\x05\x04\x03\x02"
	if s.size(i) != len(weights) {
		return false
	}
	word, sum := s.Word(i), 0
	for n, c := range word {
		if isLetter(c) {
			c = values[c-'a']
		}
		if !isDigit(c) {
			return false
		}
		sum += int(c-'0') * int(weights[n])
	}
	checked := word[8] == "0123456789x"[sum%11] && s.shape(i)&fold.Lower == 0 && isDigit(word[16])
	return (checked || s.after(i, 5, vinCue)) && s.take(VIN, i, i)
}

func (s *scanner) card(i int) bool {
	if s.size(i) < 4 || s.byteAt(s.start(i)-1) == '+' {
		return false
	}
	last, separator := i, s.Separator(i+1)
	for s.size(i) == 4 && oneOf(separator, " -.") && s.Separator(last+1) == separator && s.digits(last+1) > 0 && last < i+4 {
		last++
	}
	// An expiry date or a security code may follow, so shorter readings count too.
	for ; last >= i; last-- {
		number := s.Join(i, last)
		if len(number) < 12 || len(number) > 19 || last > i && s.size(i+1) < 4 || s.continues(last) && (last == i || separator != ' ') {
			continue
		}
		named := s.after(i, 8, cardCue) || s.has(last+1, cardCue)
		if luhn(number) && (named || isIssuedPrefix(number)) || len(number) >= 15 && len(number) <= 16 && s.after(i, 3, cardCue) {
			return s.take(Card, i, last)
		}
	}
	return false
}

// continues reports whether word i is followed by more of the same number or identifier.
func (s *scanner) continues(i int) bool {
	return oneOf(s.Separator(i+1), ".-") && s.shape(i+1)&fold.Digit != 0
}

func luhn(number []byte) bool {
	sum := 0
	for n, c := range number {
		d := int(c - '0')
		if (len(number)-n)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// isIssuedPrefix reports whether a card network uses this prefix at this length. One
// number in ten passes the Luhn check, timestamps included.
func isIssuedPrefix(number []byte) bool {
	prefix, n := string(number[:4]), len(number)
	switch number[0] {
	case '1':
		return n == 15 && prefix == "1800"
	case '2':
		return n == 16 && prefix >= "2200" && prefix <= "2720" || n == 15 && prefix == "2131"
	case '3':
		return n >= 14 && n <= 16 || n == 19 && number[1] == '5'
	case '4':
		return n == 13 || n == 16 || n == 19
	case '5', '6':
		return n == 16 || n == 19 || n == 12 && (number[0] == '6' || number[1] == '0' || number[1] >= '6')
	}
	return false
}

// grouped reports whether numbers of exactly these lengths start at word i.
func (s *scanner) grouped(i int, sizes ...int) bool {
	for n, size := range sizes {
		if s.digits(i+n) != size || n > 0 && (s.Separator(i+n) != s.Separator(i+1) || !oneOf(s.Separator(i+n), " -.")) {
			return false
		}
	}
	return !s.continues(i + len(sizes) - 1)
}

func (s *scanner) taxNumber(i int) bool {
	dashed := s.Separator(i+1) == '-'
	switch {
	case s.grouped(i, 3, 2, 4):
		possible := s.value(i) != 0 && s.value(i) != 666 && s.value(i+1) != 0 && s.value(i+2) != 0
		return (dashed && possible && !s.after(i, 2, phoneCue) || s.after(i, 6, ssnCue)) && s.take(SSN, i, i+2)
	case s.grouped(i, 2, 7):
		return (dashed && !s.after(i, 4, phoneCue) && s.Separator(i) != '-' || s.after(i, 6, einCue)) && s.take(EIN, i, i+1)
	case s.grouped(i, 9):
		return s.after(i, 5, ssnCue) && s.take(SSN, i, i) || s.after(i, 5, einCue) && s.take(EIN, i, i)
	}
	return false
}

// coordinates finds a latitude and a longitude, in decimals or in degrees and minutes.
func (s *scanner) coordinates(i int) bool {
	if s.size(i) > 2 || s.value(i) > 90 {
		return false
	}
	if last := s.bearing(i, "n", "s"); last > 0 {
		if last = s.bearing(last+1, "e", "w"); last > 0 {
			return s.take(Coordinates, i, last)
		}
	}
	if s.Separator(i+1) != '.' || s.Separator(i+3) != '.' || !s.joined(i+2, ", -+") || s.value(i+2) < 0 || s.value(i+2) > 180 {
		return false
	}
	decimals := min(s.digits(i+1), s.digits(i+3))
	// A longer list of decimals is a series of measurements.
	alone := s.digits(i-1) == 0 && s.digits(i+4) == 0 && s.value(i)+s.value(i+2) > 2 && s.gap(i + 2)[0] == ','
	if (decimals < 4 || !alone) && (decimals < 2 || !s.after(i, 5, coordinatesCue)) {
		return false
	}
	start := s.start(i)
	if s.byteAt(start-1) == '-' {
		start--
	}
	return s.takeBytes(Coordinates, i, start, s.end(i+3))
}

// bearing returns the compass point that ends an angle which starts at word i, or 0.
func (s *scanner) bearing(i int, points ...string) int {
	degrees := false
	for n := i; n < i+4 && s.digits(n) > 0; n++ {
		degrees = degrees || bytes.HasPrefix(s.gap(n+1), []byte("°")) || s.Separator(n) == '.' && s.size(n) > 2
		if degrees && s.is(n+1, points...) {
			return n + 1
		}
	}
	return 0
}
