package config

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind says how a value is read from one of Crosswire's other YAML files,
// such as a suite of the lab. Their mistakes are reported as a config's are.
type Kind[T any] = kind[T]

// A Key is one key of a section that fills a T.
type Key[T any] = key[T]

// Read reads a whole file of kind k. Its mistakes are returned together, as
// joined values of type *Error in the order of their lines.
func Read[T any](text []byte, file string, k Kind[T]) (value T, err error) {
	r := &reader{file: file, getenv: func(string) (string, bool) { return "", false }}
	root, ok, err := r.open(text)
	if ok {
		k.read(r, "", root, &value)
	}
	if len(r.mistakes) > 0 {
		err = r.joinMistakes()
	}
	return value, err
}

// Peek returns the text of one key at the top of a file, or "" if it has none.
func Peek(text []byte, file, key string) (string, error) {
	return Read(text, file, kind[string]{read: func(_ *reader, _ string, root node, into *string) {
		if i := slices.IndexFunc(root.entries, func(e entry) bool { return strings.EqualFold(e.key, key) }); i >= 0 {
			*into = strings.TrimSpace(root.entries[i].value.text)
		}
	}})
}

// Section is a section with fixed keys. Any other key is a mistake.
func Section[T any](keys ...Key[T]) Kind[T] { return section(keys...) }

// Optional is a key that may be absent.
func Optional[T, V any](name string, k Kind[V], at func(*T) *V) Key[T] { return field(name, k, at, "") }

// Required is a key whose absence is a mistake, with a hint for that case.
func Required[T, V any](name string, k Kind[V], at func(*T) *V, hint string) Key[T] {
	return field(name, k, at, "").required(hint)
}

// ListOf is a list. A lone value counts as a list of one.
func ListOf[T any](item Kind[T]) Kind[[]T] { return listOf(item) }

// MapOf is a section whose keys the user chooses.
func MapOf[T any](value Kind[T]) Kind[map[string]T] {
	return mapOf(func(string) *Error { return nil }, value)
}

// Text is text that is not empty, without the space around it. No variable is
// expanded in it.
func Text() Kind[string] { return verbatim() }

// OneOf is one of the lowercase choices, in any letter case.
func OneOf[T ~string](plural string, choices ...T) Kind[T] { return enum(plural, choices...) }

// Switch is true or false.
func Switch() Kind[bool] { return boolean() }

// Count is a whole number from 1 to most.
func Count(most int) Kind[int] { return count(most) }

// Checked is k with a further check, which runs only on a value that was read
// without a mistake, and may complete it. The check's Problem continues the
// value's path, as in "has no turns". It is reported on the value's line.
func Checked[T any](k Kind[T], check func(*T) *Error) Kind[T] {
	return kind[T]{k.schema.with("properties", nil), func(r *reader, path string, n node, into *T) {
		before := len(r.mistakes)
		if k.read(r, path, n, into); len(r.mistakes) > before {
			return
		}
		if err := check(into); err != nil {
			r.reject(path, n.line, err)
		}
	}}
}

// Known returns nil if word is among the choices, and otherwise a mistake for
// Checked that suggests the nearest. The noun is singular.
func Known(word, noun string, choices []string) *Error {
	if slices.Contains(choices, word) {
		return nil
	}
	return mistake(fmt.Sprintf("names the unknown %s %q", noun, keyWord(word)), suggest(strings.TrimSpace(word), "choices", choices))
}

// Table is a section that has exactly the given keys, read into a map. The hint
// is for a key that is absent.
func Table[K ~string, V any](names []K, value Kind[V], hint string) Kind[map[K]V] {
	var keys []key[[]V]
	for i, name := range names {
		keys = append(keys, Required(string(name), value, func(values *[]V) *V { return &(*values)[i] }, hint))
	}
	rows := section(keys...)
	return kind[map[K]V]{rows.schema, func(r *reader, path string, n node, into *map[K]V) {
		values := make([]V, len(names))
		rows.read(r, path, n, &values)
		*into = make(map[K]V, len(names))
		for i, name := range names {
			(*into)[name] = values[i]
		}
	}}
}
