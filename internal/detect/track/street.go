package track

import (
	"bytes"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/personal"
)

// streets fingerprints the street addresses that package personal finds. That is slow, so
// it is asked only about a number beside a word that a street's name could have.
func (r *reader) streets() {
	const before, after, longestNumber = 8, 14, 6
	t := &r.text
	for i := 0; i < len(t.Words); i++ {
		if w := &t.Words[i]; w.Shape&fold.Digit == 0 || w.Len() > longestNumber || r.rarities[i] == filler || !r.besideStreet(i) {
			continue
		}
		at, end := i, min(i+after, len(t.Words)-1)
		i = max(i, end-before) // the numbers up to there have enough context too
		personal.NamesAndAddresses(t, max(at-before, 0), end, func(found personal.Type, first, last int) {
			if found == personal.Address && last >= at {
				r.addressParts(first, last)
			}
		})
	}
}

func (r *reader) besideStreet(i int) bool {
	t := &r.text
	capital := func(n int) bool { return t.Words[n].Shape&fold.Initial != 0 && r.rarities[n] != filler }
	telling := func(n int) bool {
		w := &t.Words[n]
		return w.Shape&(fold.Digit|fold.Unspaced) == 0 && (r.rarities[n] == rare && w.Len() > 3 || isStreet(t.Word(n)))
	}
	if !isDigit(t.Word(i)[0]) {
		return false
	}
	if t.Separator(i+1) == ' ' && (telling(i+1) || t.Separator(i+2) == ' ' && (isStreet(t.Word(i+2)) || capital(i+1) && (capital(i+2) || telling(i+2)))) {
		return true
	}
	if i == 0 || t.Separator(i) != ' ' && string(t.Gap(i)) != ". " {
		return false
	}
	before := t.Word(i - 1)
	return telling(i-1) || isUnit(before) || string(before) == "box" || t.Separator(i-1) == ' ' && (len(before) <= 3 && r.rarities[i-1] != filler && telling(i-2) || capital(i-1) && capital(i-2))
}

// addressParts fingerprints the parts of the address in words first to last that are
// quoted by themselves: the street with the number on either side, and the flat.
func (r *reader) addressParts(first, last int) {
	t := &r.text
	isNumber := func(i int) bool { return i >= first && i <= last && t.Words[i].Shape&fold.Digit != 0 }
	keep := func(from, to int) {
		if part := t.Join(from, to); len(part) >= anchorSize {
			r.remember(part, kindAddress)
		}
	}
	streetSeen := false
	for i := first; i <= last; i++ {
		switch {
		case isNumber(i):
		case isUnit(t.Word(i)) && isNumber(i+1):
			if number := t.Word(i + 1); len(number) >= 3 && significant(number) > 1 {
				keep(i, i+1)
			}
		case !streetSeen:
			start := i
			for i < last && !isNumber(i+1) && !isUnit(t.Word(i+1)) && !bytes.ContainsAny(t.Gap(i+1), ",\n") && (i == start || !isStreet(t.Word(i))) {
				if i++; isStreet(t.Word(i)) && isNumber(start-1) && i > start+1 { // "31 Rue Haute St."
					keep(start-1, i-1)
				}
			}
			if streetSeen = true; isNumber(start-1) && (start < i || r.rarities[i] < common) {
				keep(start-1, i)
			}
			if isNumber(i+1) && bytes.IndexByte(t.Gap(i+1), '\n') < 0 {
				keep(start, i+1)
			}
		}
	}
}

func isUnit(word []byte) bool {
	switch string(word) {
	case "apt", "apartment", "suite", "ste", "flat", "unit":
		return true
	}
	return false
}

// address fingerprints a house number with the capitalised word i beside it.
func (r *reader) address(i int) {
	t := &r.text
	houseNumber := func(n int) bool { return t.Words[n].Shape == fold.Digit && !isYear(t.Word(n)) }
	if t.Separator(i) == ' ' && houseNumber(i-1) {
		if next := r.nextName(i); next > 0 && (isStreet(t.Word(next)) || isStreet(t.Word(i))) {
			r.remember(t.Join(i-1, next), kindAddress)
		} else if r.rarities[i] == rare && t.Words[i].Len() >= 5 {
			r.remember(t.Join(i-1, i), kindAddress)
		}
	}
	if r.rarities[i] == rare && t.Words[i].Len() >= 6 && t.Separator(i+1) == ' ' && houseNumber(i+1) && t.Separator(i+2) != '.' {
		r.remember(t.Join(i, i+1), kindAddress)
	}
}

func isStreet(word []byte) bool {
	switch string(word) {
	case "street", "st", "road", "rd", "avenue", "ave", "lane", "drive", "way", "boulevard", "blvd", "court", "place", "square", "terrace", "rue", "rua", "calle":
		return true
	}
	return false
}
