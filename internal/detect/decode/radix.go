package decode

import (
	"bytes"
	"compress/gzip"
	"io"
	"unicode/utf8"
)

// Random bytes are printable about four times in ten, so how much text makes a
// decoding plausible depends on how much of its run the text fills.
const (
	wholeText = 5  // all of the run, but for a misaligned start
	mostText  = 9  // a third of it
	sureText  = 16 // any part of it
)

// Entries of radix.values that are not digits.
const (
	spacer  = 0xFD // may stand between whole bytes
	wrap    = 0xFE // may stand anywhere
	foreign = 0xFF
)

type radix struct {
	name   string
	bits   int // per symbol
	period int // symbols until bytes line up again
	values [256]byte
}

var radixes = [...]radix{
	newRadix("base64", 6, 4, "",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
	newRadix("base32", 5, 8, "", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyz234567"),
	newRadix("hex", 4, 2, " :,-", "0123456789abcdef", "0123456789ABCDEF"),
}

func newRadix(name string, bits, period int, spacers string, alphabets ...string) radix {
	r := radix{name: name, bits: bits, period: period}
	for c := range r.values {
		r.values[c] = foreign
	}
	r.values['\n'], r.values['\r'], r.values[Seam] = wrap, wrap, wrap
	for _, c := range spacers {
		r.values[c] = spacer
	}
	for _, alphabet := range alphabets {
		for value, c := range alphabet {
			r.values[c] = byte(value)
		}
	}
	return r
}

// skip returns the offset of the run's next symbol at or after i, or -1.
func (r *radix) skip(text []byte, i int) int {
	for wrapped := false; i < len(text); i++ {
		switch c := text[i]; {
		case r.bits == 4 && c == '0' && i+1 < len(text) && text[i+1] == 'x':
			i++
		case r.values[c] < spacer:
			return i
		case r.values[c] == wrap:
			wrapped = true
		case r.values[c] == foreign && (!wrapped || c != ' ' && c != '\t'):
			return -1
		}
	}
	return -1
}

// next returns the offset of the symbol after the one at i, or -1.
func (r *radix) next(text []byte, i int) int {
	if i+1 < len(text) && r.values[text[i+1]] < spacer && text[i+1] != '0' {
		return i + 1
	}
	return r.skip(text, i+1)
}

// unpack appends the bytes that symbols spell.
func (r *radix) unpack(out, symbols []byte) []byte {
	var held, count uint
	bits := uint(r.bits)
	for _, s := range symbols {
		held = held<<(bits&7) | uint(s)
		if count += bits; count >= 8 {
			count -= 8
			out = append(out, byte(held>>(count&7)))
		}
	}
	return out
}

// A collector gathers decoded stretches of text, one to a line.
type collector struct {
	text []byte
	at   []position
}

// A run is a sequence of one radix's symbols in a text.
type run struct {
	*radix
	text       []byte
	start, end int
}

// decodeRuns returns the text that l's runs of r spell, and the text of those
// that hold gzip. Either may be nil.
func (w *Walker) decodeRuns(l *Layer, r *radix) (text, inflated *Layer) {
	var plain, zipped collector
	src, shortest := l.Text, (wholeText*8+r.bits-1)/r.bits
	for i := 0; i+shortest <= len(src); i++ {
		// No run that is long enough starts at or before a foreign byte this near.
		if c := src[i+shortest-1]; r.values[c] == foreign && c != 'x' && c != '\t' && (c != ' ' || src[i+shortest-2] > ' ') {
			i += shortest - 1
			continue
		}
		if r.values[src[i]] >= spacer {
			continue
		}
		found := run{radix: r, text: src, start: r.skip(src, i)}
		w.symbols = w.symbols[:0]
		for at := found.start; at >= 0; at = r.next(src, at) {
			w.symbols, i = append(w.symbols, r.values[src[at]]), at+1
		}
		if found.end = i; len(w.symbols) >= shortest && !w.decodeRun(found, &plain, &zipped) {
			w.decodePieces(found, &plain)
		}
	}
	if len(plain.text) > 0 {
		text = l.child(r.name, plain.text)
		text.at = plain.at
		text.at = append(text.at, text.at[len(text.at)-1])
	}
	if len(zipped.text) > 0 {
		inflated = l.child(r.name+"+gzip", zipped.text)
		inflated.at, inflated.packed = zipped.at, true
	}
	return text, inflated
}

// decodeRun tries each alignment of w.symbols, and reports whether one held text.
func (w *Walker) decodeRun(r run, plain, zipped *collector) bool {
	before := len(plain.text)
	for shift := 0; shift < r.period && (len(w.symbols)-shift)*r.bits >= wholeText*8; shift++ {
		w.decoded = r.unpack(w.decoded[:0], w.symbols[shift:])
		if at := bytes.Index(w.decoded[:min(len(w.decoded), 64)], []byte("\x1f\x8b\x08")); at >= 0 {
			w.inflate(r, w.decoded[at:], zipped)
		}
		size := len(w.decoded)
		least := min(sureText, max(mostText, size/3), max(wholeText, size-2))
		if plain.add(r, shift, w.decoded, least) >= size-1 {
			break
		}
	}
	return len(plain.text) > before
}

// decodePieces finds a short encoded value that shares its run with other
// words, as in a URL's path or on a line of its own.
func (w *Walker) decodePieces(r run, plain *collector) {
	const longest = 512
	if r.end-r.start > longest {
		return
	}
	w.symbols = w.symbols[:0]
	for i, start := r.start, r.start; i <= r.end; i++ {
		if i < r.end && r.values[r.text[i]] < 62 {
			w.symbols = append(w.symbols, r.values[r.text[i]])
			continue
		}
		if len(w.symbols)*r.bits >= wholeText*8 && i-start < r.end-r.start {
			w.decoded = r.unpack(w.decoded[:0], w.symbols)
			plain.add(run{r.radix, r.text, start, i}, 0, w.decoded, len(w.decoded))
		}
		w.symbols, start = w.symbols[:0], i+1
	}
}

// add keeps the stretches of data that are text and at least least bytes long,
// and returns their total size. Data starts at symbol shift of r.
func (c *collector) add(r run, shift int, data []byte, least int) (kept int) {
	symbol, at := 0, r.start
	locate := func(offset int) position {
		for want := shift + offset*8/r.bits; symbol < want && at >= 0; symbol++ {
			at = r.next(r.text, at)
		}
		if at < 0 || at >= r.end {
			return whole(r.end)
		}
		return whole(at) + position(min(offset*8%r.bits, 1))
	}
	for start, end := nextText(data, 0, least); start < end; start, end = nextText(data, end, least) {
		c.text = append(append(c.text, data[start:end]...), '\n')
		for offset := start; offset <= end; offset++ {
			c.at = append(c.at, locate(offset))
		}
		kept += end - start
	}
	return kept
}

func (w *Walker) inflate(r run, data []byte, zipped *collector) {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return
	}
	// What precedes damage is still readable, so a read error changes nothing.
	data, _ = io.ReadAll(io.LimitReader(reader, int64(min(freeBytes-w.spent, maxLayer)+1)))
	if !w.spend(len(data)) {
		return
	}
	least := min(sureText, max(len(data), 1))
	for start, end := nextText(data, 0, least); start < end; start, end = nextText(data, end, least) {
		zipped.text = append(append(zipped.text, data[start:end]...), '\n')
	}
	if len(zipped.at) == 0 {
		zipped.at = []position{whole(r.start), 0}
	}
	zipped.at[1] = whole(r.end)
}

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
