package address

import (
	"regexp"

	"crosswire/internal/detect/byteset"
)

const (
	minPhone = 8
	maxPhone = 15 // ITU-T E.164
)

var (
	phoneGap = byteset.Of(" -.()/\xc2\xa0")
	// signedValue matches what only looks like a phone number: a date on an added line
	// of a diff, or a decimal with a plus sign.
	signedValue = regexp.MustCompile(`^\+(\d{4}[-/.]\d\d[-/.]\d\d\b|\d{4,}\.\d+$|\d\.\d+$)`)
)

// phone reads the international number that follows the + at plus.
func (s *scanner) phone(plus int) Address {
	first := s.byteAt(plus + 1)
	if !digit[first] || first == '0' || alnum[s.byteAt(plus-1)] {
		return Address{}
	}
	least, most := minPhone, maxPhone
	if first == '1' || first == '7' { // numbers with these country codes always have 11 digits
		least, most = 11, 11
	}
	number, end := make([]byte, 0, maxPhone), plus
	for i := plus + 1; i-end <= 3; i = phoneGap.End(s.text, end) {
		group := s.text[i:digit.End(s.text, i)]
		if len(group) == 0 || len(number)+len(group) > most || s.isOtherValue(i+len(group)) {
			break
		}
		if len(number) >= least && i-end > 1 { // the next sentence, or a note in brackets
			break
		}
		if end = i + len(group); string(group) != "0" || s.text[i-1] != '(' { // (0) is dialled only at home
			number = append(number, group...)
		}
	}
	if lead := digit.End(s.text, plus+1); len(number) < least || lead < end && (lead > plus+4 || s.text[lead] == '.') && signedValue.Match(s.text[plus:end]) {
		return Address{}
	}
	return Address{Phone, string(number), plus, end}
}

// isOtherValue reports whether the digits that end at end belong to a word or a
// time, as in 9am and 10:30. An x starts an extension.
func (s *scanner) isOtherValue(end int) bool {
	next := s.byteAt(end)
	return letter[next] && next != 'x' || next == ':' && digit[s.byteAt(end+1)]
}
