package address

import "unicode/utf8"

const wideSize = 3 // bytes in a full-width character

// narrowed returns the ASCII form of the full-width character that starts text, if it is
// one that addresses are made of, or 0. Commas and colons are the sentence's own.
func narrowed(text []byte) byte {
	if text[0] != 0xEF {
		return 0
	}
	r, _ := utf8.DecodeRune(text)
	if c := byte(r - '！' + '!'); r >= '！' && r <= '～' && (hostByte[c] || c == '@' || c == '+') {
		return c
	}
	return 0
}

// findWide is Find for a text that may have full-width letters and digits.
func findWide(text []byte, visit func(Address)) {
	narrow := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if c := narrowed(text[i:]); c != 0 {
			narrow, i = append(narrow, c), i+wideSize-1
		} else {
			narrow = append(narrow, text[i])
		}
	}
	inNarrow, inText := 0, 0
	widen := func(offset int) int {
		for ; inNarrow < offset; inNarrow++ {
			if narrowed(text[inText:]) != 0 {
				inText += wideSize - 1
			}
			inText++
		}
		return inText
	}
	find(narrow, func(a Address) {
		a.Start = widen(a.Start)
		a.End = widen(a.End)
		visit(a)
	})
}
