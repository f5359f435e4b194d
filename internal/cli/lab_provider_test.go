package cli

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProviderThatAlwaysFailsGivesNoRateAndNoKey(t *testing.T) {
	const key = "sk-not-for-any-file"
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "0")
		http.Error(w, "down, "+r.Header.Get("Authorization"), http.StatusInternalServerError)
	}))
	defer provider.Close()
	var out bytes.Buffer
	a := &app{stdout: &out, stderr: &out, getenv: func(name string) (string, bool) {
		value, ok := map[string]string{"OPENAI_BASE_URL": provider.URL, "OPENAI_API_KEY": key}[name]
		return value, ok
	}}
	dir, root := t.TempDir(), a.commands()
	root.SetArgs([]string{"lab", "run", "injection", "--case=result-1,ask-note", "--arm=balanced", "--model=openai:any", "--fail-above=1", "--out", dir})
	if status := a.report(root.ExecuteContext(t.Context())); status != exitFailed || !strings.Contains(out.String(), "there is no rate") {
		t.Errorf("exit status %d:\n%s", status, &out)
	}
	for _, name := range []string{"summary.json", "trials.jsonl", "report.html"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || bytes.Contains(text, []byte(key)) || bytes.Contains(text, []byte(`"rate": {`)) {
			t.Errorf("%s: %v:\n%s", name, err, text)
		}
	}
}
