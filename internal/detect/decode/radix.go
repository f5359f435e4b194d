package decode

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
	// shortest is how many symbols spell wholeText bytes. A count of symbols goes
	// up by a byte's weight and is then masked, which clears it where a run must end.
	shortest int
	counts   [256]struct{ weight, mask uint8 }
}

var radixes = [...]radix{
	newRadix("base64", 6, 4, "",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
	newRadix("base32", 5, 8, "", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyz234567"),
	newRadix("hex", 4, 2, " :,-", "0123456789abcdef", "0123456789ABCDEF"),
}

func newRadix(name string, bits, period int, spacers string, alphabets ...string) radix {
	r := radix{name: name, bits: bits, period: period, shortest: (wholeText*8 + bits - 1) / bits}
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
	for c, value := range r.values {
		switch count := &r.counts[c]; {
		case value == wrap: // An indent may follow, so the run is worth a closer look.
			count.weight, count.mask = uint8(r.shortest), 0xFF
		case value < spacer:
			count.weight, count.mask = 1, 0xFF
		case value == spacer || c == 'x':
			count.mask = 0xFF
		}
	}
	return r
}

// find returns the first symbol at or after from that may start a run that is
// long enough, or -1.
func (r *radix) find(text []byte, from int) int {
	count, shortest := uint8(0), uint8(r.shortest)
	for i := from; i < len(text); i++ {
		c := &r.counts[text[i]]
		if count = (count + c.weight) & c.mask; count < shortest {
			continue
		}
		first := -1
		for j := i; j >= from && r.counts[text[j]].mask != 0; j-- {
			if r.values[text[j]] < spacer {
				first = j
			}
		}
		if first >= 0 {
			return first
		}
		count, from = 0, i+1
	}
	return -1
}

// mayBeText cheaply rules out most runs that are only a long word. What a short
// run must spell to count starts within three bytes of one of its symbols.
func (r *radix) mayBeText(symbols []byte) bool {
	if len(symbols)*r.bits >= (mostText+3)*8 {
		return true
	}
	var x uint64
	bits := uint(r.bits)
	for i := len(symbols) - 1; i >= 0; i-- {
		x = x>>(bits&63) | uint64(symbols[i])<<(-bits&63)
		if len(symbols)-i >= r.shortest && mayHoldText(x) {
			return true
		}
	}
	return false
}

// prefixAt reports whether text[i:] starts with hex's "0x".
func (r *radix) prefixAt(text []byte, i int) bool {
	return r.bits == 4 && text[i] == '0' && i+1 < len(text) && text[i+1] == 'x'
}

// skip returns the offset of the run's next symbol at or after i, or -1.
func (r *radix) skip(text []byte, i int) int {
	for wrapped := false; i < len(text); i++ {
		switch c := text[i]; {
		case r.prefixAt(text, i):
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
