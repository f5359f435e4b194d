// Package jsonc reads and edits JSON with comments and trailing commas, and
// keeps every byte that an edit does not concern. Of two members with one name
// the last counts, as it does in the clients. No error quotes the text.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

const bom = "\ufeff"

// A Document is a parsed file.
type Document struct {
	Root Value
	bom  []byte
}

// A Value is a place in a Document. The zero Value is one that is missing.
type Value struct{ node *hujson.Value }

var position = regexp.MustCompile(`line \d+, column \d+`)

// Parse reads a file. One that holds nothing but comments has no Root.
func Parse(text []byte) (*Document, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not saved as UTF-8")
	}
	body := bytes.TrimPrefix(text, []byte(bom))
	d := &Document{bom: text[:len(text)-len(body)]}
	// hujson wants a line break after a last comment.
	body = slices.Concat(body, []byte("\n"))
	if hujson.Extra(body).IsValid() {
		return d, nil
	}
	root, err := hujson.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON at %s", position.FindString(err.Error()))
	}
	d.Root = Value{&root}
	return d, nil
}

// Bytes returns the text of a Document that has a Root.
func (d *Document) Bytes() []byte {
	return slices.Concat(d.bom, bytes.TrimSuffix(d.Root.node.Pack(), []byte("\n")))
}

// Exists reports whether v is there, even as null.
func (v Value) Exists() bool { return v.node != nil }

// Given reports whether v is there and is not null.
func (v Value) Given() bool { return v.Exists() && v.node.Value.Kind() != 'n' }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v.Exists() && v.node.Value.Kind() == '{' }

func (v Value) members() []hujson.ObjectMember {
	if !v.IsObject() {
		return nil
	}
	return v.node.Value.(*hujson.Object).Members
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func (v Value) index(name string) int {
	for i, m := range slices.Backward(v.members()) {
		if nameOf(m) == name {
			return i
		}
	}
	return -1
}

// Get follows a path of member names.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		i := v.index(name)
		if i < 0 {
			return Value{}
		}
		v = Value{&v.members()[i].Value}
	}
	return v
}

// Names lists an object's members in order, each once.
func (v Value) Names() (names []string) {
	seen := map[string]bool{}
	for _, m := range v.members() {
		if name := nameOf(m); !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// Text returns a string's content, or a number or boolean as it is written.
// It is "" for anything else.
func (v Value) Text() string {
	if !v.IsText() {
		return ""
	}
	return v.node.Value.(hujson.Literal).String()
}

// IsText reports whether v is a string, a number or a boolean.
func (v Value) IsText() bool {
	if !v.Given() {
		return false
	}
	_, ok := v.node.Value.(hujson.Literal)
	return ok
}

// Texts returns the items of a list, and whether v is such a list or not given.
func (v Value) Texts() (texts []string, ok bool) {
	if !v.Given() {
		return nil, true
	}
	array, ok := v.node.Value.(*hujson.Array)
	if !ok {
		return nil, false
	}
	for i := range array.Elements {
		item := Value{&array.Elements[i]}
		if !item.IsText() {
			return nil, false
		}
		texts = append(texts, item.Text())
	}
	return texts, true
}

// Raw returns v as it is written, with the comments inside it.
func (v Value) Raw() string {
	if !v.Exists() {
		return ""
	}
	return hujson.Value{Value: v.node.Value}.String()
}

// Equal reports whether two values differ at most in layout and member order.
func (v Value) Equal(other Value) bool { return v.canonical() == other.canonical() }

func (v Value) canonical() string {
	minimal, _ := hujson.Minimize([]byte(v.Raw())) // a missing value stays empty
	text := jsontext.Value(minimal)
	_ = text.Canonicalize(jsontext.AllowDuplicateNames(true)) // on failure it stays as it was
	return string(text)
}
