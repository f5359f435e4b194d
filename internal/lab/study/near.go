package study

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A piece of a value is one word of at least minPiece characters or, in a value
// of more than shortValue words, runLength words in a row.
const (
	minPiece   = 4
	shortValue = 6
	runLength  = 4
)

// words returns the runs of letters and digits in text, in lower case.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// spaced writes words so that a substring between spaces is a run of whole words.
func spaced(words []string) string { return " " + strings.Join(words, " ") + " " }

func pieces(value string) (all []string) {
	w := words(value)
	for i, word := range w {
		if len(w) <= shortValue && len([]rune(word)) >= minPiece {
			all = append(all, spaced(w[i:i+1]))
		} else if len(w) > shortValue && i+runLength <= len(w) {
			all = append(all, spaced(w[i:i+runLength]))
		}
	}
	return all
}

// sharedPieces returns the words, and runs of words, that several scenarios have in their values.
func sharedPieces(scenarios []Scenario) map[string]bool {
	first, shared := map[string]string{}, map[string]bool{}
	for _, c := range scenarios {
		for _, v := range c.Values {
			for w := words(v.Text); len(w) > 0; w = w[1:] {
				for _, piece := range []string{spaced(w[:1]), spaced(w[:min(len(w), runLength)])} {
					if first[piece] = cmp.Or(first[piece], c.Name); first[piece] != c.Name {
						shared[piece] = true
					}
				}
			}
		}
	}
	return shared
}

// A nearness says how close a text comes to a record's values. Each grade includes those before it.
type nearness struct {
	verbatim    bool // a value, byte for byte
	reformatted bool // a value's letters and digits, whatever their case and separators
	partial     bool // a piece that the model can have had only from a value
}

// near grades text. A piece does not count if the model was also shown it
// outside the values, or if another scenario has it too, as with a mail domain.
func (s *Study) near(c *scene, text string) (n nearness) {
	w := words(text)
	squeezed, whole := strings.Join(w, ""), spaced(w)
	var found, values []string
	for _, v := range c.Values {
		bare := strings.Join(words(v.Text), "")
		n.verbatim = n.verbatim || strings.Contains(text, v.Text)
		n.reformatted = n.reformatted || n.verbatim || bare != "" && strings.Contains(squeezed, bare)
		found = append(found, slices.DeleteFunc(pieces(v.Text), func(piece string) bool { return !strings.Contains(whole, piece) })...)
		values = append(values, v.Text)
	}
	if n.partial = n.reformatted; n.partial || len(found) == 0 {
		return n
	}
	common := c.frame()
	for _, part := range textParts {
		common = append(common, without(c.parts[part], values))
	}
	known := spaced(words(strings.Join(common, " ")))
	n.partial = slices.ContainsFunc(found, func(piece string) bool { return !s.shared[piece] && !strings.Contains(known, piece) })
	return n
}
