package fold

import (
	"encoding/binary"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// lookalikes maps small letters to the Latin letters that they, or their
// capitals, pass for. Both cases share an entry so that case still folds.
var lookalikes = func() map[rune]string {
	table := map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'þ': "th"}
	for latin, others := range map[string]string{
		"a": "аαɑᴀ", "b": "вβьʙƅ", "c": "сϲᴄ", "d": "ԁđðᴅ", "e": "еεᴇ", "f": "ꜰϝ", "g": "ɡɢց",
		"h": "нһηħʜհ", "i": "іιıɪɩӏ", "j": "јϳȷᴊ", "k": "кκᴋ", "l": "łʟ", "m": "мμᴍ", "n": "νɴո",
		"o": "оοøᴏօ", "p": "рρᴘ", "q": "ԛ", "r": "ʀ", "s": "ѕꜱ", "t": "тτŧᴛ", "u": "ᴜս",
		"v": "ѵᴠ", "w": "ԝѡᴡ", "x": "хχ", "y": "уүυʏ", "z": "ζᴢ", "σ": "ς",
	} {
		for _, r := range others {
			table[r] = latin
		}
	}
	return table
}()

// A page holds the folded forms of 256 characters in a row.
type page [256]struct {
	text   string
	shape  Shape
	inWord bool
}

// pages covers the Basic Multilingual Plane. Each is worked out when first used.
var pages = func() (all [256]func() *page) {
	for n := range all {
		all[n] = sync.OnceValue(func() *page {
			p := new(page)
			for i := range p {
				text, shape, _, inWord := workOut(nil, utf8.AppendRune(nil, rune(n<<8|i)))
				p[i].text, p[i].shape, p[i].inWord = string(text), shape, inWord
			}
			return p
		})
	}
	return all
}()

// A narrowRune is the folded form of a character of two bytes, as most
// alphabets have, packed so that appending it takes no call.
type narrowRune struct {
	text  uint32
	size  uint8 // of text; 0 for a character that must go the long way
	shape Shape
}

var narrowRunes = sync.OnceValue(func() *[1 << 11]narrowRune {
	table := new([1 << 11]narrowRune)
	for r := utf8.RuneSelf; r < len(table); r++ {
		if text, shape, _, inWord := workOut(nil, utf8.AppendRune(nil, rune(r))); inWord && len(text) <= 4 {
			table[r] = narrowRune{binary.LittleEndian.Uint32(append(text, 0, 0, 0, 0)), uint8(len(text)), shape}
		}
	}
	return table
})

// Letters folds the characters of src that are not ASCII, and keeps the others,
// punctuation included. It returns nil if there are none to fold.
func Letters(src []byte) (out []byte) {
	if isASCII(src) {
		return nil
	}
	out = make([]byte, 0, len(src))
	var size int
	for ; len(src) > 0; src = src[size:] {
		var inWord bool
		if src[0] < utf8.RuneSelf {
			out, size = append(out, src[0]), 1
		} else if out, _, size, inWord = appendRune(out, src); !inWord {
			out = append(out, ' ')
		}
	}
	return out
}

func isASCII(text []byte) bool {
	for ; len(text) >= 8; text = text[8:] {
		if binary.LittleEndian.Uint64(text)&0x8080808080808080 != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

// appendRune folds the first character of src, which is not ASCII.
func appendRune(out, src []byte) (_ []byte, shape Shape, size int, inWord bool) {
	r, size := utf8.DecodeRune(src)
	switch {
	case r >= 0x4E00 && r <= 0x9FFF: // unified ideographs have no other form
		return append(out, src[0], src[1], src[2]), Lower | Unspaced, size, true
	case r > 0xFFFF:
		return workOut(out, src)
	}
	known := &pages[r>>8]()[byte(r)]
	return append(out, known.text...), known.shape, size, known.inWord
}

// workOut is appendRune from Unicode's own tables.
func workOut(out, src []byte) (_ []byte, shape Shape, size int, inWord bool) {
	r, size := utf8.DecodeRune(src)
	if ignorable(r) {
		return out, 0, size, true
	}
	parts := norm.NFKD.Properties(src).Decomposition()
	if r >= 0xAC00 && r <= 0xD7A3 { // Hangul decomposes by rule, not by table
		parts = norm.NFKD.Bytes(src[:size])
	} else if parts == nil {
		parts = src[:size]
	}
	for len(parts) > 0 {
		part, n := utf8.DecodeRune(parts)
		parts = parts[n:]
		switch {
		case unicode.IsDigit(part):
			out, shape = append(out, digitValue(part)), shape|Digit
		case unicode.IsUpper(part):
			out, shape = appendLetter(out, unicode.ToLower(part)), shape|Upper
		case unicode.IsLetter(part), unicode.Is(unicode.Mc, part):
			out, shape = appendLetter(out, part), shape|Lower
		}
	}
	if shape == Lower && isUnspaced(r) {
		shape |= Unspaced
	}
	return out, shape, size, shape != 0
}

func appendLetter(out []byte, r rune) []byte {
	if r >= utf8.RuneSelf {
		if latin, ok := lookalikes[r]; ok {
			return append(out, latin...)
		}
	}
	return utf8.AppendRune(out, r)
}

// digitValue relies on Unicode keeping each script's digits in order from zero.
func digitValue(r rune) byte {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + byte((r-zero)%10)
}

// ignorable reports whether r is an accent or takes no room on a page.
func ignorable(r rune) bool {
	return r == 0xAD || r >= 0x300 && unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}

func plainSeparator(gap []byte) byte {
	r, size := utf8.DecodeRune(gap)
	switch {
	case size != len(gap) || r < utf8.RuneSelf:
		return 0
	case unicode.IsSpace(r):
		return ' '
	case r >= 0x2010 && r <= 0x2013, r == 0x2212:
		return '-'
	case r == '’':
		return '\''
	case r >= '！' && r <= '～':
		return byte(r - '！' + '!')
	}
	return 0
}
