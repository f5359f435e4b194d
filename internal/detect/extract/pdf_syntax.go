package extract

import (
	"bytes"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"

	"crosswire/internal/detect/byteset"
)

// A PDF value (ISO 32000-1, section 7.3) is one of these, a float64, a []byte for a
// string, a []any or nil.
type (
	pdfName    string
	pdfKeyword string
	pdfRef     int
	pdfDict    map[pdfName]any
)

var (
	pdfSpace   = byteset.Of("\x00\t\n\f\r ")
	pdfRegular = func() (set byteset.Set) {
		for c := range set {
			set[c] = !pdfSpace[c] && strings.IndexByte("()<>[]{}/%", byte(c)) < 0
		}
		return set
	}()
)

// A pdfLexer reads values from data[at:].
type pdfLexer struct {
	job  *job
	data []byte
	at   int
}

func (l *pdfLexer) more() bool {
	for l.at = pdfSpace.End(l.data, l.at); l.at < len(l.data) && l.data[l.at] == '%'; l.at = pdfSpace.End(l.data, l.at) {
		for l.at < len(l.data) && l.data[l.at] != '\n' && l.data[l.at] != '\r' {
			l.at++
		}
	}
	return l.at < len(l.data) && l.job.spend(0)
}

func (l *pdfLexer) skip(prefix string) bool {
	ok := bytes.HasPrefix(l.data[l.at:], []byte(prefix))
	if ok {
		l.at += len(prefix)
	}
	return ok
}

func (l *pdfLexer) word() string {
	start := l.at
	l.at = pdfRegular.End(l.data, l.at)
	return string(l.data[start:l.at])
}

// value consumes at least one byte, if more reports true.
func (l *pdfLexer) value(depth int) any {
	const deepest = 32
	switch {
	case !l.more():
		return nil
	case depth < deepest && l.skip("<<"):
		dict := pdfDict{}
		for items := l.list(">>", depth); len(items) >= 2; items = items[2:] {
			key, _ := items[0].(pdfName)
			dict[key] = items[1]
		}
		return dict
	case depth < deepest && l.skip("["):
		return l.list("]", depth)
	case l.skip("("):
		return l.literal()
	case l.skip("<"):
		digits, _, _ := bytes.Cut(l.data[l.at:], []byte(">"))
		l.at = min(l.at+len(digits)+1, len(l.data))
		return pdfHex(digits)
	case l.skip("/"):
		name := l.word()
		if plain, err := url.PathUnescape(strings.ReplaceAll(name, "#", "%")); err == nil {
			name = plain
		}
		return pdfName(name)
	}
	word := l.word()
	if word == "" {
		l.at++
	} else if word[0] <= '9' {
		if n, err := strconv.ParseFloat(word, 64); err == nil {
			return n
		}
	}
	return pdfKeyword(word)
}

func (l *pdfLexer) list(end string, depth int) (items []any) {
	const itemCost = 16
	for l.more() && !l.skip(end) && l.job.spend(itemCost) {
		item := l.value(depth + 1)
		if n := len(items); item == pdfKeyword("R") && n >= 2 {
			items, item = items[:n-2], pdfRef(pdfNumber(items[n-2]))
		}
		items = append(items, item)
	}
	return items
}

func pdfNumber(v any) float64 {
	n, _ := v.(float64)
	return n
}

func pdfHex(digits []byte) []byte {
	out, _ := hex.AppendDecode([]byte{}, append(bytes.Join(bytes.Fields(digits), nil), '0')) // an odd last digit is followed by 0
	return out
}

// literal reads a string after its opening parenthesis.
func (l *pdfLexer) literal() []byte {
	out := []byte{}
	for open := 1; l.at < len(l.data); {
		c := l.data[l.at]
		switch l.at++; {
		case c == '(':
			open++
		case c == ')':
			if open--; open == 0 {
				return out
			}
		case c == '\\' && (l.skip("\r\n") || l.skip("\n") || l.skip("\r")):
			continue
		case c == '\\' && l.at < len(l.data):
			c = l.escape()
		}
		out = append(out, c)
	}
	return out
}

func (l *pdfLexer) escape() (c byte) {
	start := l.at
	for ; l.at < min(start+3, len(l.data)) && l.data[l.at]-'0' < 8; l.at++ {
		c = c<<3 | (l.data[l.at] - '0')
	}
	if l.at > start {
		return c
	}
	c = l.data[l.at]
	l.at++
	if i := strings.IndexByte("nrtbf", c); i >= 0 {
		return "\n\r\t\b\f"[i]
	}
	return c
}
