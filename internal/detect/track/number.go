package track

import (
	"bytes"
	"strings"

	"crosswire/internal/detect/fold"
)

const (
	shortestNumber = 5 // digits in one piece
	shortestGroup  = 7 // digits in several pieces
	mostGroups     = 10
)

// distinctive reports whether an integer is unlikely to be written by chance.
func distinctive(digits []byte) bool {
	return len(digits) >= shortestNumber && significant(digits) >= 4 && !trivial(digits) && !isCompactDate(digits)
}

func significant(digits []byte) int {
	n := len(digits)
	for n > 0 && digits[n-1] == '0' {
		n--
	}
	return n
}

// trivial recognises numbers such as 99999, 123456, 65536 and 65535.
func trivial(digits []byte) bool {
	const counting = "1234567890"
	if string(digits) == counting[:min(len(digits), len(counting))] || bytes.Equal(digits[1:], digits[:len(digits)-1]) {
		return true
	}
	n := atoi(digits)
	return len(digits) < 20 && (n&(n-1) == 0 || n&(n+1) == 0)
}

func atoi(digits []byte) (n uint64) {
	for _, c := range digits {
		n = n*10 + uint64(c-'0')
	}
	return n
}

func isYear(b []byte) bool {
	return len(b) == 4 && (string(b[:2]) == "19" || string(b[:2]) == "20") && isDigit(b[2]) && isDigit(b[3])
}

func within(b []byte, most uint64) bool {
	return len(b) > 0 && len(b) <= 2 && countDigits(b) == len(b) && atoi(b) <= most
}

func isCompactDate(b []byte) bool {
	return len(b) == 8 && isYear(b[:4]) && within(b[4:6], 12) && within(b[6:], 31)
}

// dateWords returns how many words, from word i, spell a date, a time of day or
// a range of years.
func dateWords(t *fold.Text, i int) int {
	sep := t.Separator(i + 1)
	if sep != '-' && sep != '/' && sep != '.' && sep != ':' {
		return 0
	}
	a, b := t.Word(i), t.Word(i+1)
	if sep == ':' {
		if within(a, 24) && within(b[:min(len(b), 2)], 59) {
			return 1 + clockWords(t, i+1)
		}
		return 0
	}
	if t.Separator(i+2) != sep {
		if isYear(a) && isYear(b) {
			return 2
		}
		return 0
	}
	c := t.Word(i + 2)
	if isYear(a) && within(b, 12) && len(c) == 5 && c[2] == 't' && t.Separator(i+3) == ':' {
		return 3 + clockWords(t, i+3)
	}
	continues := t.Separator(i+3) == sep && t.Words[i+3].Shape == fold.Digit
	if !continues && (isYear(a) && within(b, 12) && within(c, 31) || within(a, 31) && within(b, 31) && (isYear(c) || len(c) == 2 && sep == '/')) {
		return 3
	}
	return 0
}

// clockWords counts the minutes at word i and any seconds and fraction after them.
func clockWords(t *fold.Text, i int) int {
	if t.Separator(i+1) != ':' || t.Words[i+1].Len() > 3 {
		return 1
	}
	if t.Separator(i+2) == '.' && isDigit(t.Word(i + 2)[0]) {
		return 3
	}
	return 2
}

// hasExtension reports whether words first to last are digits that end like "4508x769".
func hasExtension(t *fold.Text, first, last int) bool {
	b := t.Join(first, last)
	at := bytes.IndexByte(b, 'x')
	return at >= 4 && countDigits(b) == len(b)-1 && (at >= shortestGroup || first > 0 && t.Words[first-1].Shape == fold.Digit)
}

// group reads the number whose first digits are word first, and returns the word after it.
func (r *reader) group(first int) (next int) {
	t := &r.text
	if last, integer := quantity(t, first); last > first {
		r.quantity(first, integer, last)
		return last + 1
	}
	last := first
	for last-first < mostGroups && continuesGroup(t, last+1) {
		last++
	}
	gap := t.Gap(first)
	international := bytes.HasSuffix(gap, []byte("+")) || bytes.HasSuffix(gap, []byte("+("))
	r.grouped(first, last, international)
	// A space may also part two numbers, so the pieces between spaces count by themselves.
	for start, i := first, first; i <= last && first < last; i++ {
		if i == last || t.Separator(i+1) == ' ' {
			if start > first || i < last {
				r.grouped(start, i, false)
			}
			start = i + 1
		}
	}
	return last + 1
}

func continuesGroup(t *fold.Text, i int) bool {
	if i >= len(t.Words) || t.Words[i-1].Shape != fold.Digit || t.Words[i].Shape != fold.Digit && !hasExtension(t, i, i) {
		return false
	}
	switch sep := t.Separator(i); sep {
	case ' ':
		last, _ := quantity(t, i)
		return dateWords(t, i) == 0 && last == i
	case '-', '.', '/', '(', ')':
		return true
	}
	gap := string(t.Gap(i))
	return gap == " (" || gap == ") " || gap == ")-" || gap == " - " || gap == " / "
}

// quantity returns the last word of a number such as 85,847.50 that starts at
// word first, and the last word of its integer part.
func quantity(t *fold.Text, first int) (last, integer int) {
	digitsAfter := func(i int, sep byte) bool { return t.Separator(i+1) == sep && t.Words[i+1].Shape == fold.Digit }
	if last, integer, ok := foreignQuantity(t, first); ok {
		return last, integer
	}
	integer = first
	for t.Words[first].Len() <= 3 && (digitsAfter(integer, ',') || digitsAfter(integer, '\'')) && t.Words[integer+1].Len() == 3 {
		integer++
	}
	decimal := digitsAfter(integer, '.') || digitsAfter(integer, ',') && (t.Words[integer+1].Len() == 2 || t.Words[integer+1].Len() == 1 && len(t.Words) == 2)
	if decimal && !digitsAfter(integer+1, '.') && !digitsAfter(integer+1, '-') && (t.Separator(integer+2) != ',' || t.Words[integer+1].Len() != 3) {
		return integer + 1, integer
	}
	return integer, integer
}

