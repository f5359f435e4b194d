package config

// A Placed is a value with the line where it stands, for checks that need the whole file.
type Placed[T any] struct {
	Value T
	Line  int
}

// At is k with the value's line.
func At[T any](k Kind[T]) Kind[Placed[T]] {
	return kind[Placed[T]]{k.schema, func(r *reader, path string, n node, into *Placed[T]) {
		into.Line = n.line
		k.read(r, path, n, &into.Value)
	}}
}

// Exact is text with the space around it, which may be empty. No variable is expanded in it.
func Exact() Kind[string] {
	return kind[string]{anyScalar(), func(r *reader, path string, n node, into *string) {
		if r.isSingle(path, n) && n.shape != empty {
			*into = n.text
		}
	}}
}

// InOrder is a section whose keys the user chooses, read in the order of the
// file. Name gives each value its key and that key's line, or refuses the key.
func InOrder[T any](value Kind[T], name func(into *T, key string, line int) *Error) Kind[[]T] {
	return kind[[]T]{MapOf(value).schema, func(r *reader, path string, n node, into *[]T) {
		if !r.isMapping(path, n) {
			return
		}
		*into = make([]T, len(n.entries))
		for i, e := range n.entries {
			at := join(path, e.key)
			r.lines[at] = e.line
			value.read(r, at, e.value, &(*into)[i])
			if err := name(&(*into)[i], e.key, e.line); err != nil {
				r.reject(at, e.line, err)
			}
		}
	}}
}

// OpenSection is a section with fixed keys, whose other keys are read together as rest.
func OpenSection[T, V any](rest Kind[V], at func(*T) *V, keys ...Key[T]) Kind[T] {
	fixed, known := section(keys...), map[string]bool{}
	for _, k := range keys {
		known[k.name] = true
	}
	return kind[T]{rest.schema, func(r *reader, path string, n node, into *T) {
		own, others := n, node{shape: mapping, line: n.line}
		own.entries = nil
		for _, e := range n.entries {
			if known[e.key] {
				own.entries = append(own.entries, e)
			} else {
				others.entries = append(others.entries, e)
			}
		}
		fixed.read(r, path, own, into)
		rest.read(r, path, others, at(into))
	}}
}
