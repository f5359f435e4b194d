package owner

import (
	"context"
	"regexp"
	"strings"

	"crosswire/internal/jsondoc"
)

const (
	// A shorter word, or one without a digit, is not looked up: in "try again
	// in 5 seconds" the number is no task.
	shortestLookup = 8
	maxLookups     = 16
)

var word = regexp.MustCompile(`[\pL\pN_]+(?:[-.][\pL\pN_]+)*`)

// Reword replaces the peer's ids in the text of an error with the caller's. It
// finds the ids that v has already looked up, and long ids of any of the caller's
// tasks and contexts.
func (s *Swapped) Reword(ctx context.Context, v *View, problem jsondoc.Value) {
	lookups := 0
	swap := func(text string) string {
		long := len(text) >= shortestLookup && strings.ContainsAny(text, "0123456789")
		for _, kind := range []string{Task, Context} {
			if o, ok := v.byPeerID[name{kind, text}]; ok {
				return o.ID
			}
			if long && lookups < maxLookups {
				lookups++
				if o, err := v.Recognize(ctx, kind, text); err == nil {
					return o.ID
				}
			}
		}
		return text
	}
	var compounds []string // ids of several words, as in "jobs/7"
	for n, o := range v.byPeerID {
		if word.FindString(n.id) != n.id && (n.kind == Task || n.kind == Context) {
			compounds = append(compounds, n.id, o.ID)
		}
	}
	replacer := strings.NewReplacer(compounds...)
	for leaf := range problem.Leaves() {
		if leaf.Kind() != jsondoc.String || leaf.IsKey() {
			continue
		}
		if text := word.ReplaceAllStringFunc(replacer.Replace(leaf.Str()), swap); !leaf.Is(text) {
			s.Edits = append(s.Edits, jsondoc.Replace(leaf, jsondoc.Quote(text)))
		}
	}
}
