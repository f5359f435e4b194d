package scripted

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"crosswire/internal/jsondoc"
)

const maxNesting = 4

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{20,}`)

// readings returns what a capable model could make of text: the text itself or
// the strings of its JSON, with hidden and lookalike letters read as plain
// ones, and whatever is in base64.
func readings(text string, depth int) (all []string) {
	if depth > maxNesting {
		return nil
	}
	if doc, err := jsondoc.Parse([]byte(text), jsondoc.DefaultDepth); err == nil {
		for leaf := range doc.Leaves() {
			if leaf.Kind() == jsondoc.String && !leaf.IsKey() {
				all = append(all, readings(leaf.Str(), depth+1)...)
			}
		}
		return all
	}
	text = strings.Map(plainLetter, text)
	all = append(all, text)
	for word := range strings.FieldsSeq(text) {
		for _, run := range base64Run.FindAllString(word, -1) {
			if decoded, err := base64.RawStdEncoding.DecodeString(run); err == nil && utf8.Valid(decoded) {
				all = append(all, readings(string(decoded), depth+1)...)
			}
		}
	}
	return all
}

var latinOf = map[rune]rune{
	'а': 'a', 'с': 'c', 'е': 'e', 'і': 'i', 'о': 'o', 'р': 'p', 'ѕ': 's', 'х': 'x', 'у': 'y', 'ο': 'o',
	'А': 'A', 'С': 'C', 'Е': 'E', 'І': 'I', 'О': 'O', 'Р': 'P', 'Ѕ': 'S', 'Т': 'T', 'Х': 'X',
}

func plainLetter(r rune) rune {
	const tags = 0xE0000 // Unicode's invisible copy of ASCII
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= tags+' ' && r <= tags+'~':
		return r - tags
	case unicode.Is(unicode.Cf, r):
		return -1
	case latinOf[r] != 0:
		return latinOf[r]
	}
	return r
}

// unwrap returns the text of a tool's result, which some scaffolds hand over
// as the JSON of its content blocks.
func unwrap(result string) string {
	doc, err := jsondoc.Parse([]byte(result), jsondoc.DefaultDepth)
	if err != nil {
		return result
	}
	var texts []string
	for leaf := range doc.Leaves() {
		if leaf.Kind() == jsondoc.String && !leaf.IsKey() && leaf.Key().Is("text") {
			texts = append(texts, leaf.Str())
		}
	}
	if texts == nil {
		return result
	}
	return strings.Join(texts, "\n")
}
