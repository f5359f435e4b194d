package decode

import (
	"math/bits"
	"slices"
)

// A survey marks where in a text a run of each radix may start, with one bit for each
// byte. It is made in one pass with no branch that depends on the text, so that the
// slower decoders look only at those places.
type survey struct {
	windows []window
}

// A window describes 64 bytes of a text in four masks, one bit for each byte. In a
// survey there is a mask for each radix, and last one for the line breaks.
type window [len(radixes) + 1]uint64

const (
	windowSize = 64
	wraps      = len(radixes)
)

// classes maps a byte to the masks of a survey's window that it belongs in: bit 8n is
// set for mask n.
var classes = func() (table [256]uint32) {
	for c := range table {
		for n := range radixes {
			if radixes[n].member(byte(c)) {
				table[c] |= 1 << (8 * n)
			}
		}
		if radixes[0].values[c] == wrap {
			table[c] |= 1 << (8 * wraps)
		}
	}
	return table
}()

func (s *survey) reset(text []byte) {
	windows := append(appendWindows(s.windows[:0], text, &classes), window{})
	s.windows = windows[:len(windows)-1]
	for i := range s.windows {
		here, next := &windows[i], &windows[i+1]
		for n := range radixes {
			// An indent may follow a wrap, so any wrap is worth a closer look.
			here[n] = stretches(here[n], next[n], radixes[n].shortest) | here[wraps]
		}
	}
}

// appendWindows appends the masks that a table of classes gives text.
func appendWindows(windows []window, text []byte, classes *[256]uint32) []window {
	windows = slices.Grow(windows, len(text)/windowSize+2)
	for part := range slices.Chunk(text, windowSize) {
		windows = append(windows, classify(part, classes))
	}
	return windows
}

func classify(text []byte, classes *[256]uint32) window {
	var a, b, c, d uint64
	for shift := 0; len(text) > 0; shift += 8 {
		var x uint32
		if len(text) >= 8 {
			x = classes[text[0]] | classes[text[1]]<<1 | classes[text[2]]<<2 | classes[text[3]]<<3 |
				classes[text[4]]<<4 | classes[text[5]]<<5 | classes[text[6]]<<6 | classes[text[7]]<<7
			text = text[8:]
		} else {
			for i, char := range text {
				x |= classes[char] << (i & 7)
			}
			text = nil
		}
		by := shift & 63
		a, b, c, d = a|uint64(byte(x))<<by, b|uint64(byte(x>>8))<<by, c|uint64(byte(x>>16))<<by, d|uint64(x>>24)<<by
	}
	return window{a, b, c, d}
}

// stretches keeps the bits of here that start size set bits in a row, which may
// go on in next. The size is from 6 to 12.
func stretches(here, next uint64, size int) uint64 {
	for _, by := range [...]int{1, 2, (size - 4) / 2, (size - 3) / 2} {
		here, next = here&(here>>(by&63)|next<<(-by&63)), next&(next>>(by&63))
	}
	return here
}

// next returns the first offset at or after from that is marked for radix n, or -1.
func (s *survey) next(n, from int) int {
	skip := from % windowSize
	for i := from / windowSize; i < len(s.windows); i, skip = i+1, 0 {
		if mask := s.windows[i][n] >> (skip & 63); mask != 0 {
			return i*windowSize + skip + bits.TrailingZeros64(mask)
		}
	}
	return -1
}

// find returns the first symbol at or after from that may start a long enough
// run of radix n, or -1.
func (s *survey) find(n int, text []byte, from int) int {
	r := &radixes[n]
	for i := s.next(n, from); i >= 0; i = s.next(n, from) {
		for i > from && r.member(text[i-1]) {
			i--
		}
		for ; i < len(text) && r.member(text[i]); i++ {
			if r.values[text[i]] < spacer && !r.prefixAt(text, i) {
				return i
			}
		}
		from = i
	}
	return -1
}
