// Package acp is the bridges' adapter for ACP: a Back for an ACP agent, and
// a Front that offers any peer as one.
package acp

import (
	"cmp"
	"encoding/base64"
	"fmt"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

// statusKey holds the news of a running task, in a run or a generic event.
const statusKey = "crosswire/status"

const plainText = "text/plain"

type wireMessage struct {
	Role  string     `json:"role"`
	Parts []wirePart `json:"parts"`
}

type wirePart struct {
	Name     string  `json:"name,omitempty"`
	Type     string  `json:"content_type"`
	Content  *string `json:"content,omitzero"`
	Encoding string  `json:"content_encoding,omitempty"`
	URL      string  `json:"content_url,omitempty"`
}

// wireAwait is an await_request or an await_resume, as the SDK has them.
type wireAwait struct {
	Type    string      `json:"type"`
	Message wireMessage `json:"message"`
}

func writeParts(parts []bridge.Part) []wirePart {
	written := make([]wirePart, len(parts))
	for i, p := range parts {
		w := wirePart{Name: p.Name, Type: cmp.Or(p.MediaType, "application/octet-stream")}
		switch p.Kind {
		case bridge.Text:
			w.Type, w.Content = cmp.Or(p.MediaType, plainText), &p.Text
		case bridge.Data:
			w.Type, w.Content = "application/json", new(string(p.Data))
		case bridge.Bytes:
			w.Encoding, w.Content = "base64", new(base64.StdEncoding.EncodeToString(p.Bytes))
		case bridge.Link:
			w.URL = p.URL
		}
		written[i] = w
	}
	return written
}

// A reader turns ACP's messages into parts, and notes what has no place in those.
type reader struct {
	uses []semantics.Feature
	err  error // the first
}

const messageKeys = "role parts created_at completed_at"

// noteUndefined notes the loss if v has a member that is not among the defined keys.
func (r *reader) noteUndefined(v jsondoc.Value, defined string) {
	r.uses = bridge.Join(r.uses, bridge.Dropped(v, defined, "")...)
}

func (r *reader) messages(list jsondoc.Value) (parts []bridge.Part) {
	n := 0
	for m := range list.Elems() {
		if n++; n == 2 {
			r.uses = append(r.uses, semantics.Messages)
		}
		r.noteUndefined(m, messageKeys)
		parts = append(parts, r.parts(m.Get("parts"))...)
	}
	return parts
}

func (r *reader) parts(list jsondoc.Value) (parts []bridge.Part) {
	for part := range list.Elems() {
		parts = append(parts, r.part(part)...)
	}
	return parts
}

// part converts one ACP part. It returns nothing for a part that holds only a citation
// or a trajectory.
func (r *reader) part(v jsondoc.Value) []bridge.Part {
	// A part has no free metadata, so this is the one name for all that it has besides content.
	if bridge.Undefined(v, "name", "content_type", "content", "content_encoding", "content_url").Exists() {
		r.uses = append(r.uses, semantics.Citations)
	}
	p := bridge.Part{Name: v.Get("name").Str(), MediaType: v.Get("content_type").Str()}
	content, link := v.Get("content"), v.Get("content_url")
	switch {
	case !present(content) && !present(link):
		return nil
	case present(content) == present(link), content.Kind() != jsondoc.String && link.Kind() != jsondoc.String:
		r.fail("needs either content or content_url, as a string")
	case present(link):
		p.Kind, p.URL = bridge.Link, link.Str()
	case v.Get("content_encoding").Is("base64"):
		var err error
		p.Kind = bridge.Bytes
		if p.Bytes, err = base64.StdEncoding.DecodeString(content.Str()); err != nil {
			r.fail("has content that is not base64")
		}
	default:
		if p.Text = content.Str(); p.MediaType == plainText {
			p.MediaType = ""
		}
	}
	return []bridge.Part{p}
}

// await reads a question or its answer. ACP allows any object, which is then carried as JSON text.
func (r *reader) await(v jsondoc.Value) []bridge.Part {
	if parts := v.Get("message", "parts"); parts.Kind() == jsondoc.Array {
		r.noteUndefined(v, "type message")
		r.noteUndefined(v.Get("message"), messageKeys)
		return r.parts(parts)
	}
	return asText(v)
}

func (r *reader) fail(problem string) {
	r.err = cmp.Or(r.err, fmt.Errorf("a part %s", problem))
}

func asText(v jsondoc.Value) []bridge.Part {
	if !present(v) {
		return nil
	}
	return []bridge.Part{{Text: string(v.Raw()), MediaType: "application/json"}}
}

func present(v jsondoc.Value) bool { return v.Exists() && v.Kind() != jsondoc.Null }
