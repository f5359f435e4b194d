package guard

import (
	"context"
	"slices"

	"crosswire/internal/detect/personal"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// maskPersonal takes personal data out of what a peer that has mask set returns.
// It works on the body as the other checks left it.
func (in *Inspection) maskPersonal(ctx context.Context) error {
	peer, _ := in.policy.peer(in.m.Peer)
	if len(peer.Mask) == 0 || in.m.Direction != message.Response {
		return nil
	}
	if in.m.Kind == message.Control {
		return in.loosenSchemas(peer.Mask)
	}
	search := personal.Search{Types: peer.Mask, Remote: in.policy.detectors}
	layout := personal.Layout{Skip: isHandle, Encoded: isFile, Before: in.m.Before, After: in.m.After}
	if in.m.Protocol == "anp" { // all of a result is payload
		layout.Skip, layout.Encoded = func(leaf jsondoc.Value) bool { return leaf == in.Body.Get("id") }, func(jsondoc.Value) bool { return false }
	}
	doc, err := search.JSON(ctx, in.Body, layout)
	known := len(in.findings)
	if err := in.detectorFailed(err); err != nil {
		return err
	}
	for leaf, t := range doc.Found() {
		in.report(finding{Finding: message.Finding{Kind: message.PersonalData, Type: string(t)}, leaf: leaf, mask: maskSpan})
	}
	type place struct {
		leaf jsondoc.Value
		sort string
	}
	chosen := map[place]bool{}
	for i := known; i < len(in.findings); i++ {
		f := &in.findings[i]
		in.weigh(in.judge(f))
		chosen[place{f.leaf, f.Type}] = f.Action == message.Mask
	}
	if in.policy.observe || in.Action == message.Deny {
		return nil
	}
	key := in.guard.ledger.Digest(personal.KeyPurpose)
	masker := personal.Masker{Style: peer.MaskStyle, Key: key[:]}
	masked, err := doc.Mask(masker, func(leaf jsondoc.Value, t personal.Type) bool { return chosen[place{leaf, string(t)}] })
	if err != nil {
		in.Action, in.Reason = message.Deny, keysCollide
		return nil //nolint:nilerr // a refusal, with its reason
	}
	in.Body = masked
	return nil
}

// isHandle reports whether leaf is a name that the receiver must be able to use
// again, in a place where a protocol puts it.
func isHandle(leaf jsondoc.Value) bool {
	switch string(leaf.Key().Text()) {
	case "id", "taskId", "contextId", "messageId", "artifactId", "requestId", "progressToken", "requestState",
		"nextCursor", "nextPageToken", "uri", "uriTemplate", "url", "run_id", "session_id", "content_url":
		return !inPayload(leaf)
	}
	return false
}

// isFile reports whether leaf is where a protocol puts a file's bytes.
func isFile(leaf jsondoc.Value) bool {
	switch string(leaf.Key().Text()) {
	case "blob", "raw", "bytes":
		return !inPayload(leaf)
	case "content":
		return leaf.Parent().Get("content_encoding").Is("base64") && !inPayload(leaf)
	case "data":
		return leaf.Parent().Get("mimeType").Exists() && !inPayload(leaf.Parent())
	}
	return false
}

// inPayload reports whether v lies where a sender chooses the keys.
func inPayload(v jsondoc.Value) bool {
	for ; v.Exists(); v = v.Parent() {
		switch string(v.Key().Text()) {
		case "structuredContent", "data", "metadata", "arguments", "generic":
			return true
		}
	}
	return false
}

// loosenSchemas takes out of each tool's output schema what a masked value could
// break, because clients refuse a result that does not fit the schema they were given.
func (in *Inspection) loosenSchemas(types []personal.Type) (err error) {
	var edits []jsondoc.Edit
	for tool := range in.Body.Get("result", "tools").Elems() {
		edits = loosen(edits, tool.Get("outputSchema"), types)
	}
	if len(edits) > 0 && !in.policy.observe {
		in.Body, err = in.Body.With(edits...)
	}
	return err
}

func loosen(edits []jsondoc.Edit, schema jsondoc.Value, types []personal.Type) []jsondoc.Edit {
	for each := range schema.Elems() {
		edits = loosen(edits, each, types)
	}
	for key, value := range schema.Members() {
		switch key.Str() {
		case "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
			"multipleOf", "uniqueItems", "propertyNames", "not":
			edits = append(edits, jsondoc.Remove(value))
		case "enum", "const":
			if t, _ := personal.TypeOfName(schema.Key().Str()); slices.Contains(types, t) || len(personal.Find(value.Raw(), types...)) > 0 {
				edits = append(edits, jsondoc.Remove(value))
			}
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
			for _, inner := range value.Members() {
				edits = loosen(edits, inner, types)
			}
		case "oneOf": // loosened choices may overlap
			if edits = loosen(edits, value, types); !schema.Get("anyOf").Exists() {
				edits = append(edits, jsondoc.Replace(key, []byte(`"anyOf"`)))
			}
		case "items", "prefixItems", "additionalItems", "additionalProperties", "contains", "allOf", "anyOf", "then", "else":
			edits = loosen(edits, value, types)
		}
	}
	return edits
}
