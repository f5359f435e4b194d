package invisible

import "bytes"

const (
	escape = 0x1B
	bell   = 0x07
)

// colours holds a terminal's two colours: 0 for the default, else one more than
// a palette index, or rgb plus a 24-bit value.
type colours struct{ text, background int }

const rgb = 1 << 24

// judgeEscape returns the size of the ECMA-48 sequence that starts text, and
// whether it stays. Only legible styling does: the rest moves the cursor,
// erases, or carries a string that is not shown.
func (c *colours) judgeEscape(text []byte) (size int, keep bool) {
	skip := func(i int, first, last byte) int {
		for i < len(text) && first <= text[i] && text[i] <= last {
			i++
		}
		return i
	}
	switch {
	case len(text) == 1:
	case text[1] == '[':
		end := skip(2, 0x20, 0x3F)
		if end == len(text) || text[end] < 0x40 || text[end] > 0x7E {
			break
		}
		parameters := text[2:end]
		// grep and gcc clear the rest of the line after each change of colour.
		return end + 1, text[end] == 'm' && c.apply(parameters) || text[end] == 'K' && (end == 2 || string(parameters) == "0")
	case bytes.ContainsAny(text[1:2], "]PX^_"):
		end := skip(2, 0x20, 0x7E)
		if end < len(text) && text[end] == bell {
			return end + 1, false
		}
		if bytes.HasPrefix(text[end:], []byte{escape, '\\'}) {
			return end + 2, false
		}
	case bytes.HasPrefix(text[1:], []byte("(B")): // part of terminfo's reset
		return 3, true
	}
	return 1, false
}

// apply takes on a style, unless it is malformed, conceals, or gives the text
// the colour of its background.
func (c *colours) apply(parameters []byte) bool {
	var buffer [32]int
	codes := buffer[:1]
	for _, b := range parameters {
		switch last := &codes[len(codes)-1]; {
		case b == ';' && len(codes) < len(buffer):
			codes = append(codes, 0)
		case '0' <= b && b <= '9' && *last < 100:
			*last = *last*10 + int(b-'0')
		default:
			return false
		}
	}
	next := *c
	for len(codes) > 0 {
		code, colour, used := readStyle(codes)
		switch codes = codes[used:]; code {
		case 0:
			next = colours{}
		case 8:
			return false
		case 38:
			next.text = colour
		case 48:
			next.background = colour
		}
	}
	if next.text != 0 && next.text == next.background {
		return false
	}
	*c = next
	return true
}

// readStyle reads one style, and gives any colour the code 38 for text or 48 for background.
func readStyle(codes []int) (code, colour, used int) {
	code = codes[0]
	switch extended := code == 38 || code == 48 || code == 58; {
	case extended && len(codes) >= 3 && codes[1] == 5:
		return code, codes[2] + 1, 3
	case extended && len(codes) >= 5 && codes[1] == 2:
		return code, rgb + codes[2]<<16 + codes[3]<<8 + codes[4], 5
	case code == 39 || code == 49:
		return code - 1, 0, 1
	case 30 <= code && code <= 47 && code%10 < 8:
		return code/10*10 + 8, code%10 + 1, 1
	case 90 <= code && code <= 107 && code%10 < 8:
		return code/10*10 - 52, code%10 + 9, 1
	}
	return code, 0, 1
}
