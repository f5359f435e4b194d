package decode

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"crosswire/internal/detect/byteset"
)

// Skim is Walk for a visitor that seeks addresses, and has read text as it
// stands. It first leaves out what reads as words and numbers whichever way it
// is turned, which is most of most texts. The layers' spans do not lie in text.
//
// So it misses an encoding of fewer than 16 symbols that has neither a capital
// inside a word nor a digit beside a letter, and a turned IPv6 address that
// has no scheme.
func (w *Walker) Skim(text []byte, visit func(*Layer)) {
	if isShredded(text, '\n') || isShredded(text, '\r') {
		w.Walk(text, visit)
		return
	}
	w.survey.odd = w.survey.odd.reset(text)
	if w.excerpt = w.survey.odd.excerpt(w.excerpt[:0], text); len(w.excerpt) > 0 {
		w.survey.skimming = true
		w.spent -= expansion * (len(text) - len(w.excerpt))
		w.Walk(w.excerpt, visit)
		w.survey.skimming = false
	}
}

// isShredded reports whether two lines in a row are each a few symbols and no
// more. An encoding that is cut so finely has nothing odd in any one line.
func isShredded(text []byte, lineEnd byte) bool {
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

// oddities has a window for each 64 bytes of a text, and an empty one at each end.
type oddities []window

// The masks of such a window. They overlap, so that four tell more kinds of byte apart.
const (
	smalls      = iota // and bytes beyond ASCII
	capitals           // likewise
	hexRun             // digits, the letters to f, and spacers
	punctuation        // that isOdd must judge, and spacers
)

// alwaysOdd starts an escape, a seam, or a character that may be a wide or styled letter.
const alwaysOdd = "%&\\\x1f\xef\xf0\xf3"

var shapes = func() (table [256]uint32) {
	for c := range table {
		hex := radixes[hexRadix].values[c]
		for mask, member := range [...]bool{
			smalls: c >= 'a' && c <= 'z' || c >= 0x80, capitals: c >= 'A' && c <= 'Z' || c >= 0x80,
			hexRun: hex <= spacer, punctuation: hex == spacer || strings.IndexByte(".@+/"+alwaysOdd, byte(c)) >= 0,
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

func (o oddities) reset(text []byte) oddities {
	return append(appendWindows(append(o[:0], window{}), text, &shapes), window{})
}

// encoded marks the places in the text's window i that words and numbers do not
// have, and encodings do.
func (o oddities) encoded(i int) uint64 {
	previous, here, next := &o[i], &o[i+1], &o[i+2]
	afterLetter, beforeLetter := here.letters()<<1|previous.letters()>>63, here.letters()>>1|next.letters()<<63
	besideSmall := here.small()<<1 | previous.small()>>63 | here.small()>>1 | next.small()<<63
	return here.digits()&(afterLetter|beforeLetter) |
		here[capitals]&^here[smalls]&afterLetter&beforeLetter&besideSmall |
		longStretches(here.symbols(), next.symbols(), 1) | // 16 letters and digits
		longStretches(here[hexRun], next[hexRun], 8) // 23 bytes of hex, which spell 8 with spaces
}

// longStretches keeps the bits of here that start 15 and extra more set bits in a row.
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

// excerpt appends each token of text that is odd, with the words around it.
func (o oddities) excerpt(out, text []byte) []byte {
	const context = 48 // a number in groups, or the words that announce a host
	seen, copied := 0, 0
	for i := range len(o) - 2 {
		encoded := o.encoded(i)
		for marks := encoded | o[i+1].signs(); marks != 0 && seen < (i+1)*windowSize; marks &= marks - 1 {
			at := i*windowSize + bits.TrailingZeros64(marks)
			if at < seen || encoded&marks&-marks == 0 && !isOdd(text, at) {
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

// isOdd reports whether the punctuation at text[i] may belong to an address that
// is reversed, under ROT13, escaped or in lookalike letters.
func isOdd(text []byte, i int) bool {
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
