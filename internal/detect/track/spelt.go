package track

import (
	"slices"
	"strconv"

	"crosswire/internal/detect/fold"
)

// Values of number words that are not themselves numbers.
const (
	notNumber = -1
	double    = -2
	triple    = -3
)

// numberWord returns the value of a folded word. It knows English, and the digits of
// German, French and Spanish.
func numberWord(word []byte) int {
	switch string(word) {
	case "zero", "oh", "nought", "null", "cero":
		return 0
	case "one", "eins", "un", "uno":
		return 1
	case "two", "zwei", "deux", "dos":
		return 2
	case "three", "drei", "trois", "tres":
		return 3
	case "four", "vier", "quatre", "cuatro":
		return 4
	case "five", "funf", "cinq", "cinco":
		return 5
	case "six", "sechs", "seis":
		return 6
	case "seven", "sieben", "sept", "siete":
		return 7
	case "eight", "acht", "huit", "ocho":
		return 8
	case "nine", "neun", "neuf", "nueve":
		return 9
	case "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen":
		return 9 + teens[string(word)]
	case "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety":
		return 10 + 10*tens[string(word)]
	case "hundred":
		return 100
	case "thousand":
		return 1000
	case "million":
		return 1_000_000
	case "double":
		return double
	case "triple":
		return triple
	}
	return notNumber
}

var (
	teens = numbered("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
	tens  = numbered("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
)

func numberAt(t *fold.Text, i int) int {
	if i < 0 || i >= len(t.Words) {
		return notNumber
	}
	return numberWord(t.Word(i))
}

// inSpeltNumber reports whether word i is a number word, or a word that joins two.
func inSpeltNumber(t *fold.Text, i int) bool {
	if i < 0 || i >= len(t.Words) {
		return false
	}
	switch word := t.Word(i); string(word) {
	case "and":
		return numberAt(t, i-1) >= 100 && numberAt(t, i+1) > 0
	case "dash", "hyphen":
		return numberAt(t, i-1) != notNumber && numberAt(t, i+1) != notNumber
	default:
		return numberWord(word) != notNumber
	}
}

// speltNumbers makes out a text of the numbers that t spells in words, in figures, and
// reports whether there are any. The words of out keep their places in t.Source. Each
// number is followed by a word of one letter, which keeps it from the next.
func speltNumbers(out, t *fold.Text) bool {
	const fewestWords = 4 // so only every fourth word needs a look
	out.Source, out.Bytes, out.Words = nil, out.Bytes[:0], out.Words[:0]
	for i := fewestWords - 1; i < len(t.Words); i += fewestWords {
		if !inSpeltNumber(t, i) {
			continue
		}
		first := i
		for inSpeltNumber(t, first-1) {
			first--
		}
		for inSpeltNumber(t, i) {
			i++
		}
		if i-first < fewestWords {
			continue
		}
		for next := first; next < i; {
			from, start := len(out.Bytes), t.Words[next].Start
			if out.Bytes, next = appendFigures(out.Bytes, t, next); len(out.Bytes) > from {
				out.Words = append(out.Words, fold.Word{Start: start, End: t.Words[next-1].End, From: int32(from), To: int32(len(out.Bytes)), Shape: fold.Digit})
			}
		}
		end, from := t.Words[i-1].End, int32(len(out.Bytes))
		out.Bytes, out.Words = append(out.Bytes, 'z'), append(out.Words, fold.Word{Start: end, End: end, From: from, To: from + 1, Shape: fold.Lower})
	}
	if len(out.Words) == 0 {
		return false
	}
	out.Source, out.Bytes = t.Source, slices.Grow(out.Bytes, 16) // as fold.Text.Padded needs
	return true
}

// appendFigures appends the one number that starts at word i, such as "oh", "double
// four", "forty-five" or "six thousand and ten", and returns the word after it.
func appendFigures(figures []byte, t *fold.Text, i int) (_ []byte, next int) {
	switch n, digit := numberAt(t, i), numberAt(t, i+1); {
	case n == 0:
		return append(figures, '0'), i + 1
	case n <= double && digit >= 0 && digit <= 9:
		return append(figures, slices.Repeat([]byte{'0' + byte(digit)}, -n)...), i + 2
	case n < 0 || n >= 100:
		return figures, i + 1
	}
	// room is the bound on what may still be added to part, and scale that on its multiplier.
	total, part, room, scale := 0, 0, 100, 1_000_000_000
	for ; inSpeltNumber(t, i); i++ {
		switch n := numberAt(t, i); {
		case string(t.Word(i)) == "and":
		case n == 100 && part > 0 && part < 100:
			part, room = part*100, 100
		case n > 100 && n < scale && part > 0:
			total, part, room, scale = total+part*n, 0, 100, n
		case n > 0 && n < room:
			if part, room = part+n, 0; n >= 20 {
				room = 10
			}
		default:
			return strconv.AppendInt(figures, int64(total+part), 10), i
		}
	}
	return strconv.AppendInt(figures, int64(total+part), 10), i
}

// spelt fingerprints the numbers that r.text spells in words.
func (r *reader) spelt() {
	t, first := &r.figures, 0
	if !speltNumbers(t, &r.text) {
		return
	}
	for i := range t.Words {
		if t.Words[i].Shape == fold.Digit {
			continue
		}
		if digits := t.Bytes[t.Words[first].From:t.Words[i].From]; distinctive(digits) && (len(digits) >= shortestGroup || i == first+1) {
			r.remember(digits, kindNumber)
		}
		first = i + 1
	}
	t.Source = nil
}
