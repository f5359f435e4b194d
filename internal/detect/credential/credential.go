// Package credential finds secrets in text by their form. The text is
// distrusted: time is linear in its length, whatever it holds.
//
// It cannot see a secret that has no telling prefix or name beside it, one that
// is encoded or cut up, or one that is dressed up as a placeholder.
package credential

import (
	"cmp"
	"slices"
)

// A Match is a credential at text[Start:End].
type Match struct {
	Type       string
	Start, End int
}

// IsGeneric reports whether only punctuation announces m, as in a URL. Every other
// credential has a telling prefix or name.
func (m Match) IsGeneric() bool { return m.Type == "url-password" }

// Find returns the credentials in text, in order and without overlaps.
func Find(text []byte) []Match {
	if len(text) < minPassword {
		return nil
	}
	// Of two matches that start together, the earlier finder names the type.
	found := findPrivateKeys(nil, text)
	found = findVendorTokens(found, text)
	found = findURLPasswords(found, text)
	found = findBearerTokens(found, text)
	found = findAssignments(found, text, ':')
	found = findAssignments(found, text, '=')
	slices.SortStableFunc(found, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })

	merged := found[:0]
	for _, m := range found {
		if last := len(merged) - 1; last >= 0 && m.Start < merged[last].End {
			merged[last].End = max(merged[last].End, m.End)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}
