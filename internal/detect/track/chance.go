package track

import (
	"bytes"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

// isRealMatch reports whether a hit is the value, and not a chance run of other words'
// letters or other numbers' digits.
func (p *prober) isRealMatch(h hit, k kind) bool {
	size := h.to - h.from
	if k == kindWrittenDate {
		k = kindToken
	}
	if p.sparse && (size < 9 || k.weak()) {
		return false
	}
	t := p.text
	if k == kindName && t.Bytes[h.from] >= 0xE0 {
		if first := t.WordAt(h.from); t.Words[first].Shape&fold.Unspaced != 0 {
			return (!p.reversed || size >= 9) && isRealUnspacedName(t, h, first, t.WordAt(h.to-1))
		}
	}
	if size >= certain && !k.oneWord() {
		return true
	}
	if p.reversed && size < anchorSize {
		return false
	}
	first, last := t.WordAt(h.from), t.WordAt(h.to-1)
	opens, closes := int(t.Words[first].From) == h.from, int(t.Words[last].To) == h.to
	if countDigits(t.Bytes[h.from:h.to]) == size {
		return p.isRealNumber(h, k, first, last)
	}
	everyday := func(i int) bool { return english().rarity(t.Word(i)) != rare }
	switch {
	case k == kindMention && t.Words[first].Shape&fold.Upper == 0:
		return false
	case k.oneWord():
		return opens && closes && (isUnbroken(t, first, last) || last-first+1 == size)
	case opens && closes:
		return first < last || !everyday(first)
	case size < 7, !opens && everyday(first), !closes && everyday(last), isRandom(t, h, first, last):
		return false
	case k == kindName || k == kindValue || k == kindAddress:
		return first == last || !opens && !closes // "Alex Harrison" is not "Alex Harris".
	}
	return true
}

// isRealNumber is isRealMatch for a hit that is all digits and lies in words first to
// last.
func (p *prober) isRealNumber(h hit, k kind, first, last int) bool {
	t, size := p.text, h.to-h.from
	before, after := t.Bytes[t.Words[first].From:h.from], t.Bytes[h.to:t.Words[last].To]
	if len(after) > 0 && isDigit(after[0]) { // unless they are the zeros that pad a fraction
		return k == kindAmount && first < last && len(before) == 0 && significant(after) == 0 && t.Words[last].Len()-len(after) <= 2 && isDecimalMark(t.Separator(last)) && t.Words[last].Len() != 3
	}
	if len(before) > 0 && isDigit(before[len(before)-1]) {
		return size >= shortestGroup && isDialPrefix(before, t.Gap(first))
	}
	if len(before)+len(after) > 0 {
		extension := size >= 9 && len(before) == 0 && after[0] == 'x'
		return extension || !isRandom(t, h, first, last)
	}
	digitsAt := func(i int) bool { return i >= 0 && i < len(t.Words) && t.Words[i].Shape == fold.Digit }
	switch {
	case size >= 9:
		return true
	case first == last: // but not a fraction, nor a piece of a UUID
		return (t.Separator(first) != '.' || !digitsAt(first-1)) && !inUUID(t, first)
	case size >= shortestGroup:
		return k == kindToken || dateWords(t, first) == 0
	case digitsAt(first-1) && len(t.Gap(first)) == 1 || digitsAt(last+1) && len(t.Gap(last+1)) == 1 && t.Separator(last+1) != '.' && !hasDecimalComma(t, last):
		return false // part of a longer number, or of a list
	}
	return p.isRealShortNumber(k, first, last, size)
}

// isRealShortNumber judges five or six digits in several pieces, which a price,
// a date or two small numbers would also give.
func (p *prober) isRealShortNumber(k kind, first, last, size int) bool {
	t := p.text
	sep, lastSize := t.Separator(last), t.Words[last].Len()
	switch {
	case last-first+1 == size:
		return true
	case sep == decode.Seam:
		return !p.loose
	case k == kindAmount:
		return sep == '.' || sep == ','
	case k == kindToken:
		return true
	}
	return last == first+1 && lastSize == 3 && sep != 0 && sep != '/' && sep != ':' && sep != '\n'
}

// isDialPrefix reports whether prefix is a country code or trunk prefix.
func isDialPrefix(prefix, gap []byte) bool {
	return string(prefix) == "0" || string(prefix) == "1" ||
		len(prefix) <= 6 && (bytes.HasSuffix(gap, []byte("+")) || bytes.HasPrefix(prefix, []byte("00")))
}

func inUUID(t *fold.Text, i int) bool {
	return i+4 < len(t.Words) && t.Separator(i+1) == '-' && isUUID(t, i, i+4)
}

// isRandom reports whether what is glued to a hit looks like a hash or a token,
// in which a short value may turn up by chance.
func isRandom(t *fold.Text, h hit, first, last int) bool {
	const reach = 4
	for n := 0; n < reach && inToken(t.Separator(first)); n++ {
		first--
	}
	for n := 0; n < reach && inToken(t.Separator(last+1)); n++ {
		last++
	}
	from, to := int(t.Words[first].From), int(t.Words[last].To)
	if to-from > maxPrint {
		return true
	}
	hexOnly := len(bytes.Trim(t.Bytes[from:to], "0123456789abcdef")) == 0
	mixed := t.Words[first].Shape&(fold.Upper|fold.Lower) == fold.Upper|fold.Lower && to-from-(h.to-h.from) > certain
	return hexOnly || countDigits(t.Bytes[from:h.from])+countDigits(t.Bytes[h.to:to]) > 0 ||
		mixed && scrambled(t.Source[t.Words[first].Start:t.Words[last].End])
}

func inToken(separator byte) bool {
	return separator == '-' || separator == '_' || separator == '+' || separator == '/'
}
