package interop

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var snippet = regexp.MustCompile("(?s)\\(\\.\\./interop/([^)]+)\\):\n\n```\\w+\n(.*?)```\n")

// Each block of code in the manual follows a link to its source, and is a run
// of that file's lines at any one depth of indentation.
func TestManualQuotesTheTestedClients(t *testing.T) {
	manual := read(t, "../docs/clients.md")
	snippets := snippet.FindAllStringSubmatch(manual, -1)
	if blocks := strings.Count(manual, "```") / 2; len(snippets) != blocks {
		t.Errorf("%d of %d blocks follow a link to their source", len(snippets), blocks)
	}
	for _, s := range snippets {
		if !quotes(s[2], read(t, s[1])) {
			t.Errorf("%s does not have these lines:\n%s", s[1], s[2])
		}
	}
	for _, pattern := range []string{"python/*/*.py", "node/*.ts"} {
		sources, err := filepath.Glob(pattern)
		check(t, err)
		for _, source := range sources {
			if !strings.Contains(manual, "(../interop/"+filepath.ToSlash(source)+")") {
				t.Errorf("the manual does not mention %s", source)
			}
		}
	}
}

func quotes(snippet, source string) bool {
	for depth := range 17 {
		indented := strings.ReplaceAll("\n"+strings.TrimSuffix(snippet, "\n"), "\n", "\n"+strings.Repeat(" ", depth))
		if strings.Contains("\n"+source, indented+"\n") {
			return true
		}
	}
	return false
}
