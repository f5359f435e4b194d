package decode

import (
	"encoding/binary"
	"slices"
)

// These are the fewest bytes of printable text that make a decoding plausible. Random
// bytes are printable about four times in ten, so the less of its run the text fills,
// the longer it must be.
const (
	wholeText = 5  // enough if the text fills its run, but for a misaligned start
	mostText  = 9  // enough if it fills a third
	sureText  = 16 // always enough
)

// Entries of radix.values that are not digits.
const (
	spacer  = 0xFD // may stand between whole bytes
	wrap    = 0xFE // may stand anywhere
	foreign = 0xFF
)

// A radix is base64, base32 or hex: an encoding in which each character, called a
// symbol, stands for a fixed number of bits. A run is a sequence of symbols.
type radix struct {
	name     string
	bits     int // per symbol
	period   int // symbols until bytes line up again
	values   [256]byte
	shortest int // symbols that spell wholeText bytes
	// groups[n%bits] says how far from decoded byte n it and the next ones lie, in a
	// run that is only symbols.
	groups [6][groupSize]uint8
}

const hexRadix = 2

var radixes = [...]radix{
	newRadix("base64", 6, 4, "",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
	newRadix("base32", 5, 8, "", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyz234567"),
	newRadix("hex", 4, 2, " :,-", "0123456789abcdef", "0123456789ABCDEF"),
}

func newRadix(name string, bits, period int, spacers string, alphabets ...string) radix {
	r := radix{name: name, bits: bits, period: period, shortest: (wholeText*8 + bits - 1) / bits}
	for c := range r.values {
		r.values[c] = foreign
	}
	r.values['\n'], r.values['\r'], r.values[Seam] = wrap, wrap, wrap
	for _, c := range spacers {
		r.values[c] = spacer
	}
	for _, alphabet := range alphabets {
		for value, c := range alphabet {
			r.values[c] = byte(value)
		}
	}
	place := func(n int) int { return n*8/bits*2 + min(n*8%bits, 1) }
	for n := range bits {
		for i := range groupSize {
			r.groups[n][i] = uint8(place(n+i) - place(n))
		}
	}
	return r
}

// member reports whether c may stand in a run, other than in an indent.
func (r *radix) member(c byte) bool { return r.values[c] != foreign || r.bits == 4 && c == 'x' }

// mayBeText cheaply rules out most runs that are only a long word. A long run always
// passes. A short one passes if, from one of its symbols on, the first eight decoded
// bytes could hold wholeText printable ones in a row.
func (r *radix) mayBeText(symbols []byte) bool {
	if len(symbols) < r.shortest {
		return false
	}
	if len(symbols)*r.bits >= (mostText+3)*8 {
		return true
	}
	var x uint64
	bits := uint(r.bits)
	for i, symbol := range slices.Backward(symbols) {
		x = x>>(bits&63) | uint64(symbol)<<(-bits&63)
		if len(symbols)-i >= r.shortest && mayHoldText(x) {
			return true
		}
	}
	return false
}

// plainWord returns the end of the run whose first symbol is text[at], if that is a
// short word which decodes to no text. Otherwise it returns at. Most runs in prose are
// such words, and this test is quicker than reading them.
func (r *radix) plainWord(text []byte, at int) (end int) {
	var x uint64
	bits, size := uint(r.bits)&7, uint(0)
	for _, c := range text[at:] {
		value := r.values[c]
		if value == foreign && bits != 4 { // hex goes on after an x
			break
		}
		if size += bits; value >= 62 || size > 64 {
			return at
		}
		x = x<<bits | uint64(value)
		end++
	}
	for ; size >= wholeText*8; size -= bits {
		if mayHoldText(x >> (size & 7) << (-(size &^ 7) & 63)) {
			return at
		}
	}
	return at + end
}

// prefixAt reports whether text[i:] starts with hex's "0x".
func (r *radix) prefixAt(text []byte, i int) bool {
	return r.bits == 4 && text[i] == '0' && i+1 < len(text) && text[i+1] == 'x'
}

// skip returns the offset of the run's next symbol at or after i, or -1.
func (r *radix) skip(text []byte, i int) int {
	for wrapped := false; i < len(text); i++ {
		switch c := text[i]; {
		case r.prefixAt(text, i):
			i++
		case r.values[c] < spacer:
			return i
		case r.values[c] == wrap:
			wrapped = true
		case r.values[c] == foreign && (!wrapped || c != ' ' && c != '\t'):
			return -1
		}
	}
	return -1
}

// read appends the values of the run whose first symbol is text[at], and returns where it ends.
func (r *radix) read(symbols, text []byte, at int) (_ []byte, end int) {
	for ; at >= 0; at = r.skip(text, end) {
		for end = at; end+8 <= len(text); end += 8 {
			t, v := text[end:end+8], &r.values
			x := uint64(v[t[0]]) | uint64(v[t[1]])<<8 | uint64(v[t[2]])<<16 | uint64(v[t[3]])<<24 |
				uint64(v[t[4]])<<32 | uint64(v[t[5]])<<40 | uint64(v[t[6]])<<48 | uint64(v[t[7]])<<56
			if x&highs != 0 {
				break
			}
			symbols = binary.LittleEndian.AppendUint64(symbols, x)
		}
		for _, c := range text[end:] {
			value := r.values[c]
			if value >= spacer {
				break
			}
			symbols = append(symbols, value)
			end++
		}
		if r.prefixAt(text, end-1) {
			symbols, end = symbols[:len(symbols)-1], end-1
		}
	}
	return symbols, end
}

// next returns the offset of the symbol after the one at i, or -1.
func (r *radix) next(text []byte, i int) int {
	if i+1 < len(text) && r.values[text[i+1]] < spacer && text[i+1] != '0' {
		return i + 1
	}
	return r.skip(text, i+1)
}

// unpack appends the bytes that symbols spell.
func (r *radix) unpack(out, symbols []byte) []byte {
	var held, count uint
	bits := uint(r.bits)
	for ; len(symbols) >= 8; symbols = symbols[8:] {
		x := binary.BigEndian.Uint64(symbols)
		x = x&0xFF00FF00FF00FF00>>((8-bits)&63) | x&0x00FF00FF00FF00FF
		x = x&0xFFFF0000FFFF0000>>((16-2*bits)&63) | x&0x0000FFFF0000FFFF
		x = x>>32<<(4*bits&63) | x&0xFFFFFFFF
		out = binary.BigEndian.AppendUint64(out, x<<((64-8*bits)&63))[:len(out)+r.bits]
	}
	for _, s := range symbols {
		held = held<<(bits&7) | uint(s)
		if count += bits; count >= 8 {
			count -= 8
			out = append(out, byte(held>>(count&7)))
		}
	}
	return out
}
