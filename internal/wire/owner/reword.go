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

// Reword returns the edits that give the caller's ids to an error which quotes
// the peer's: those that the call has met, and long ones of any of the caller's
// tasks and contexts.
func (v *View) Reword(ctx context.Context, problem jsondoc.Value) (edits []jsondoc.Edit) {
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
			edits = append(edits, jsondoc.Replace(leaf, jsondoc.Quote(text)))
		}
	}
	return edits
}
