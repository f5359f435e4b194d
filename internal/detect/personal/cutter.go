package personal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
)

const (
	// A long JSON text is cut after commas, into segments of at least this size.
	segmentSize = 16 << 10
	jsonSpace   = " \t\r\n"
)

// A segment is a stretch of a JSON text that starts and ends between two members or
// elements, or at the inside of a long string.
type segment struct {
	text    []byte
	opening []byte      // the brackets and keys that are open at its start, as in {"users":[
	closing []byte      // the brackets that close what is open at its end; nil for a text's last segment
	long    *longString // if text ends with the opening quote of a long string: that string
}

func sizeOf(run []segment) (size int) {
	for _, s := range run {
		size += len(s.text)
	}
	return size
}

func textOf(run []segment) []byte {
	text := make([]byte, 0, sizeOf(run))
	for _, s := range run {
		text = append(text, s.text...)
	}
	return text
}

// A cutter cuts JSON texts into segments. It follows only strings and brackets, and
// leaves it to the parser to say whether they are JSON.
type cutter struct {
	r        *bufio.Reader
	ended    bool
	inString bool   // the next segment starts with the closing quote of a long string
	path     []byte // the next segment's opening
	levels   []int  // where each open bracket is in path
}

// next returns the next segment. It gives up early on what cannot be JSON, and returns
// that as a last segment.
func (c *cutter) next() (segment, error) {
	s := segment{opening: slices.Clone(c.path)}
	quoted, escaped, begun := c.inString, false, false
	if c.inString {
		s.opening, c.inString = append(s.opening, '"'), false
	}
	var lastString [2]int
	for unquoted := 0; !c.ended && unquoted < chunk && len(c.levels) <= jsondoc.DefaultDepth; {
		b, err := c.r.ReadByte()
		if c.ended = errors.Is(err, io.EOF); c.ended {
			break
		} else if err != nil {
			return s, err
		}
		if s.text = append(s.text, b); quoted {
			if b < ' ' {
				break
			}
			quoted, escaped, lastString[1] = escaped || b != '"', !escaped && b == '\\', len(s.text)
			if at := lastString[0]; quoted && len(s.text)-at > chunk && c.path[len(c.path)-1] != '{' { // a value, not a key
				s.text, s.closing, s.long = s.text[:at+1], c.closing(), &longString{c: c, raw: s.text[at:], escaped: escaped}
				c.inString = true
				return s, nil
			} else if len(s.text) > MaxUnit {
				return s, ErrUnitTooLong
			}
			continue
		}
		unquoted++
		switch depth := len(c.levels); {
		case b == '{' || b == '[':
			c.levels, c.path = append(c.levels, len(c.path)), append(c.path, b)
		case depth == 0:
			if oneOf(b, "\r\n") && begun || !oneOf(b, jsonSpace) {
				return s, nil
			}
		case b == '}' || b == ']':
			c.levels, c.path, begun = c.levels[:depth-1], c.path[:c.levels[depth-1]], true
		case b == '"':
			quoted, lastString[0] = true, len(s.text)-1
		case b == ':':
			c.path = append(append(c.path[:c.levels[depth-1]+1], s.text[lastString[0]:lastString[1]]...), ':')
			lastString = [2]int{}
		case b == ',':
			if c.path = c.path[:c.levels[depth-1]+1]; len(s.text) >= max(segmentSize, len(c.path)) {
				s.closing = c.closing()
				return s, nil
			}
		}
	}
	return s, nil
}

func (c *cutter) closing() (brackets []byte) {
	for _, at := range slices.Backward(c.levels) {
		if c.path[at] == '{' {
			brackets = append(brackets, '}')
		} else {
			brackets = append(brackets, ']')
		}
	}
	return brackets
}

// A longString reads the content of a JSON string, unescaped, and leaves the closing quote unread.
type longString struct {
	c       *cutter
	raw     []byte // read from c and not yet unescaped, from the opening quote on
	escaped bool   // the next byte follows a backslash
	content bytes.Buffer
	done    bool
}

func (l *longString) Read(p []byte) (int, error) {
	if l.content.Len() == 0 && !l.done {
		if err := l.readRaw(); err != nil {
			return 0, err
		}
		content, err := jsontext.AppendUnquote(nil, append(l.raw, '"'))
		if err != nil {
			return 0, ErrBrokenString
		}
		l.content.Write(content)
		l.raw = l.raw[:1]
	}
	return l.content.Read(p)
}

// readRaw reads on to the end of the string, or to a place where no character is cut.
func (l *longString) readRaw() error {
	for len(l.raw) < 2*chunk {
		b, err := l.c.r.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if l.done = !l.escaped && b == '"'; l.done || !l.escaped && len(l.raw) > window && startsCharacter(l.raw[len(l.raw)-6:], b) {
			return l.c.r.UnreadByte()
		}
		l.raw, l.escaped = append(l.raw, b), !l.escaped && b == '\\'
	}
	return ErrBrokenString
}

var highSurrogate = regexp.MustCompile(`(?i)^\\ud[89ab]`)

// startsCharacter reports whether b surely starts a character, given the six bytes before it.
func startsCharacter(before []byte, b byte) bool {
	if b == '\\' {
		return !highSurrogate.Match(before)
	}
	return utf8.RuneStart(b) && bytes.IndexByte(before, '\\') < 0
}
