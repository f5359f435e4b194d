package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A kind is a sort of value: how it is read, and how the JSON Schema describes it.
type kind[T any] struct {
	schema schema
	read   func(r *reader, path string, n node, into *T)
}

// A key is one setting of a section that fills a T.
type key[T any] struct {
	kind[T]
	name     string
	fallback string
	missing  string // for a required key, the hint when it is absent
}

func field[T, V any](name string, k kind[V], at func(*T) *V, doc string) key[T] {
	read := func(r *reader, path string, n node, into *T) { k.read(r, path, n, at(into)) }
	return key[T]{name: name, kind: kind[T]{k.schema.with("description", doc), read}}
}

// or gives k a default, written as it would be in the file.
func (k key[T]) or(fallback string) key[T] {
	k.fallback, k.schema = fallback, k.schema.withDefault(fallback)
	return k
}

func (k key[T]) required(hint string) key[T] {
	k.missing = hint
	return k
}

// scalar is the kind of a single value, which parse gets with its variables expanded.
func scalar[T any](s schema, parse func(*reader, string) (T, *Error)) kind[T] {
	return kind[T]{s, func(r *reader, path string, n node, into *T) {
		if !r.isSingle(path, n) {
			return
		}
		text, ok := r.expand(path, n)
		if !ok {
			return
		}
		value, err := parse(r, text)
		if err != nil {
			r.reject(path, n.line, err)
			return
		}
		*into = value
	}}
}

func (r *reader) isSingle(path string, n node) bool {
	if n.shape > single {
		r.reject(path, n.line, mistake("must be a single value", "if it is text that holds brackets or a colon, put it in quotes"))
	}
	return n.shape <= single
}

func (r *reader) isMapping(path string, n node) bool {
	if n.shape == single || n.shape == sequence {
		r.reject(path, n.line, mistake("must hold keys and values", "write each as key: value, with a space after the colon and no dash in front"))
	}
	return n.shape == mapping || n.shape == empty
}

func listOf[T any](item kind[T]) kind[[]T] {
	return kind[[]T]{oneOrMany(item.schema), func(r *reader, path string, n node, into *[]T) {
		items := n.asList()
		*into = make([]T, len(items))
		for i, n := range items {
			at := fmt.Sprintf("%s[%d]", path, i)
			r.lines[at] = n.line
			item.read(r, at, n, &(*into)[i])
		}
	}}
}

// mapOf is the kind of a section whose keys the user chooses.
func mapOf[T any](checkKey func(string) *Error, value kind[T]) kind[map[string]T] {
	s := schema{"type": []string{"object", "null"}, "additionalProperties": value.schema}
	return kind[map[string]T]{s, func(r *reader, path string, n node, into *map[string]T) {
		if !r.isMapping(path, n) {
			return
		}
		*into = make(map[string]T, len(n.entries))
		for _, e := range n.entries {
			if err := checkKey(e.key); err != nil {
				r.reject(path, e.line, mistake(fmt.Sprintf("has the name %q, which %s", keyWord(e.key), err.Problem), err.Hint))
				continue
			}
			var v T
			r.lines[join(path, e.key)] = e.line
			value.read(r, join(path, e.key), e.value, &v)
			(*into)[e.key] = v
		}
	}}
}

// section is the kind of a section with fixed keys. A key without a value counts as absent.
func section[T any](keys ...key[T]) kind[T] {
	byName := map[string]key[T]{}
	for _, k := range keys {
		byName[k.name] = k
	}
	return kind[T]{sectionSchema(keys), func(r *reader, path string, n node, into *T) {
		if !r.isMapping(path, n) {
			return
		}
		for _, e := range n.entries {
			k, known := byName[e.key]
			if known && e.value.shape != empty {
				r.lines[join(path, k.name)] = e.line
				k.read(r, join(path, k.name), e.value, into)
			} else if !known && (path != "" || !strings.HasPrefix(e.key, "x-")) {
				r.unknownKey(path, e, slices.Sorted(maps.Keys(byName)))
			}
		}
		for _, k := range keys {
			switch at := join(path, k.name); {
			case r.has(at) || r.unusable[at]:
			case k.missing != "":
				r.reject(at, r.lines[path], mistake("is missing", k.missing))
			case k.fallback != "":
				k.read(r, at, node{shape: single, text: k.fallback}, into)
			case k.schema["properties"] != nil: // a nested section has defaults of its own
				k.read(r, at, node{}, into)
			}
		}
	}}
}

func (r *reader) unknownKey(path string, e entry, known []string) {
	problem, hint := fmt.Sprintf("unknown key %q", keyWord(e.key)), suggest(e.key, "keys here", known)
	meant, near := nearest(e.key, known)
	switch end := strings.IndexAny(e.key, ":= "); {
	case near:
	case end > 0 && slices.Contains(known, e.key[:end]):
		meant, hint = e.key[:end], "write key: value, with a space after the colon"
	case e.value.shape == empty: // perhaps the tail of a secret, as in {token: abc,def}
		problem, hint = "unknown key without a value", "put quotes around a value that holds a comma; "+hint
	case e.key == "args" && slices.Contains(known, "command"):
		hint = "arguments belong in command, as in command: [npx, -y, some-server]"
	}
	if meant != "" {
		r.unusable[join(path, meant)] = true
	}
	if path != "" {
		problem += " in " + path
	}
	r.report(e.line, problem, hint)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
