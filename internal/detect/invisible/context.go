package invisible

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = 0x200C
	joiner     = 0x200D
	textStyle  = 0xFE0E
	emojiStyle = 0xFE0F
	keycap     = 0x20E3
	blackFlag  = 0x1F3F4

	// maxMarks allows for an isolate's end, a mark, and the next isolate's start.
	maxMarks = 3
)

var (
	joiningScripts = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mandaic, unicode.Adlam, unicode.Hebrew, unicode.Mongolian,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu,
		unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Tibetan, unicode.Myanmar, unicode.Khmer, unicode.Tifinagh,
	}
	unspacedScripts    = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Javanese, unicode.Tai_Tham}
	rightToLeftScripts = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam}
	variantBases       = []*unicode.RangeTable{unicode.Han, unicode.Sm, unicode.Myanmar, unicode.Phags_Pa, unicode.Egyptian_Hieroglyphs}
)

// A scanner judges suspects by what was kept before them and by what is visible
// after them. Removal changes neither, which makes Strip idempotent.
type scanner struct {
	text []byte
	base rune // the last visible character
	last rune // the last character kept
	run  int  // suspects kept since base

	directionKnown, rightToLeft bool
	embeddings                  int // that are still open
	colours                     colours
}

// judge returns the size of the suspect at text[at:], and whether it stays.
func (s *scanner) judge(at int) (size int, keep bool) {
	rest := s.text[at:]
	r, size := utf8.DecodeRune(rest)
	switch {
	case r == escape:
		return s.colours.judgeEscape(rest)
	case r == 0xFEFF: // a byte order mark
		return size, at == 0
	case in(r, 0xE0020, 0xE007F) && s.last == blackFlag:
		if n := flagTags(rest); n > 0 {
			return n, true
		}
	}
	next, _ := utf8.DecodeRune(rest[size:])
	if isSuspect(next) {
		next = 0
	}
	return size, s.needs(r, next)
}

func (s *scanner) needs(r, next rune) bool {
	beside := func(scripts []*unicode.RangeTable) bool {
		return s.run == 0 && (unicode.In(s.base, scripts...) || unicode.In(next, scripts...))
	}
	switch {
	case r == joiner && isPictograph(s.base) && isPictograph(next):
		return s.run == 0 || s.last == emojiStyle
	case r == joiner || r == nonJoiner:
		return beside(joiningScripts) || s.run == 0 && in(s.base, 0x64B, 0x670) // Arabic vowel signs belong to no one script
	case r == 0x200B || r == 0x2060: // a word break, and its prevention
		return beside(unspacedScripts)
	case r == 0x34F: // orders Hebrew points
		return s.run == 0 && unicode.Is(unicode.Hebrew, s.base)
	case in(r, 0x115F, 0x1160): // fill an incomplete Hangul syllable
		return s.run == 0 && (in(s.base, 0x1100, 0x115E) || in(next, 0x1161, 0x11A7))
	case in(r, 0x180B, 0x180F): // the vowel separator may follow a selector
		return unicode.Is(unicode.Mongolian, s.base) && (s.run == 0 || s.run == 1 && r == 0x180E)
	case unicode.Is(unicode.Variation_Selector, r):
		return s.run == 0 && selects(s.base, r, next)
	case unicode.Is(unicode.Bidi_Control, r):
		return s.needsDirection(r)
	}
	return false
}

// selects reports whether base has a variant that the selector could choose.
func selects(base, selector, next rune) bool {
	switch {
	case selector == textStyle || selector == emojiStyle:
		return isPictograph(base) || next == keycap && (in(base, '0', '9') || base == '#' || base == '*')
	case in(selector, 0xFE00, 0xFE02):
		return base >= utf8.RuneSelf && unicode.In(base, variantBases...) || in(base, 0x3001, 0x3002) || in(base, 0xFF01, 0xFF1F)
	}
	return in(selector, 0xE0100, 0xE011F) && unicode.Is(unicode.Han, base)
}

// needsDirection keeps marks, embeddings and isolates in text that has
// right-to-left letters. Overrides, which reverse letters, never stay.
func (s *scanner) needsDirection(r rune) bool {
	if !s.directionKnown {
		s.directionKnown = true
		s.rightToLeft = bytes.ContainsFunc(s.text, func(r rune) bool {
			return r >= 0x590 && unicode.IsLetter(r) && unicode.In(r, rightToLeftScripts...)
		})
	}
	switch {
	case !s.rightToLeft || s.run >= maxMarks || in(r, 0x202D, 0x202E) || r == 0x202C && s.embeddings == 0:
		return false
	case r == 0x202C:
		s.embeddings--
	case in(r, 0x202A, 0x202B):
		s.embeddings++
	}
	return true
}

// isPictograph covers the blocks that hold emoji, skin tones included.
func isPictograph(r rune) bool {
	switch r {
	case 0xA9, 0xAE, 0x203C, 0x2049, 0x2122, 0x2139, 0x24C2, 0x2934, 0x2935, 0x3030, 0x303D, 0x3297, 0x3299:
		return true
	}
	return in(r, 0x2194, 0x21AA) || in(r, 0x231A, 0x23FA) || in(r, 0x25AA, 0x27BF) || in(r, 0x2B05, 0x2B55) || in(r, 0x1F000, 0x1FAFF)
}

// flagTags returns the size of the tags that make a black flag that of England,
// Scotland or Wales. Unicode recommends no others, and any others could spell text.
func flagTags(text []byte) int {
	const gb, cancel = "\U000E0067\U000E0062", "\U000E007F"
	for _, tags := range [...]string{
		gb + "\U000E0065\U000E006E\U000E0067" + cancel,
		gb + "\U000E0073\U000E0063\U000E0074" + cancel,
		gb + "\U000E0077\U000E006C\U000E0073" + cancel,
	} {
		if bytes.HasPrefix(text, []byte(tags)) {
			return len(tags)
		}
	}
	return 0
}
