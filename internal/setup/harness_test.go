package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/setup/client"
)

// A home is a user's machine in a temporary folder.
type home struct {
	Site
	t *testing.T
}

func lookup(env map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
}

func newHome(t *testing.T, files map[string]string) home {
	dir := t.TempDir()
	h := home{t: t, Site: Site{
		Machine: client.Machine{OS: "linux", Dir: filepath.Join(dir, "project"), Getenv: lookup(map[string]string{"HOME": dir})},
		Program: "/bin/crosswire", Config: filepath.Join(dir, "crosswire.yaml"), State: filepath.Join(dir, "state"),
	}}
	for name, text := range files {
		h.write(name, text)
	}
	return h
}

func (h home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h home) path(name string) string { return filepath.Join(h.Home(), name) }

func (h home) write(name, text string) {
	h.must(os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	h.must(os.WriteFile(h.path(name), []byte(text), 0o644))
}

func (h home) read(name string) string {
	text, err := os.ReadFile(h.path(name))
	h.must(err)
	return string(text)
}

func (h home) edit(name, old, replacement string) {
	h.t.Helper()
	if !strings.Contains(h.read(name), old) {
		h.t.Fatalf("no %q in %s", old, h.read(name))
	}
	h.write(name, strings.Replace(h.read(name), old, replacement, 1))
}

func (h home) survey() *Survey {
	h.t.Helper()
	s, err := h.Survey(h.Locate())
	h.must(err)
	for _, err := range s.Unreadable {
		h.must(err)
	}
	return s
}

func (h home) plan(choice Existing) *Plan {
	h.t.Helper()
	p, err := h.survey().Plan(choice)
	h.must(err)
	h.must(p.WriteConfig())
	return p
}

func (h home) apply(choice Existing) *Plan {
	h.t.Helper()
	p := h.plan(choice)
	for _, c := range p.Changes {
		_, err := h.Apply(c)
		h.must(err)
	}
	return p
}

func (h home) undo() (stuck []string) {
	h.t.Helper()
	records, err := h.Records()
	h.must(err)
	for _, r := range records {
		u, err := h.Undoing(r)
		h.must(err)
		h.must(u.Do())
		stuck = append(stuck, u.Stuck...)
	}
	return stuck
}

const (
	cursor  = ".cursor/mcp.json"
	desktop = ".config/Claude/claude_desktop_config.json"
	vscode  = "project/.vscode/mcp.json"
	code    = "project/.mcp.json"
)

func servers(entries string) string { return `{"mcpServers": {` + entries + `}}` }
