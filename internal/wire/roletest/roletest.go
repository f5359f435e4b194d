// Package roletest checks the roles that a wire gives to the parts of its messages.
package roletest

import (
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// Check parses each body, and compares the role of each leaf with the one that its
// text starts with: "prose:", "document:", "file:" or "handle:". Any other leaf, and every key,
// must be a field.
func Check(t *testing.T, role func(jsondoc.Value) message.Role, bodies map[string]string) {
	t.Helper()
	named := map[string]message.Role{"prose": message.Prose, "document": message.Document, "file": message.File, "handle": message.Handle}
	for name, body := range bodies {
		for leaf := range jsondoc.MustParse([]byte(body)).Leaves() {
			want := message.Field
			if word, _, ok := strings.Cut(leaf.Str(), ":"); ok && !leaf.IsKey() {
				want = named[word]
			}
			if got := role(leaf); got != want {
				t.Errorf("%s: %s at %s has role %d, want %d", name, leaf.Raw(), leaf.Path(jsondoc.Value.Exists), got, want)
			}
		}
	}
}
