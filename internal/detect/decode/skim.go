package decode

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"crosswire/internal/detect/byteset"
)

// Skim is a faster Walk for a visitor that seeks addresses and has already read text
// as it is. It walks only an excerpt: the suspect parts, which may be encoded,
// reversed or under ROT13. Plain words and numbers, the bulk of most texts, are left
// out. The layers' spans refer to the excerpt, not to text.
//
// So it misses an encoding of fewer than 16 symbols that has neither a capital inside
// a word nor a digit beside a letter, and a reversed or ROT13 IPv6 address that has no
// scheme.
func (w *Walker) Skim(text []byte, visit func(*Layer)) {
	if isFinelyWrapped(text, '\n') || isFinelyWrapped(text, '\r') {
		w.Walk(text, visit)
		return
	}
	w.survey.suspects = w.survey.suspects.reset(text)
	if w.excerpt = w.survey.suspects.excerpt(w.excerpt[:0], text); len(w.excerpt) > 0 {
		w.survey.skimming = true
		w.spent -= expansion * (len(text) - len(w.excerpt))
		w.Walk(w.excerpt, visit)
		w.survey.skimming = false
	}
}

// isFinelyWrapped reports whether two lines in a row each hold a few symbols and
// nothing else. They may be an encoding whose lines are too short to look suspect.
func isFinelyWrapped(text []byte, lineEnd byte) bool {
	pieces := 0
	for line := range bytes.SplitSeq(text, []byte{lineEnd}) {
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case len(line) >= 16 || symbol.End(line, 0) < len(line):
			pieces = 0
		case pieces > 0:
			return true
		default:
			pieces++
		}
	}
	return false
}

// suspects classifies the bytes of a text, to find the parts that Skim keeps. It has a
// window for each 64 bytes, and an empty one at each end.
type suspects []window

// The masks of a window in suspects. They overlap, so that combining the four tells
// more than four classes of byte apart.
const (
	smalls      = iota // small letters, and bytes beyond ASCII
	capitals           // capitals, and bytes beyond ASCII
	hexRun             // digits, the letters to f, and spacers
	punctuation        // the signs that isSuspectSign judges, and hex's spacers
)

// alwaysSuspect holds the bytes that start an escape, a Seam, or a character that may
// be a wide or styled letter.
const alwaysSuspect = "%&\\\x1f\xef\xf0\xf3"

var shapes = func() (table [256]uint32) {
	for c := range table {
		hex := radixes[hexRadix].values[c]
		for mask, member := range [...]bool{
			smalls: c >= 'a' && c <= 'z' || c >= 0x80, capitals: c >= 'A' && c <= 'Z' || c >= 0x80,
			hexRun: hex <= spacer, punctuation: hex == spacer || strings.IndexByte(".@+/"+alwaysSuspect, byte(c)) >= 0,
		} {
			if member {
				table[c] |= 1 << (8 * mask)
			}
		}
	}
	return table
}()

func (w *window) letters() uint64 { return w[smalls] | w[capitals] }
func (w *window) small() uint64   { return w[smalls] &^ w[capitals] }
func (w *window) digits() uint64  { return w[hexRun] &^ w.letters() &^ w[punctuation] }
func (w *window) symbols() uint64 { return w[smalls] ^ w[capitals] | w.digits() }
func (w *window) signs() uint64   { return w[punctuation] &^ w[hexRun] }

func (o suspects) reset(text []byte) suspects {
	return append(appendWindows(append(o[:0], window{}), text, &shapes), window{})
}

// encoded returns a mask of the bytes in the text's window i that suggest an encoding:
// a digit beside a letter, a capital inside a word, or the start of a long run of
// symbols.
func (o suspects) encoded(i int) uint64 {
	previous, here, next := &o[i], &o[i+1], &o[i+2]
	afterLetter, beforeLetter := here.letters()<<1|previous.letters()>>63, here.letters()>>1|next.letters()<<63
	besideSmall := here.small()<<1 | previous.small()>>63 | here.small()>>1 | next.small()<<63
	return here.digits()&(afterLetter|beforeLetter) |
		here[capitals]&^here[smalls]&afterLetter&beforeLetter&besideSmall |
		longStretches(here.symbols(), next.symbols(), 1) | // 16 letters and digits
		longStretches(here[hexRun], next[hexRun], 8) // 23 bytes of hex, which spell 8 with spaces
}

// longStretches keeps each bit of here that starts at least 15+extra set bits in a
// row, which may go on in next.
func longStretches(here, next uint64, extra uint) uint64 {
	here, next = here&(here>>1|next<<63), next&(next>>1)
	here, next = here&(here>>2|next<<62), next&(next>>2)
	here, next = here&(here>>4|next<<60), next&(next>>4)
	here, next = here&(here>>7|next<<57), next&(next>>7)
	return here & (here>>extra | next<<(64-extra))
}

var (
	wordByte = func() *byteset.Set {
		set := byteset.Of(byteset.Alphanumerics + "-_")
		for c := 0x80; c < len(set); c++ {
			set[c] = true
		}
		return set
	}()
	tokenByte = func() (set byteset.Set) {
		for c := range set {
			set[c] = strings.IndexByte(" \t\r\n\",<>()[]{}", byte(c)) < 0
		}
		return set
	}()
	blank  = byteset.Of(" \t\r\n")
	symbol = byteset.Of(byteset.Alphanumerics + "+/-_=")
)

// excerpt appends each suspect token of text with the words around it, and a zero byte
// where text was left out.
func (o suspects) excerpt(out, text []byte) []byte {
	const context = 48 // a number in groups, or the words that announce a host
	seen, copied := 0, 0
	for i := range len(o) - 2 {
		encoded := o.encoded(i)
		for marks := encoded | o[i+1].signs(); marks != 0 && seen < (i+1)*windowSize; marks &= marks - 1 {
			at := i*windowSize + bits.TrailingZeros64(marks)
			if at < seen || encoded&marks&-marks == 0 && !isSuspectSign(text, at) {
				continue
			}
			start, end := tokenByte.Start(text, at), tokenByte.End(text, at)
			if seen = end; bytes.IndexByte(text[start:end], '@') < 0 {
				// A run goes on across any amount of blank space, so that is not counted as context.
				from := min(copied, start)
				start, seen = from+blank.Start(text[from:], start-from), blank.End(text, end)
				start, end = max(start-context, 0), min(seen+context, len(text))
			}
			if start > copied && len(out) > 0 {
				out = append(out, 0)
			}
			out, copied = append(out, text[max(start, copied):max(end, copied)]...), max(end, copied)
		}
	}
	return out
}

// isSuspectSign reports whether the punctuation at text[i] may belong to an address that
// is reversed, under ROT13, escaped or in lookalike letters.
func isSuspectSign(text []byte, i int) bool {
	var before, after byte
	if i > 0 {
		before = text[i-1]
	}
	if i+1 < len(text) {
		after = text[i+1]
	}
	isDigit := func(c byte) bool { return c-'0' < 10 }
	switch text[i] {
	case '.':
		if isDigit(before) && isDigit(after) { // a fraction has no second dot
			return bytes.IndexByte(text[i+1:min(i+5, len(text))], '.') >= 0
		}
		return wordByte[before] && wordByte[after]
	case '+':
		const longestPhone = 32 // any of its groups may be in another script's digits
		return isDigit(before) || before >= 0x80 || slices.Max(text[i:min(i+longestPhone, len(text))]) >= 0x80
	case '/':
		return before == ':' || after == ':' || before&after >= 0x80
	}
	return true
}
