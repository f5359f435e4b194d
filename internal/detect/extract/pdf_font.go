package extract

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A pdfFont says what text each code stands for (ISO 32000-1, section 9.10), and how wide it is.
type pdfFont struct {
	codeSize   int  // bytes
	unicode    bool // codes are UTF-16
	mac        bool
	text       map[int]string
	widths     map[int]float64 // in ems
	usualWidth float64
}

// entryCost is what one entry of a font's tables counts as.
const entryCost = 16

func pdfCode(v any) (code int) {
	data, _ := v.([]byte)
	for _, c := range data {
		code = (code<<8 | int(c)) & 0xFFFF
	}
	return code
}

func (font *pdfFont) appendText(out []byte, code int) (_ []byte, known bool) {
	switch text, ok := font.text[code]; {
	case ok:
		return append(out, text...), true
	case font.unicode:
		return utf8.AppendRune(out, rune(code)), true
	case font.codeSize == 2: // a map may leave out a few glyphs, such as ornaments
		return out, len(font.text) > 0
	case font.mac:
		return utf8.AppendRune(out, charmap.Macintosh.DecodeByte(byte(code))), true
	}
	return utf8.AppendRune(out, charmap.Windows1252.DecodeByte(byte(code))), true
}

func (f *pdfFile) font(v any) *pdfFont {
	ref, shared := v.(pdfRef)
	if shared && f.fonts[ref] != nil {
		return f.fonts[ref]
	}
	f.spend(partCost)
	dict := f.dict(v)
	font := &pdfFont{codeSize: 1, text: map[int]string{}, widths: map[int]float64{}}
	if shared {
		f.fonts[ref] = font
	}
	encoding, _ := f.object(dict["Encoding"]).value.(pdfName)
	font.mac = encoding == "MacRomanEncoding" || f.dict(dict["Encoding"])["BaseEncoding"] == pdfName("MacRomanEncoding")
	scale := 0.001
	if matrix := f.list(dict["FontMatrix"]); len(matrix) > 0 {
		scale = pdfNumber(matrix[0])
	}
	f.setWidths(font, int(pdfNumber(dict["FirstChar"])), f.list(dict["Widths"]), scale)
	if inner := f.list(dict["DescendantFonts"]); len(inner) > 0 {
		font.codeSize, font.unicode = 2, strings.Contains(string(encoding), "UCS2") || strings.Contains(string(encoding), "UTF16")
		f.compositeWidths(font, f.dict(inner[0]))
	}
	code := 0
	for _, item := range f.list(f.dict(dict["Encoding"])["Differences"]) {
		if name, ok := item.(pdfName); !ok {
			code = int(pdfNumber(item))
		} else if code++; glyphText(string(name)) != "" && f.spend(entryCost) {
			font.text[code-1] = glyphText(string(name))
		}
	}
	f.toUnicode(font, f.decode(f.object(dict["ToUnicode"])))
	return font
}

func (f *pdfFile) setWidths(font *pdfFont, first int, widths []any, scale float64) {
	if f.spend(entryCost * len(widths)) {
		for i, width := range widths {
			font.widths[first+i] = pdfNumber(width) * scale
		}
	}
}

// compositeWidths reads "first [widths]" and "first last width" (section 9.7.4.3).
func (f *pdfFile) compositeWidths(font *pdfFont, dict pdfDict) {
	if font.usualWidth = 1; dict["DW"] != nil {
		font.usualWidth = pdfNumber(dict["DW"]) / 1000
	}
	for items := f.list(dict["W"]); len(items) >= 2 && f.spend(0); items = items[2:] {
		first := int(pdfNumber(items[0]))
		if last, ok := items[1].(float64); ok && len(items) >= 3 {
			f.setWidths(font, first, slices.Repeat(items[2:3], min(max(int(last)-first+1, 0), 1<<16)), 0.001)
			items = items[1:]
		} else {
			f.setWidths(font, first, f.list(items[1]), 0.001)
		}
	}
}

// toUnicode reads a character map (section 9.10.3).
func (f *pdfFile) toUnicode(font *pdfFont, cmap []byte) {
	for l := (pdfLexer{job: f.job, data: cmap}); l.more(); {
		switch keyword, _ := l.value(0).(pdfKeyword); keyword {
		case "beginbfchar":
			for items := l.list("endbfchar", 0); len(items) >= 2; items = items[2:] {
				f.mapCode(font, pdfCode(items[0]), items[1], 0)
			}
		case "beginbfrange":
			for items := l.list("endbfrange", 0); len(items) >= 3; items = items[3:] {
				first, last := pdfCode(items[0]), pdfCode(items[1])
				each, _ := items[2].([]any)
				for i := 0; i <= last-first && f.spend(1); i++ {
					if i < len(each) {
						f.mapCode(font, first+i, each[i], 0)
					} else {
						f.mapCode(font, first+i, items[2], i)
					}
				}
			}
		}
	}
}

// mapCode gives code a UTF-16 string, with offset added to its last character.
func (f *pdfFile) mapCode(font *pdfFont, code int, target any, offset int) {
	if data, _ := target.([]byte); len(data) >= 2 && f.spend(entryCost+len(data)) {
		text := []rune(string(appendUTF16(nil, data, binary.BigEndian)))
		text[len(text)-1] += rune(offset)
		font.text[code] = string(text)
	}
}

var glyphs = map[string]string{
	"space": " ", "period": ".", "comma": ",", "hyphen": "-", "endash": "-", "at": "@", "underscore": "_", "slash": "/", "colon": ":", "plus": "+",
	"zero": "0", "one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "six": "6", "seven": "7", "eight": "8", "nine": "9",
	"quoteright": "'", "quotesingle": "'", "germandbls": "ß", "fi": "fi", "fl": "fl", "ff": "ff", "ffi": "ffi", "ffl": "ffl",
}

var accents = map[string]string{
	"grave": "\u0300", "acute": "\u0301", "circumflex": "\u0302", "tilde": "\u0303", "dieresis": "\u0308", "ring": "\u030a", "caron": "\u030c", "cedilla": "\u0327",
}

// glyphText knows the names of the glyphs that values are commonly written in.
func glyphText(name string) string {
	if digits, ok := strings.CutPrefix(name, "uni"); ok {
		if r, err := strconv.ParseUint(digits, 16, 16); err == nil {
			return string(rune(r))
		}
	}
	if len(name) <= 1 {
		return name
	}
	if accent, ok := accents[name[1:]]; ok {
		return name[:1] + accent
	}
	return glyphs[name]
}
