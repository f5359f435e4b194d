package jsondoc

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// The scan functions read the token at raw[i:], by the grammar of RFC 8259. They
// return its end, or false and the offset of the first byte that does not fit.

// byteAt returns 0, which no token holds, past the end.
func byteAt(raw []byte, i int) byte {
	if uint(i) < uint(len(raw)) {
		return raw[i]
	}
	return 0
}

func skipSpace(raw []byte, i int) int {
	for i < len(raw) && raw[i] <= ' ' && (raw[i] == ' ' || raw[i] == '\n' || raw[i] == '\t' || raw[i] == '\r') {
		i++
	}
	return i
}

// scanString accepts the escape of a lone surrogate: JavaScript writes one when
// it cuts a string inside an emoji.
func scanString(raw []byte, i int) (end int, escaped, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i++; ; {
		for ; i+8 <= len(raw); i += 8 {
			x := binary.LittleEndian.Uint64(raw[i : i+8])
			// The lowest bit set is that of the first quote, backslash or control character.
			if special := ((x ^ '"'*ones - ones) | (x ^ '\\'*ones - ones) | (x - ' '*ones)) &^ x & highs; special != 0 {
				i += bits.TrailingZeros64(special) / 8
				break
			}
		}
		switch c := byteAt(raw, i); {
		case c == '"':
			return i + 1, escaped, true
		case c < ' ':
			return i, escaped, false
		case c != '\\':
			i++
		case shortEscapes[byteAt(raw, i+1)] != 0:
			i, escaped = i+2, true
		default:
			if i, ok = scanCodeUnit(raw, i+1); !ok {
				return i, true, false
			}
			escaped = true
		}
	}
}

// shortEscapes takes the byte after a backslash to the one that the two stand for.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquote returns the text of a string that scanString has accepted. JSON inside a
// string has a short escape every few bytes, so those are undone here, eight bytes at a time.
func unquote(raw []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	out, n, i := make([]byte, len(raw)), 0, 1
	for i < len(raw)-1 {
		if i+8 < len(raw) {
			x := binary.LittleEndian.Uint64(raw[i : i+8])
			binary.LittleEndian.PutUint64(out[n:n+8], x)
			plain := bits.TrailingZeros64((x^'\\'*ones-ones)&^x&highs) / 8
			if n, i = n+plain, i+plain; plain == 8 {
				continue
			}
		}
		c := raw[i]
		if c == '\\' {
			if i++; raw[i] == 'u' {
				// The only possible error is a lone surrogate, which becomes U+FFFD.
				out, _ = jsontext.AppendUnquote(out[:0], raw)
				return slices.Clip(out)
			}
			c = shortEscapes[raw[i]]
		}
		out[n], n, i = c, n+1, i+1
	}
	return out[:n:n]
}

func scanCodeUnit(raw []byte, i int) (end int, ok bool) {
	if byteAt(raw, i) != 'u' {
		return i, false
	}
	for end = i + 1; end < i+len("uFFFF"); end++ {
		if c := byteAt(raw, end); c-'0' >= 10 && c|0x20-'a' >= 6 {
			return end, false
		}
	}
	return end, true
}

func scanScalar(raw []byte, i int) (end int, kind Kind, ok bool) {
	var word string
	switch kind = Kind(byteAt(raw, i)); kind {
	case Null:
		word = "null"
	case True:
		word = "true"
	case False:
		word = "false"
	default:
		end, ok = scanNumber(raw, i)
		return end, Number, ok
	}
	for n := range len(word) {
		if byteAt(raw, i+n) != word[n] {
			return i + n, kind, false
		}
	}
	return i + len(word), kind, true
}

func scanNumber(raw []byte, i int) (end int, ok bool) {
	if byteAt(raw, i) == '-' {
		i++
	}
	if byteAt(raw, i) == '0' {
		i, ok = i+1, true
	} else {
		i, ok = scanDigits(raw, i)
	}
	if ok && byteAt(raw, i) == '.' {
		i, ok = scanDigits(raw, i+1)
	}
	if ok && byteAt(raw, i)|0x20 == 'e' {
		if sign := byteAt(raw, i+1); sign == '+' || sign == '-' {
			i++
		}
		i, ok = scanDigits(raw, i+1)
	}
	return i, ok
}

func scanDigits(raw []byte, i int) (end int, ok bool) {
	for end = i; byteAt(raw, end)-'0' < 10; {
		end++
	}
	return end, end > i
}
