package decode

import "bytes"

// Esc starts a terminal code.
const Esc = 0x1B

// LongestCode is the size limit of a terminal code. It allows for two 24-bit colours and a few styles.
const LongestCode = 64

// CodeSize returns the size of the terminal code (an ECMA-48 control sequence) that text
// starts with, or 0. A code that carries a string, such as a link, does not count, since
// the string has to be read.
func CodeSize(text []byte) int {
	if bytes.HasPrefix(text, []byte("\x1b(B")) { // part of terminfo's reset
		return 3
	}
	if !bytes.HasPrefix(text, []byte("\x1b[")) {
		return 0
	}
	text = text[:min(len(text), LongestCode)]
	rest := bytes.TrimLeft(text[2:], "0123456789:;?")
	if len(rest) == 0 || !letter[rest[0]] {
		return 0
	}
	return len(text) - len(rest) + 1
}

// readCode reads a terminal code. A style gives nothing, since it may stand inside a word,
// and so does the erasure that grep writes after each. Other codes give a space.
func readCode(out, text []byte) ([]byte, int) {
	size := CodeSize(text)
	if size > 0 && text[1] == '[' && text[size-1] != 'm' && text[size-1] != 'K' {
		out = append(out, ' ')
	}
	return out, size
}

// WithoutCodes returns text without its terminal codes. It may return text itself.
func WithoutCodes(text []byte) []byte {
	at := bytes.IndexByte(text, Esc)
	if at < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for ; at >= 0; at = bytes.IndexByte(text, Esc) {
		var size int
		if out, size = readCode(append(out, text[:at]...), text[at:]); size == 0 {
			out, size = append(out, Esc), 1
		}
		text = text[at+size:]
	}
	return append(out, text...)
}