// foreignQuantity is quantity for 84.250,50, 84 250,50, 84.250 € and 1,84,250.50. It
// takes a fraction or a currency to tell them from other groups of digits.
func foreignQuantity(t *fold.Text, first int) (last, integer int, ok bool) {
	sep := t.Separator(first + 1)
	if t.Words[first].Len() > 3 || sep != '.' && sep != ' ' && sep != ',' {
		return 0, 0, false
	}
	group := func(i, size int) bool {
		return i-first < mostGroups && t.Separator(i) == sep && t.Words[i].Shape == fold.Digit && t.Words[i].Len() == size
	}
	for integer = first; sep == ',' && group(integer+1, 2); {
		integer++
	}
	if !group(integer+1, 3) || sep == ',' && integer == first {
		return 0, 0, false
	}
	for group(integer+1, 3) {
		integer++
	}
	if hasDecimalComma(t, integer) || sep != '.' && t.Separator(integer+1) == '.' && within(t.Word(integer+1), 99) && !isDecimalMark(t.Separator(integer+2)) {
		return integer + 1, integer, true
	}
	after := t.Gap(integer + 1)
	return integer, integer, bytes.ContainsAny(after[:min(len(after), 6)], "€₹") || bytes.HasSuffix(bytes.TrimSpace(t.Gap(first)), []byte("€")) ||
		bytes.HasSuffix(t.Gap(first), []byte("₹")) || t.Separator(integer+1) == ' ' && string(t.Word(integer+1)) == "eur"
}

func isDecimalMark(separator byte) bool { return separator == '.' || separator == ',' }

// hasDecimalComma reports whether a comma and a fraction follow word i, and end the number.
func hasDecimalComma(t *fold.Text, i int) bool {
	return t.Separator(i+1) == ',' && t.Separator(i) != ',' && within(t.Word(i+1), 99) && (!isDecimalMark(t.Separator(i+2)) || t.Words[i+2].Shape != fold.Digit)
}

func (r *reader) quantity(first, integer, last int) {
	t := &r.text
	if digits := t.Join(first, integer); distinctive(digits) {
		r.remember(digits, kindNumber)
		return
	}
	if last == integer || r.in.role == roleTime {
		return
	}
	// In prose five digits are a price; in a field they are somebody's balance.
	digits, least := t.Join(first, last), 6
	if r.in.plain && len(t.Words) <= 3 {
		least = 5
	}
	fraction := string(t.Word(last))
	if len(digits) >= least && significant(digits) >= 5 && fraction != "99" && fraction != "95" && !trivial(digits) {
		r.remember(digits, kindAmount)
		// The same amount without the zeros that end its fraction, and with two decimals.
		kept := significant(t.Word(last))
		r.scratch = append(r.scratch[:0], digits[:len(digits)-len(fraction)+kept]...)
		if !trivial(r.scratch) {
			r.remember(r.scratch, kindAmount)
		}
		if kept == 1 {
			r.scratch = append(r.scratch, '0')
			r.remember(r.scratch, kindAmount)
		}
	}
}

// grouped fingerprints the digits of words first to last as one number.
func (r *reader) grouped(first, last int, international bool) {
	t := &r.text
	digits, _, _ := bytes.Cut(t.Join(first, last), []byte("x"))
	if first < last && (len(digits) < shortestGroup || ordinaryGroup(t, first, last)) || !distinctive(digits) {
		return
	}
	for ; len(digits) > maxPrint; digits = digits[maxPrint/2:] {
		r.rememberVaried(digits[:maxPrint/2], kindNumber)
	}
	r.remember(digits, kindNumber)
	r.national(digits, international)
}

// ordinaryGroup recognises versions, home network addresses and lists of round numbers.
func ordinaryGroup(t *fold.Text, first, last int) bool {
	if t.Separator(first+1) == '.' {
		digits := t.Join(first, last)
		if last-first == 3 && t.Words[first+2].Len() <= 3 && t.Words[last].Len() <= 3 {
			return bytes.HasPrefix(digits, []byte("255")) || bytes.HasPrefix(digits, []byte("192168")) && len(digits) <= 8
		}
		return t.Words[first+1].Len() == 1
	}
	for i := first; i <= last; i++ {
		if significant(t.Word(i)) > 1 && !isYear(t.Word(i)) {
			return false
		}
	}
	return true
}

// national fingerprints a telephone number without its country code and trunk prefix.
func (r *reader) national(digits []byte, international bool) {
	const longest = 17 // E.164's fifteen digits, after 00
	if len(digits) <= shortestGroup || len(digits) > longest {
		return
	}
	rest, prefixed := bytes.CutPrefix(digits, []byte("00"))
	if international || prefixed || len(digits) == 11 && digits[0] == '1' {
		rest = rest[countryCodeSize(rest):]
	}
	if rest = bytes.TrimPrefix(rest, []byte("0")); len(rest) >= shortestGroup && len(rest) < len(digits) && distinctive(rest) {
		r.remember(rest, kindNumber)
	}
}

// countryCodeSize follows ITU-T E.164, in which no code starts another.
func countryCodeSize(digits []byte) int {
	const twoDigits = "20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58 60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98"
	switch {
	case digits[0] == '1' || digits[0] == '7':
		return 1
	case strings.Contains(twoDigits, string(digits[:2])):
		return 2
	}
	return 3
}
