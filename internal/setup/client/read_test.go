package client

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func FuzzAnEntryThatIsReadCanBeRedirected(f *testing.F) {
	f.Add(`{"mcpServers":{"a":{"command":"npx -y a","env":{"K":"v"}},"b":{"type":"http","url":"https://b.example","headers":{"H":"v"}}}}`)
	f.Add(`{"servers":{"a":{"command":"a","args":["x"],/* off */"disabled":true}},"projects":{"/p":{"mcpServers":{"c":{"command":"c"}}}}}`)
	m := Machine{OS: "linux", Dir: f.TempDir(), Getenv: func(string) (string, bool) { return "", false }}
	path := filepath.Join(m.Dir, ".cursor", "mcp.json")
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := m.Read(path)
		if err != nil {
			return
		}
		r := Redirect{Command: []string{"crosswire", "serve"}, Env: map[string]string{"K": "added"}}
		for _, e := range file.Entries {
			if e.Obstacle != "" {
				continue
			}
			r.Apply(e.Value)
			after := Entry{Client: e.Client, Value: e.Value}
			if problem := after.read(); problem != "" || !slices.Equal(after.Command, r.Command) || !r.InForce(e.Value) {
				t.Errorf("%q became %s: %s", e.At, e.Value.Raw(), problem)
			}
		}
	})
}
