package config

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
)

var update = flag.Bool("update", false, "rewrite docs/crosswire.schema.json")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestSchemaFileIsCurrent(t *testing.T) {
	const file = "../../docs/crosswire.schema.json"
	if *update {
		equal(t, os.WriteFile(file, Schema(), 0o644), nil)
	}
	if read(t, file) != string(Schema()) {
		t.Error("stale: run go test ./internal/config -update")
	}
}

func TestSchemaJudgesFiles(t *testing.T) {
	var s jsonschema.Schema
	equal(t, json.Unmarshal(Schema(), &s), nil)
	resolved, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		read(t, example): true, "listen: 7420\nx-a: 1\nservers:": true, "mode: ${M}": true,
		"mode: x": false, "servers: {a: {comand: x}}": false, "callers: {a: {oidc: {}}}": false,
	} {
		var file any
		equal(t, yaml.Unmarshal([]byte(text), &file), nil)
		if err := resolved.Validate(file); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestManualListsEveryKeyWithItsDefault(t *testing.T) {
	manual := read(t, "../../docs/configuration.md")
	var walk func(schema)
	walk = func(s schema) {
		keys, _ := s["properties"].(schema)
		for name, k := range keys {
			row := strings.Join(regexp.MustCompile("(?m)^\\| `"+name+"` \\|.*").FindAllString(manual, -1), "\n")
			fallback, _ := json.Marshal(k.(schema)["default"])
			if want := strings.Trim(string(fallback), `"`); row == "" || want != "null" && !strings.Contains(row, "`"+want+"`") {
				t.Errorf("no row for %s with the default %s", name, want)
			}
			walk(k.(schema))
		}
		inner, _ := s["anyOf"].([]schema)
		if values, ok := s["additionalProperties"].(schema); ok {
			inner = append(inner, values)
		}
		for _, s := range inner {
			walk(s)
		}
	}
	walk(configKind().schema)
}
