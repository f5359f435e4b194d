package a2a

import (
	"bytes"
	"slices"

	"crosswire/internal/jsondoc"
)

// An object is the members of a JSON object that is being written.
type object [][]byte

// raw adds a member from a JSON text, unless that is nil.
func (o object) raw(key string, text []byte) object {
	if text == nil {
		return o
	}
	return append(o, slices.Concat(jsondoc.Quote(key), []byte(":"), text))
}

// str adds a string, unless it is empty.
func (o object) str(key, s string) object {
	if s == "" {
		return o
	}
	return o.raw(key, jsondoc.Quote(s))
}

func (o object) bytes() []byte {
	return slices.Concat([]byte("{"), bytes.Join(o, []byte(",")), []byte("}"))
}

func array(elems [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elems, []byte(",")), []byte("]"))
}

// given reports whether v is present and not null.
func given(v jsondoc.Value) bool { return v.Exists() && v.Kind() != jsondoc.Null }

// mustEdit makes edits that cannot repeat a key: removals, replaced values, and
// one Set for each key.
func mustEdit(v jsondoc.Value, edits []jsondoc.Edit) jsondoc.Value {
	edited, err := v.With(edits...)
	if err != nil {
		panic(err)
	}
	return edited
}
