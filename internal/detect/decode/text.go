package decode

import "unicode/utf8"

// nextText returns the first stretch of printable UTF-8 in data[from:] that has
// at least least bytes, or an empty one.
func nextText(data []byte, from, least int) (start, end int) {
	for start = from; start+least <= len(data); start = end + 1 {
		if end = start + least - 1; isControl(data[end]) {
			continue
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
// the big-endian x, could be printable UTF-8.
func mayHoldText(x uint64) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	lead, follower := x&(x<<1), x&^(x<<1)
	ascii := ^x & (x&^highs + (0x80-'\t')*ones) & (x<<1 | x<<2 | ^(x << 3))
	good := (ascii | lead&(follower<<8) | follower&(x>>8)) & highs
	pairs := good & (good << 8)
	return pairs&(pairs<<16)&(good<<32) != 0
}
