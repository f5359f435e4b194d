package address

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// A class is a set of bytes.
type class [256]bool

var (
	digit  = classOf(digits)
	letter = classOf(letters)
	alnum  = classOf(letters + digits)
)

func classOf(members string) *class {
	var c class
	for _, b := range []byte(members) {
		c[b] = true
	}
	return &c
}

// end returns where the run of members that starts at text[i] ends.
func (c *class) end(text []byte, i int) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

// next returns where the first member at or after text[i] is, or len(text).
func (c *class) next(text []byte, i int) int {
	for n, b := range text[i:] {
		if c[b] {
			return i + n
		}
	}
	return len(text)
}

// wordEnd is end for names, which may also hold letters beyond ASCII.
func (c *class) wordEnd(text []byte, i int) int {
	for {
		if i = c.end(text, i); i == len(text) || text[i] < utf8.RuneSelf {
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
func (c *class) wordStart(text []byte, floor, i int) int {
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
