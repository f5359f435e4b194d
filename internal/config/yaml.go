package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

type shape byte

const (
	empty shape = iota
	single
	sequence
	mapping
)

// A node is a YAML value with its aliases and merges resolved. A scalar keeps
// the text that was typed, so that 010 and 1.10 reach a child unchanged.
type node struct {
	shape   shape
	line    int
	text    string
	items   []node
	entries []entry
}

type entry struct {
	key   string
	line  int
	value node
}

const quoteHint = "put quotes around a value that holds \": \" or starts with one of ! & * @ % `, and around ${…} inside [ ] or { }"

// parseYAML returns the one document in text. It reports false after a syntax error.
func (r *reader) parseYAML(text string) (node, bool) {
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(text, err)
		return node{}, false
	}
	var root node
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive {
			continue
		}
		switch n := r.convert(doc.Body); {
		case root.shape == empty:
			root = n
		case n.shape != empty:
			r.report(n.line, "a second YAML document starts here", "remove the --- above it")
		}
	}
	return root, !r.garbled
}

// quoted matches the parts of the parser's messages that repeat the file.
var quoted = regexp.MustCompile(`".*"|'.{2,}'`)

func (r *reader) syntaxError(text string, err error) {
	line, cause := 0, "the file cannot be parsed"
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line, cause = syntax.GetToken().Position.Line, quoted.ReplaceAllString(syntax.GetMessage(), "…")
	}
	lines := strings.Split(text, "\n")
	if line > 0 && line <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		r.report(line, "this line is indented with a tab", "YAML indents with spaces only")
		return
	}
	hint := "check the indentation and the space after each colon; " + quoteHint
	if strings.Contains(cause, "escape") {
		hint = "put a value that holds backslashes in single quotes"
	}
	r.report(line, "not valid YAML: "+cause, hint)
}

func (r *reader) convert(from ast.Node) node {
	if from == nil {
		return node{}
	}
	tok := from.GetToken()
	n := node{shape: single, line: tok.Position.Line, text: tok.Value}
	switch from := from.(type) {
	case *ast.NullNode:
		n.shape = empty
		if tok.Type == token.ImplicitNullType {
			n.text = ""
		}
	case *ast.LiteralNode:
		n.text = from.Value.Value
	case *ast.SequenceNode:
		n.shape = sequence
		for _, item := range from.Values {
			n.items = append(n.items, r.convert(item))
		}
	case *ast.MappingNode:
		n.shape, n.entries = mapping, r.convertEntries(from.Values)
	case *ast.MappingKeyNode:
		return r.convert(from.Value)
	case *ast.AnchorNode:
		n = r.convert(from.Value)
		r.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		target, ok := r.anchors[from.Value.GetToken().Value]
		if !ok {
			r.garbled = true
			r.report(n.line, "this alias has no anchor above it", quoteHint)
		}
		return target
	case *ast.TagNode:
		if tok.Value != "!!str" {
			r.garbled = true
			r.report(n.line, "YAML takes a value that starts with ! for a tag", quoteHint)
		}
		return r.convert(from.Value)
	}
	return n
}

// convertEntries lists a mapping's own entries, then those that merge keys add.
func (r *reader) convertEntries(pairs []*ast.MappingValueNode) []entry {
	var entries, merged []entry
	lines := map[string]int{}
	for _, pair := range pairs {
		key, value := r.convert(pair.Key), r.convert(pair.Value)
		if pair.Key.IsMergeKey() {
			for _, source := range value.asList() {
				if source.shape != mapping {
					r.report(key.line, "<< merges only sections of keys", "write <<: *name, where &name marks a section")
				}
				merged = append(merged, source.entries...)
			}
		} else if first, ok := lines[key.text]; ok {
			r.report(key.line, fmt.Sprintf("key %q appears twice", keyWord(key.text)), fmt.Sprintf("join it with the one on line %d", first))
		} else {
			lines[key.text] = key.line
			entries = append(entries, entry{key.text, key.line, value})
		}
	}
	for _, e := range merged {
		if _, ok := lines[e.key]; !ok {
			lines[e.key] = e.line
			entries = append(entries, e)
		}
	}
	return entries
}

// asList takes a lone value for a list of one.
func (n node) asList() []node {
	if n.shape == sequence || n.shape == empty {
		return n.items
	}
	return []node{n}
}

// keyWord cuts a key short where a value may have run into it, as in {token:abc}.
func keyWord(key string) string {
	if i := strings.IndexAny(key, ":= \t"); i >= 0 {
		return key[:i+1] + "…"
	}
	return key
}
