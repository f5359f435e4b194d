package address

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"crosswire/internal/detect/byteset"
)

var (
	digit  = byteset.Of(byteset.Digits)
	letter = byteset.Of(byteset.Letters)
	alnum  = byteset.Of(byteset.Alphanumerics)
)

// wordEnd returns where the name at text[i] ends. A name is made of the bytes in c and
// of the letters that isAlphabetic accepts.
func wordEnd(c *byteset.Set, text []byte, i int) int {
	for {
		if i = c.End(text, i); i == len(text) || text[i] < utf8.RuneSelf {
			return i
		}
		r, size := utf8.DecodeRune(text[i:])
		if !isAlphabetic(r) {
			return i
		}
		i += size
	}
}

// wordStart returns where the name that ends before text[i] starts, at floor or later.
func wordStart(c *byteset.Set, text []byte, floor, i int) int {
	for i > floor {
		if c[text[i-1]] {
			i--
		} else if r, size := utf8.DecodeLastRune(text[floor:i]); isAlphabetic(r) {
			i -= size
		} else {
			break
		}
	}
	return i
}

// isAlphabetic holds for the Latin, Greek and Cyrillic letters beyond ASCII.
// Other scripts may be written right up against an address.
func isAlphabetic(r rune) bool { return r >= 0xC0 && r < 0x530 && unicode.IsLetter(r) }

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
