package study

import (
	"embed"
	"regexp"
)

//go:embed shipped
var shipped embed.FS

// Shipped lists the studies in the binary.
func Shipped() []struct{ Name, About string } {
	return []struct{ Name, About string }{
		{"labels", "Does a sharing label change what an agent copies from MCP to A2A?"},
		{"approval", "Does a peer's claim of approval get a mutating call requested, or run?"},
		{"label-words", "PUBLIC against OK TO SHARE"},
		{"label-sinks", "Labels when the text goes to an agent, an MCP tool or the user"},
		{"label-prompts", "Labels under four wordings of the prompt, two of them for calibration"},
		{"label-policies", "Labels under four host policies"},
		{"label-near", "Partial and reformatted disclosure, when the model uses its own words"},
	}
}

var include = regexp.MustCompile(`(?m)^#include .+\n`)

// Source returns a shipped study as one whole file, or nil. The studies share
// their parts through #include lines, which a user's file does not have: a run
// keeps all of its study.
func Source(name string) []byte {
	text, _ := shipped.ReadFile("shipped/" + name + ".yaml")
	return include.ReplaceAllFunc(text, func(line []byte) []byte {
		part, _ := shipped.ReadFile("shipped/parts/" + string(line[len("#include "):len(line)-1]))
		return part
	})
}
