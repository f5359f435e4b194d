package fold

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// Folding is the inner loop of every check. ASCII is classified eight bytes at a
// time into one bit a byte, and words are read off the bits, so that hardly any
// branch depends on the text.
const (
	window = 64 // bytes, one for each bit of a mask
	stride = 16 // bytes copied at once, and kept spare after Text.Bytes

	ones  = 0x0101010101010101
	highs = 0x80 * ones
	small = 0x20 * ones // the bit that makes a letter small; digits have it already
)

// lastBytes returns the fewer than eight bytes from src[i], padded with zeros.
func lastBytes(src []byte, i int) (x uint64) {
	if len(src) >= 8 {
		return binary.LittleEndian.Uint64(src[len(src)-8:]) >> (8 * uint(i+8-len(src)) & 63)
	}
	for j := len(src) - 1; j >= i; j-- {
		x = x<<8 | uint64(src[j])
	}
	return x
}

// gather packs the high bit of each byte of x into one byte.
func gather(x uint64) uint64 { return x & highs * 0x0002040810204081 >> 56 }

// A block is a window of ASCII text.
type block struct {
	letters, digits, uppers uint64
	folded                  [window + stride]byte
}

// read classifies the window at src[at:], as far as it is ASCII, and returns how far that is.
func (b *block) read(src []byte, at int) (size int) {
	var letters, digits, smalls uint64
	size = min(len(src)-at, window)
	for i := 0; i < size; i += 8 {
		var x uint64
		if at+i+8 <= len(src) {
			x = binary.LittleEndian.Uint64(src[at+i : at+i+8])
		} else {
			x = lastBytes(src, at+i)
		}
		if x&highs != 0 {
			n := bits.TrailingZeros64(x&highs) / 8
			size, x = i+n, x&(1<<(8*n&63)-1)
		}
		low, shift := x|small, i&(window-8)
		binary.LittleEndian.PutUint64(b.folded[shift:], low)
		letters |= gather((low+(0x80-'a')*ones)&^(low+(0x7F-'z')*ones)) << shift
		digits |= gather((x+(0x80-'0')*ones)&^(x+(0x7F-'9')*ones)) << shift
		smalls |= gather(x<<2) << shift
	}
	b.letters, b.digits, b.uppers = letters, digits, letters&^smalls
	return size
}

// asciiWords folds the words that lie wholly in the ASCII window at Source[at:],
// and returns where it stopped.
func (t *Text) asciiWords(at int) (next int) {
	var b block
	size := b.read(t.Source, at)
	inWord := b.letters | b.digits
	if at+size < len(t.Source) || size == window { // The last word may go on.
		size = bits.Len64(^inWord & (1<<size - 1))
		if inWord &= 1<<size - 1; b.letters|b.digits == 1<<window-1 {
			return t.longWord(at, &b)
		}
	}
	if cap(t.Bytes)-len(t.Bytes) < window+stride || cap(t.Words)-len(t.Words) < window/2 {
		t.grow(len(t.Source) - at)
	}
	// A carry runs through a word to the bit after it, if the word has any of the bits added.
	ends := (inWord << 1) &^ inWord
	lower, upper, digit := inWord+b.letters&^b.uppers, inWord+b.uppers, inWord+b.digits
	from, count := len(t.Bytes), len(t.Words)
	out, words := t.Bytes[:cap(t.Bytes)], t.Words[count:count+bits.OnesCount64(ends)]
	starts := inWord &^ (inWord << 1)
	for i := range words {
		start, end := bits.TrailingZeros64(starts)&63, bits.TrailingZeros64(ends)&63
		starts, ends = starts&(starts-1), ends&(ends-1)
		*(*[stride]byte)(out[from:]) = [stride]byte(b.folded[start:])
		if end-start > stride {
			copy(out[from:], b.folded[start:end])
		}
		w := &words[i]
		w.Start, w.End, w.From = int32(at+start), int32(at+end), int32(from)
		from += end - start
		w.To = int32(from)
		w.Shape = bit(lower, end)*Lower | bit(upper, end)*Upper | bit(digit, end)*Digit | bit(b.uppers, start)*Initial
	}
	t.Bytes, t.Words = t.Bytes[:from], t.Words[:count+len(words)]
	return at + size
}

// longWord folds the word that fills b, the window at Source[at:], and returns its end.
// It returns at if the word may go on beyond ASCII.
func (t *Text) longWord(at int, b *block) (end int) {
	out, shape := t.Bytes, bit(b.uppers, 0)*Initial
	for end = at; ; b.read(t.Source, end) {
		size := bits.TrailingZeros64(^(b.letters | b.digits))
		has := func(mask uint64) Shape { return Shape(min(mask&(1<<size-1), 1)) }
		shape |= has(b.letters&^b.uppers)*Lower | has(b.uppers)*Upper | has(b.digits)*Digit
		out = append(out, b.folded[:size]...)
		if end += size; size < window {
			break
		}
	}
	if end < len(t.Source) && t.Source[end] >= utf8.RuneSelf {
		return at
	}
	t.Words = append(t.Words, Word{Start: int32(at), End: int32(end), From: int32(len(t.Bytes)), To: int32(len(out)), Shape: shape})
	t.Bytes = slices.Grow(out, stride)
	return end
}

func bit(mask uint64, n int) Shape { return Shape(mask>>n) & 1 }

// grow makes room for a window, and for the usual yield of the bytes that are left.
func (t *Text) grow(left int) {
	left = min(left, max(len(t.Bytes), 256<<10)) // only a window of them may be wanted
	if cap(t.Bytes)-len(t.Bytes) < window+stride {
		t.Bytes = slices.Grow(t.Bytes, left+window+stride)
	}
	if cap(t.Words)-len(t.Words) < window/2 {
		t.Words = slices.Grow(t.Words, max(len(t.Words), left/8)+window/2)
	}
}

// asciiShape is the Shape of each ASCII letter and digit, and 0 for other bytes.
var asciiShape = func() (table [256]Shape) {
	for c := 'a'; c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = Lower, Upper
	}
	for c := '0'; c <= '9'; c++ {
		table[c] = Digit
	}
	return table
}()
