package explain

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Printable spells out the characters that a terminal or a page would obey or not show.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Indented returns the lines of a JSON text, laid out for reading.
func Indented(raw []byte) []string {
	text := jsontext.Value(raw).Clone()
	_ = text.Indent(jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)) // on failure it stays as it was
	return strings.Split(string(text), "\n")
}

// Clock writes a time in this machine's zone.
func Clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// Prefixed returns prefix and text, or nothing if text is empty.
func Prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
