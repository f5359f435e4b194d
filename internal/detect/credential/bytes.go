package credential

import (
	"bytes"
	"iter"
)

// A class is a set of bytes.
type class [256]bool

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

var (
	alnum      = classOf(alphanumerics)
	tokenByte  = classOf(alphanumerics + "_-.")
	base64Byte = classOf(alphanumerics + "+/=")
	bearerByte = classOf(alphanumerics + "-._~+/=") // RFC 6750, section 2.1
	padding    = classOf(" \t\"'`\\]")              // between a name, its sign and its value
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

// start returns where the run of members that ends before text[i] starts.
func (c *class) start(text []byte, i int) int {
	for i > 0 && c[text[i-1]] {
		i--
	}
	return i
}

// after yields the offset that follows each occurrence of marker.
func after(text []byte, marker string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; {
			i := bytes.Index(text[at:], []byte(marker))
			if at += i + len(marker); i < 0 || !yield(at) {
				return
			}
		}
	}
}

func containsAny(text []byte, words ...string) bool {
	for _, word := range words {
		if bytes.Contains(text, []byte(word)) {
			return true
		}
	}
	return false
}

func endsInAny(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) >= len(word) && string(text[len(text)-len(word):]) == word {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
