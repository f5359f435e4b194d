package fold

import (
	"encoding/binary"
	"math/bits"
)

// Folding is the inner loop of every check, so ASCII is read eight bytes at a time.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	small = 0x20 * ones // the bit that makes a letter small; digits have it already
)

// eight returns the bytes from src[i], padded with zeros.
func eight(src []byte, i int) (x uint64) {
	if i+8 <= len(src) {
		return binary.LittleEndian.Uint64(src[i:])
	}
	for j := len(src) - 1; j >= i; j-- {
		x = x<<8 | uint64(src[j])
	}
	return x
}

// classify marks, in each byte's high bit, the letters and the digits that x
// starts with. It also returns how many there are.
func classify(x uint64) (letters, digits uint64, n int) {
	low := x &^ highs
	letters = (low | small + (0x80-'a')*ones) &^ (low | small + (0x7F-'z')*ones)
	digits = (low + (0x80-'0')*ones) &^ (low + (0x7F-'9')*ones)
	stop := (^(letters | digits) | x) & highs
	keep := (stop - 1) &^ stop & highs
	return letters & keep, digits & keep, bits.TrailingZeros64(stop) / 8
}

// bit returns s if marks has any bit set.
func bit(marks uint64, s Shape) Shape {
	return Shape((marks|-marks)>>63) * s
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
