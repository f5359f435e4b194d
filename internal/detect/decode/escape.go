package decode

import (
	"bytes"
	"html"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escape reads one escaped character at the start of text. It appends the
// character and returns the bytes it used, or returns out and 0.
type escape struct {
	name string
	read func(out, text []byte) ([]byte, int)
}

// escapes is indexed by an escape's first byte.
var escapes = [256]*escape{
	'%':  {"percent", readPercent},
	'\\': {"json", readBackslash},
	'&':  {"html", readEntity},
	0xF3: {"tags", readTag},
	Esc:  {"terminal", readCode},
}

// escapeStarts lists the first bytes of escapes.
const escapeStarts = "%\\&\xF3\x1B"

// An escapeSearch remembers, for each of escapeStarts, the offset after the latest one
// that it found in a text. So it reads the text only once for each.
type escapeSearch [len(escapeStarts)]int

// next returns the first offset at or after from at which an escape may start, or len(text).
func (s *escapeSearch) next(text []byte, from int) int {
	first := len(text)
	for n := range s {
		if s[n] <= from {
			s[n] = len(text) + 1
			if at := bytes.IndexByte(text[from:], escapeStarts[n]); at >= 0 {
				s[n] = from + at + 1
			}
		}
		first = min(first, s[n]-1)
	}
	return first
}

const longestEscape = 32

// unescape undoes one level of every kind of escape in one pass. It returns nil
// if l has none.
func unescape(l *Layer) *Layer {
	var (
		out   collector
		kinds []string
		char  []byte
		done  int // l.Text[:done] is in out
		far   []span
	)
	copyUpTo := func(end int) {
		if at := farFromEscapes(l.Text, done, end); at.start < at.end {
			shift := len(out.text) - done
			far = append(far, span{at.start + shift, at.end + shift})
		}
		out.text = append(out.text, l.Text[done:end]...)
		out.at.addRange(done, end)
		done = end
	}
	var starts escapeSearch
	for i := starts.next(l.Text, 0); i < len(l.Text); i = starts.next(l.Text, i+1) {
		kind := escapes[l.Text[i]]
		// Each level of JSON inside JSON doubles a backslash; they are all one escape.
		start := i
		for l.Text[i] == '\\' && i+1 < len(l.Text) && l.Text[i+1] == '\\' {
			i++
		}
		var used int
		if char, used = kind.readAcrossSeams(char[:0], l.Text[i:]); used == 0 {
			continue
		}
		if !slices.Contains(kinds, kind.name) {
			kinds = append(kinds, kind.name)
		}
		if out.text == nil {
			out.text = make([]byte, 0, len(l.Text))
			out.at = positions{bases: make([]position, 0, len(l.Text)/groupSize+1), offsets: make([]uint8, 0, len(l.Text)+1)}
		}
		copyUpTo(start)
		out.text = append(out.text, char...)
		for range char {
			out.at.add(whole(start))
		}
		done = i + used
		i = done - 1
	}
	if kinds == nil {
		return nil
	}
	copyUpTo(len(l.Text))
	out.at.add(whole(done))
	child := l.child(strings.Join(kinds, "+"), out.text)
	child.at, child.escaped, child.repeated = out.at, true, far
	if l.Turned { // "50%" backwards is an escape, and no reason to read all of the text again
		return child.without(far)
	}
	return child
}

func (e *escape) readAcrossSeams(out, text []byte) ([]byte, int) {
	longest := longestEscape
	if text[0] == Esc {
		longest = LongestCode
	}
	text = text[:min(len(text), longest)]
	if bytes.IndexByte(text, Seam) < 0 {
		return e.read(out, text)
	}
	out, used := e.read(out, bytes.ReplaceAll(text, []byte{Seam}, nil))
	for i := 0; i < used; i++ {
		if text[i] == Seam {
			used++
		}
	}
	return out, used
}

func hexAt(text []byte, start, digits int) (rune, bool) {
	if len(text) < start+digits {
		return 0, false
	}
	var n rune
	for _, c := range text[start : start+digits] {
		value := radixes[hexRadix].values[c]
		if value >= spacer {
			return 0, false
		}
		n = n<<4 | rune(value)
	}
	return n, true
}

func readPercent(out, text []byte) ([]byte, int) {
	if c, ok := hexAt(text, 1, 2); ok {
		return append(out, byte(c)), 3
	}
	return out, 0
}

func readBackslash(out, text []byte) ([]byte, int) {
	if len(text) < 2 {
		return out, 0
	}
	switch text[1] {
	case 'n':
		return append(out, '\n'), 2
	case 'r':
		return append(out, '\r'), 2
	case 't':
		return append(out, '\t'), 2
	case '/':
		return append(out, '/'), 2
	case 'x':
		if c, ok := hexAt(text, 2, 2); ok {
			return append(out, byte(c)), 4
		}
	case 'u':
		r, ok := hexAt(text, 2, 4)
		if low, paired := hexAt(text, 8, 4); paired && utf16.IsSurrogate(r) && string(text[6:8]) == `\u` {
			return utf8.AppendRune(out, utf16.DecodeRune(r, low)), 12
		} else if ok {
			return utf8.AppendRune(out, r), 6
		}
	}
	return out, 0
}

func readEntity(out, text []byte) ([]byte, int) {
	end := 1
	for end < len(text) && (text[end] == '#' || radixes[0].values[text[end]] < 62) {
		end++
	}
	if end < len(text) && text[end] == ';' {
		end++
	} else if end < 3 || text[1] != '#' { // only a numeric reference may omit its semicolon
		return out, 0
	}
	entity := string(text[:end])
	if char := html.UnescapeString(entity); char != entity {
		return append(out, char...), end
	}
	return out, 0
}

// readTag reads one of Unicode's invisible copies of ASCII.
func readTag(out, text []byte) ([]byte, int) {
	const tagBase = 0xE0000
	if r, size := utf8.DecodeRune(text); r >= tagBase+' ' && r <= tagBase+'~' {
		return append(out, byte(r-tagBase)), size
	}
	return out, 0
}
