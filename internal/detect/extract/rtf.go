package extract

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"unicode/utf8"
)

// An rtfGroup is the state that braces save and restore.
type rtfGroup struct {
	hidden   bool // its text is not for reading
	fallback int  // characters that follow each \u, for older readers
}

type rtfReader struct {
	rtfGroup
	shown, other []byte
	skip         int // fallback characters still to come
}

func (j *job) rtf(data []byte) {
	if !j.spend(len(data)) {
		return
	}
	r := rtfReader{rtfGroup: rtfGroup{fallback: 1}}
	var outer []rtfGroup
	for len(data) > 0 {
		c := data[0]
		switch data = data[1:]; {
		case c == '{' && j.spend(16):
			outer = append(outer, r.rtfGroup)
		case c == '}' && len(outer) > 0:
			r.rtfGroup, outer, r.skip = outer[len(outer)-1], outer[:len(outer)-1], 0
			r.other = append(r.other, ' ')
		case c == '\\' && len(data) > 0:
			data = r.control(data)
		case c != '\r' && c != '\n':
			r.write(c)
		}
	}
	j.text(ToUTF8(r.shown))
	j.rest(ToUTF8(r.other))
}

func (r *rtfReader) write(char ...byte) {
	switch {
	case r.skip > 0:
		r.skip--
	case r.hidden:
		r.other = append(r.other, char...)
	default:
		r.shown = append(r.shown, char...)
	}
}

// control reads what follows a backslash, and returns the rest of data.
func (r *rtfReader) control(data []byte) []byte {
	after := bytes.TrimLeft(data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	word := data[:len(data)-len(after)]
	if len(word) == 0 {
		return r.symbol(data)
	}
	rest := bytes.TrimLeft(bytes.TrimPrefix(after, []byte("-")), "0123456789")
	n, _ := strconv.Atoi(string(after[:len(after)-len(rest)])) // 0 if there is no parameter
	switch string(word) {
	case "u":
		r.skip = 0
		r.write(utf8.AppendRune(nil, rune(n&0xFFFF))...)
		r.skip = r.fallback
	case "uc":
		r.fallback = min(n, 4)
	case "par", "line", "row", "page", "sect":
		r.write('\n')
	case "tab", "cell":
		r.write('\t')
	case "lquote", "rquote":
		r.write('\'')
	case "endash", "emdash":
		r.write('-')
	case "fonttbl", "colortbl", "stylesheet", "info", "pict":
		r.hidden = true
	}
	return bytes.TrimPrefix(rest, []byte(" "))
}

func (r *rtfReader) symbol(data []byte) []byte {
	switch c := data[0]; c {
	case '\'':
		if char, err := hex.AppendDecode(nil, data[1:min(3, len(data))]); err == nil && len(char) == 1 {
			r.write(ToUTF8(char)...)
			return data[3:]
		}
	case '*':
		r.hidden = true
	case '~':
		r.write(' ')
	case '_':
		r.write('-')
	case '-': // a place where a word may be broken
	default:
		r.write(c)
	}
	return data[1:]
}
