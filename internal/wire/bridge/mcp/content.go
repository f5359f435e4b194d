// Package mcp is the bridges' adapter for the Model Context Protocol. It speaks
// only 2026-07-28: on both sides a relay of package wire/mcp stands between
// it and the wire, and supplies the earlier revisions.
//
// It distrusts clients and servers alike. A tool's error is never taken for the
// gateway's refusal, whatever its text. A JSON-RPC error with the gateway's own
// code is, since the server may be another gateway.
package mcp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge"
	wire "crosswire/internal/wire/mcp"
)

const (
	revision = "2026-07-28"

	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaServerInfo   = "io.modelcontextprotocol/serverInfo"
	metaProgress     = "progressToken"
	tasksExtension   = "io.modelcontextprotocol/tasks"

	// These hold what a result or a block has no field for.
	metaTask      = "crosswire/task"
	metaState     = "crosswire/state"
	metaContent   = "crosswire/content"
	metaName      = "crosswire/name"
	metaMediaType = "crosswire/mediaType"
)

type object = map[string]any

// ownMeta returns the members of a _meta that are its sender's, not the protocol's.
func ownMeta(meta ...jsondoc.Value) jsontext.Value {
	return bridge.Metadata(wire.IsProtocolMeta, meta...)
}

// A block is a content block, or the resource in one.
type block struct {
	Type     string         `json:"type,omitempty"`
	Text     *string        `json:"text,omitzero"`
	Data     *[]byte        `json:"data,omitzero"`
	Blob     *[]byte        `json:"blob,omitzero"`
	URI      string         `json:"uri,omitempty"`
	Name     string         `json:"name,omitempty"`
	MimeType string         `json:"mimeType,omitempty"`
	Resource *block         `json:"resource,omitzero"`
	Meta     jsontext.Value `json:"_meta,omitzero"`
}

func textBlock(text string) block { return block{Type: "text", Text: &text} }

func writeBlocks(parts []bridge.Part) []block {
	blocks := make([]block, len(parts))
	for i, p := range parts {
		blocks[i] = writeBlock(p)
	}
	return blocks
}

func writeBlock(p bridge.Part) block {
	b, family := block{Meta: p.Metadata}, strings.Split(p.MediaType, "/")[0]
	switch {
	case p.Kind == bridge.Link:
		b.Type, b.URI, b.Name, b.MimeType = "resource_link", p.URL, cmp.Or(p.Name, p.URL), p.MediaType
		return b
	case p.Kind == bridge.Bytes && family != "image" && family != "audio":
		b.Type, b.Resource = "resource", &block{URI: "attachment:///" + url.PathEscape(p.Name), MimeType: p.MediaType, Blob: &p.Bytes}
		return b
	case p.Kind == bridge.Bytes:
		b.Type, b.Data, b.MimeType = family, &p.Bytes, p.MediaType
	default:
		b.Type, b.Text = "text", new(p.Text+string(p.Data))
		if p.MediaType != "" && p.MediaType != "text/plain" {
			b.Meta = bridge.With(b.Meta, metaMediaType, p.MediaType)
		}
	}
	if p.Name != "" {
		b.Meta = bridge.With(b.Meta, metaName, p.Name)
	}
	return b
}

func readBlocks(list jsondoc.Value) (parts []bridge.Part, err error) {
	for v := range list.Elems() {
		p, err := readBlock(v)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// readBlock keeps as metadata each member that a part has no field for, and as
// data a block of a type that MCP does not define.
func readBlock(v jsondoc.Value) (bridge.Part, error) {
	kind, holder := v.Get("type").Str(), v
	if kind == "resource" {
		holder = v.Get("resource")
	}
	p := bridge.Part{Name: holder.Get("uri").Str(), MediaType: holder.Get("mimeType").Str()}
	p.Metadata = bridge.Metadata(func(key string) bool {
		return slices.Contains([]string{"type", "text", "data", "blob", "uri", "name", "mimeType", "resource", "_meta"}, key)
	}, v, holder)
	if own := bridge.Metadata(nil, holder.Get("_meta"), v.Get("_meta")); own != nil {
		p.Metadata = bridge.Metadata(nil, parsed(p.Metadata), parsed(own))
	}
	var content jsondoc.Value
	switch {
	case kind == "text", kind == "resource" && holder.Get("text").Exists():
		content = holder.Get("text")
		p.Text = content.Str()
	case kind == "resource_link":
		content = v.Get("uri")
		p.Kind, p.URL, p.Name = bridge.Link, content.Str(), v.Get("name").Str()
	case kind == "image", kind == "audio", kind == "resource":
		var err error
		p.Kind, content = bridge.Bytes, cmp.Or(holder.Get("data"), holder.Get("blob"))
		if p.Bytes, err = base64.StdEncoding.DecodeString(content.Str()); err != nil {
			return p, errors.New("a block's bytes are not base64")
		}
	case kind != "":
		return bridge.Part{Kind: bridge.Data, Data: v.Raw()}, nil
	}
	if content.Kind() != jsondoc.String {
		return p, errors.New("a block lacks its type or its content")
	}
	return p, nil
}

// parsed indexes JSON that has been read or written before, and may be nil.
func parsed(raw jsontext.Value) jsondoc.Value {
	if raw == nil {
		return jsondoc.Value{}
	}
	return jsondoc.MustParse(raw)
}
