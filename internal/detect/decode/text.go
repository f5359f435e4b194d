package decode

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const ones, highs = 0x0101010101010101, 0x8080808080808080

// nextText returns the first stretch of printable UTF-8 in data[from:] that has
// at least least bytes, or an empty one.
func nextText(data []byte, from, least int) (start, end int) {
	for start = from; start+least <= len(data); start = end + 1 {
		if last := start + least - 1; least >= 8 {
			if bad := highs &^ mayBePrintable(binary.BigEndian.Uint64(data[last-7:])); bad != 0 {
				end = last - bits.TrailingZeros64(bad)/8
				continue
			}
		}
		if end = start + TextPrefix(data[start:]); end-start >= least {
			return start, end
		}
	}
	return 0, 0
}

func isControl(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' || c == 0x7F }

// TextPrefix returns how many bytes at the start of data are printable UTF-8.
func TextPrefix(data []byte) int {
	for i := 0; i < len(data); {
		if i+8 <= len(data) { // eight bytes from the space to the tilde
			if x := binary.LittleEndian.Uint64(data[i:]); (x|(x+ones)|^(x+(0x80-' ')*ones))&highs == 0 {
				i += 8
				continue
			}
		}
		if c := data[i]; isControl(c) {
			return i
		} else if c < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRune(data[i:])
		if size == 1 {
			return i
		}
		i += size
	}
	return len(data)
}

// mayHoldText reports whether wholeText bytes in a row, among the eight of
// the big-endian x, could be printable UTF-8. A character may go on past the last.
func mayHoldText(x uint64) bool {
	next := x&^(x<<1)<<8 | 0x80 // a continuation byte follows
	three, four := x<<2, x<<2&(x<<3)
	lead := x & (x << 1) & next & (^three | next<<8 | 0x80) & (^four | next<<16 | 0x8080) & highs
	good := mayBeASCII(x)&highs | lead | lead>>8 | lead&three>>16 | lead&four>>24
	pairs := good & (good << 8)
	return pairs&(pairs<<16)&(good<<32) != 0
}

// mayBePrintable sets the high bit of each byte of the big-endian x that could
// be part of printable UTF-8. Characters may go on past its ends.
func mayBePrintable(x uint64) uint64 {
	lead, follower := x&(x<<1), x&^(x<<1)
	before, after := x>>8|1<<63, follower<<8|1<<7
	return (mayBeASCII(x) | lead&after | follower&before) & highs
}

// mayBeASCII sets the high bit of each byte of x that could be printable ASCII. The
// other bits mean nothing.
func mayBeASCII(x uint64) uint64 {
	return ^x & (x&^highs + (0x80-'\t')*ones) & (x<<1 | x<<2 | ^(x << 3))
}
