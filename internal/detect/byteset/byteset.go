// Package byteset finds runs of chosen bytes in a text, for the detectors'
// inner loops, where a regular expression is too slow.
package byteset

// The members of common sets.
const (
	Digits        = "0123456789"
	Letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Alphanumerics = Letters + Digits
)

// A Set is true at each of its members.
type Set [256]bool

// Of returns the set of the bytes in members.
func Of(members string) *Set {
	var s Set
	for _, b := range []byte(members) {
		s[b] = true
	}
	return &s
}

// End returns where the run of members that starts at text[i] ends.
func (s *Set) End(text []byte, i int) int {
	for i < len(text) && s[text[i]] {
		i++
	}
	return i
}

// Start returns where the run of members that ends before text[i] starts.
func (s *Set) Start(text []byte, i int) int {
	for i > 0 && s[text[i-1]] {
		i--
	}
	return i
}

// Trim returns text without the members at its end.
func (s *Set) Trim(text []byte) []byte { return text[:s.Start(text, len(text))] }
