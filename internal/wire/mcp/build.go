package mcp

import (
	"bytes"
	"maps"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// A field is a key and its JSON text. One with nil text is left out.
type field struct {
	key string
	raw []byte
}

func text(key, value string) field { return field{key, jsondoc.Quote(value)} }

func literal(key, json string) field { return field{key, []byte(json)} }

func object(fields ...field) []byte {
	var members [][]byte
	for _, f := range fields {
		if f.raw != nil {
			members = append(members, slices.Concat(jsondoc.Quote(f.key), []byte(":"), f.raw))
		}
	}
	return enclose("{", members, "}")
}

func array(elems ...[]byte) []byte { return enclose("[", elems, "]") }

func enclose(open string, parts [][]byte, end string) []byte {
	return slices.Concat([]byte(open), bytes.Join(parts, []byte(",")), []byte(end))
}

// edit applies edits that the relay wrote, which never add a key twice.
func edit(f jsonrpc.Frame, edits ...jsondoc.Edit) jsonrpc.Frame {
	edited, err := f.With(edits...)
	if err != nil {
		panic(err)
	}
	return edited
}

// put is jsondoc.Set, but makes no edit if the member already has that JSON text.
func put(object jsondoc.Value, key string, raw []byte) jsondoc.Edit {
	if bytes.Equal(object.Get(key).Raw(), raw) {
		return jsondoc.Edit{}
	}
	return jsondoc.Set(object, key, raw)
}

// putIn returns the edits that set fields in the object at path below v, and
// create the objects that are missing on the way.
func putIn(v jsondoc.Value, path []string, fields ...field) []jsondoc.Edit {
	for i, key := range path {
		if v.Get(key).Kind() != jsondoc.Object {
			raw := object(fields...)
			for _, outer := range slices.Backward(path[i+1:]) {
				raw = object(field{outer, raw})
			}
			return []jsondoc.Edit{jsondoc.Set(v, key, raw)}
		}
		v = v.Get(key)
	}
	var edits []jsondoc.Edit
	for _, f := range fields {
		if f.raw != nil {
			edits = append(edits, put(v, f.key, f.raw))
		}
	}
	return edits
}

func withParams(f jsonrpc.Frame, fields ...field) jsonrpc.Frame {
	return edit(f, putIn(f.Value, []string{"params"}, fields...)...)
}

func withMeta(f jsonrpc.Frame, fields ...field) jsonrpc.Frame {
	return edit(f, putIn(f.Value, []string{"params", "_meta"}, fields...)...)
}

func withID(f jsonrpc.Frame, id []byte) jsonrpc.Frame { return edit(f, put(f.Value, "id", id)) }

func emptyResult(req jsonrpc.Frame) jsonrpc.Frame { return newResult(req) }

// newResult answers req with a result that is valid in req's era.
func newResult(req jsonrpc.Frame, fields ...field) jsonrpc.Frame {
	if isStateless(req) {
		fields = append(fields, text("resultType", "complete"))
	}
	return jsonrpc.NewResult(req.ID().Raw(), object(fields...))
}

func textContent(s string) []byte { return array(object(text("type", "text"), text("text", s))) }

func hasElems(array jsondoc.Value) bool {
	for range array.Elems() {
		return true
	}
	return false
}

// union combines two sets of capabilities or two filters: it joins objects and
// arrays, and prefers true to false and a to b.
func union(a, b jsondoc.Value) []byte {
	switch {
	case a.Kind() == jsondoc.Object && b.Kind() == jsondoc.Object:
		others := map[string]jsondoc.Value{}
		for key, value := range b.Members() {
			others[key.Str()] = value
		}
		var members []field
		for key, value := range a.Members() {
			members = append(members, field{key.Str(), union(value, others[key.Str()])})
			delete(others, key.Str())
		}
		for _, key := range slices.Sorted(maps.Keys(others)) {
			members = append(members, field{key, others[key].Raw()})
		}
		return object(members...)
	case a.Kind() == jsondoc.Array && b.Kind() == jsondoc.Array:
		var elems [][]byte
		for _, elem := range slices.AppendSeq(slices.Collect(a.Elems()), b.Elems()) {
			elems = append(elems, elem.Raw())
		}
		return array(elems...)
	case !a.Exists() || a.Kind() == jsondoc.False && b.Kind() == jsondoc.True:
		return b.Raw()
	}
	return a.Raw()
}
