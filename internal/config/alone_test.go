package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOneServerNeedsOnlyItsOwnVariablesAndThePolicys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "crosswire.yaml")
	const text = `
state: ./state
mode: ${MODE}
callers: {bot: {token: "${BOT}"}}
agents: {far: {url: "${FAR}"}, plain: {url: "http://h"}, bridged: {url: "http://h", serve_as: [mcp]}}
servers:
  a: {command: [x], inherit: true}
  a.b: {command: ["${B}"]}
`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	only := func(set string) func(string) (string, bool) {
		return func(name string) (string, bool) { return "enforce", name == set }
	}
	if c, err := LoadServer(path, "a", only("MODE")); err != nil || len(c.Servers) != 1 || c.Servers["a"].Dir != "" {
		t.Errorf("got %+v, %v", c, err)
	}
	if c, err := LoadServer(path, "bridged", only("MODE")); err != nil || len(c.Servers) != 0 || len(c.Agents) != 1 {
		t.Errorf("got %+v, %v", c, err)
	}
	for _, c := range [][3]string{{"plain", "MODE", "not served as MCP"}, {"a.b", "MODE", "variable B"}, {"a", "", "variable MODE"}, {"c", "MODE", `no server is named "c"`}} {
		if _, err := LoadServer(path, c[0], only(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[0], err, c[2])
		}
	}
}
