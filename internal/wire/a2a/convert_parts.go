package a2a

import "crosswire/internal/jsondoc"

// fileKeys pairs the members of a part in 1.0 with those of its "file" in 0.3.
var fileKeys = []word{{"raw", "bytes"}, {"url", "uri"}, {"filename", "name"}, {"mediaType", "mimeType"}}

// The data of a 0.3 part must be an object. The official SDKs put anything else
// under "value", and set this key in the part's metadata.
const wrappedDataFlag = "data_part_compat"

// parts converts the parts of a message or an artifact.
func (t *converter) parts(holder jsondoc.Value) {
	if t.to == v03 {
		t.fill(holder, "parts", "[]")
	}
	for part := range holder.Get("parts").Elems() {
		if t.to == v03 {
			t.partTo03(part)
		} else {
			t.partTo10(part)
		}
	}
}

func (t *converter) partTo03(part jsondoc.Value) {
	switch data := part.Get("data"); {
	case given(part.Get("text")):
		t.tag(part, "text")
	case given(part.Get("raw")) || given(part.Get("url")):
		t.tag(part, "file")
		var file object
		for _, key := range fileKeys {
			file = file.raw(key.v03, part.Get(key.v10).Raw())
			t.remove(part.Get(key.v10))
		}
		t.set(part, "file", file.bytes())
	case data.Kind() == jsondoc.Object:
		t.tag(part, "data")
	case data.Exists():
		t.tag(part, "data")
		t.set(part, "data", object{}.raw("value", data.Raw()).bytes())
		t.fill(part, "metadata", `{"`+wrappedDataFlag+`":true}`)
		t.set(part.Get("metadata"), wrappedDataFlag, []byte("true"))
	}
}

func (t *converter) partTo10(part jsondoc.Value) {
	t.remove(part.Get("kind"))
	if file := part.Get("file"); file.Kind() == jsondoc.Object {
		var moved []string
		for _, key := range fileKeys {
			moved = append(moved, key.v03)
			if member := file.Get(key.v03); given(member) {
				t.set(part, key.v10, member.Raw())
			}
		}
		if unknown := membersExcept(file, moved...); len(unknown) > 0 {
			t.set(part, "file", unknown.bytes())
		} else {
			t.remove(file)
		}
	}
	flag, value := part.Get("metadata", wrappedDataFlag), part.Get("data", "value")
	if flag.Kind() == jsondoc.True && value.Exists() {
		t.remove(flag)
		t.set(part, "data", value.Raw())
	}
}
