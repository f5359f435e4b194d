package credential

import (
	"bytes"
	"iter"

	"crosswire/internal/detect/byteset"
)

var (
	alnum      = byteset.Of(byteset.Alphanumerics)
	tokenByte  = byteset.Of(byteset.Alphanumerics + "_-.")
	base64Byte = byteset.Of(byteset.Alphanumerics + "+/=")
	bearerByte = byteset.Of(byteset.Alphanumerics + "-._~+/=") // RFC 6750, section 2.1
	padding    = byteset.Of(" \t\"'`\\]")                      // between a name, its sign and its value
)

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
