// Package invisible removes text that a model reads and a person does not see.
// The text is distrusted: time is linear in its length.
//
// An invisible character stays only where writing needs it, and then one at a
// time, so a few bits can still ride on each emoji or letter of such a script.
// Text hidden by markup, carriage returns or backspaces is not seen.
package invisible

import (
	"bytes"
	"encoding/binary"
	"strconv"
	"unicode/utf8"
)

// Strip returns text without its invisible characters, and how many those were.
// If there are none, it returns text itself and allocates nothing. It never
// changes text, and stripping its result removes nothing more.
func Strip(text []byte) (clean []byte, removed int) {
	s := scanner{text: text}
	copied, settled := 0, 0
	for at := nextSuspect(text, 0); at < len(text); at = nextSuspect(text, settled) {
		if at > settled {
			s.base, _ = utf8.DecodeLastRune(text[settled:at])
			s.last, s.run = s.base, 0
		}
		size, keep := s.judge(at)
		if settled = at + size; keep {
			s.last, _ = utf8.DecodeLastRune(text[at:settled])
			s.run++
			continue
		}
		// Stray continuation bytes could join what is before the gap into a new character.
		for settled < len(text) && !utf8.RuneStart(text[settled]) {
			settled++
		}
		if clean == nil {
			clean = make([]byte, 0, len(text)-size)
		}
		clean = append(clean, text[copied:at]...)
		removed += utf8.RuneCount(text[at:settled])
		copied = settled
	}
	if removed == 0 {
		return text, 0
	}
	return append(clean, text[copied:]...), removed
}

// MayContain reports whether Strip might remove something from a string in
// rawJSON. It is never wrong when it says no.
func MayContain(rawJSON []byte) bool {
	if nextSuspect(rawJSON, 0) < len(rawJSON) {
		return true
	}
	for rest, found := rawJSON, true; found; {
		if _, rest, found = bytes.Cut(rest, []byte(`\u`)); len(rest) < 4 {
			break
		}
		unit, _ := strconv.ParseUint(string(rest[:4]), 16, 16)
		// These high surrogates lead to the suspects beyond U+FFFF.
		if isSuspect(rune(unit)) || unit == 0xD82F || unit == 0xD834 || 0xDB40 <= unit && unit <= 0xDB43 {
			return true
		}
	}
	return false
}

// isSuspect reports whether r has Unicode's Default_Ignorable_Code_Point
// property, marks an interlinear annotation, or starts a terminal sequence.
func isSuspect(r rune) bool {
	switch {
	case r < 0x2000:
		return r == escape || r == 0x9B || r == 0x9D || r == 0xAD || r == 0x34F || r == 0x61C ||
			in(r, 0x115F, 0x1160) || in(r, 0x17B4, 0x17B5) || in(r, 0x180B, 0x180F)
	case r < 0xFE00:
		return in(r, 0x200B, 0x200F) || in(r, 0x202A, 0x202E) || in(r, 0x2060, 0x206F) || r == 0x3164
	}
	return r <= 0xFE0F || r == 0xFEFF || r == 0xFFA0 || in(r, 0xFFF0, 0xFFFB) ||
		in(r, 0x1BCA0, 0x1BCA3) || in(r, 0x1D173, 0x1D17A) || in(r, 0xE0000, 0xE0FFF)
}

func in(r, first, last rune) bool { return first <= r && r <= last }

// leads marks the first bytes of suspects.
var leads = [256]bool{escape: true, 0xC2: true, 0xCD: true, 0xD8: true, 0xE1: true, 0xE2: true, 0xE3: true, 0xEF: true, 0xF0: true, 0xF3: true}

// nextSuspect returns the offset of the first suspect from i on, or len(text).
func nextSuspect(text []byte, i int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for i < len(text) {
		for ; i+8 <= len(text); i += 8 {
			// A high bit is set here for each byte that is not ASCII or is ESC.
			if word := binary.LittleEndian.Uint64(text[i:]); (word|(word^escape*ones-ones))&highBits != 0 {
				break
			}
		}
		for end := min(i+16, len(text)); i < end; i++ {
			if leads[text[i]] {
				if r, _ := utf8.DecodeRune(text[i:]); isSuspect(r) {
					return i
				}
			}
		}
	}
	return len(text)
}
