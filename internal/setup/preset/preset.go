// Package preset suggests labels for well-known MCP servers. It goes by the
// command line or URL alone, and cannot tell what a server is set up to reach.
package preset

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

//go:embed presets.yaml
var data string

// A Preset is the labels of one implementation of a server.
type Preset struct {
	Title  string            `yaml:"title"`
	Match  []string          `yaml:"match"`
	SignIn bool              `yaml:"sign_in"` // at a URL, it needs OAuth unless it is sent a token
	Note   string            `yaml:"note"`
	Labels map[string]string `yaml:"labels"` // each with its reason
	Tools  []Tools           `yaml:"tools"`
}

// Tools is a group of tools that get further labels for one reason.
type Tools struct {
	Labels []string `yaml:"labels"`
	Why    string   `yaml:"why"`
	Names  []string `yaml:"names"`
}

// A Set is a list of presets.
type Set []Preset

// Load returns the presets that are built in.
func Load() (set Set, err error) {
	if err := yaml.Unmarshal([]byte(data), &set); err != nil {
		return nil, fmt.Errorf("read the label presets: %w", err)
	}
	return set, nil
}

// Find returns the preset for a command line or a URL, or the zero Preset. The
// earliest match counts, as later words are the server's own arguments.
func (s Set) Find(words ...string) (found Preset) {
	line := strings.ToLower(strings.ReplaceAll(strings.Join(words, " "), `\`, "/"))
	earliest := len(line)
	for _, p := range s {
		for _, text := range p.Match {
			if at := regexp.MustCompile(regexp.QuoteMeta(text) + `($|[^\w-])`).FindStringIndex(line); at != nil && at[0] < earliest {
				found, earliest = p, at[0]
			}
		}
	}
	return found
}
