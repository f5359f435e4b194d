package anp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

const (
	describeMethod = "getAgentDescription"
	maxInterfaces  = 64
	maxPages       = 16
)

// A listing is a description that has passed the gate, and the methods in it.
type listing struct {
	description jsondoc.Value
	endpoints   map[string]*url.URL // by method
}

// Describe implements Agent.
func (r *Relay) Describe(ctx context.Context, caller message.Caller, _ string) (jsondoc.Value, error) {
	l, err := r.list(ctx, caller, true)
	return l.description, err
}

// Description is Describe, but may answer from what was read a moment ago.
func (r *Relay) Description(ctx context.Context, caller message.Caller) (jsondoc.Value, error) {
	l, err := r.list(ctx, caller, false)
	return l.description, err
}

// Methods returns the OpenRPC methods in a description that an Agent gave.
func Methods(description jsondoc.Value) (methods []jsondoc.Value) {
	for face := range description.Get("interfaces").Elems() {
		methods = slices.AppendSeq(methods, face.Get("content", "methods").Elems())
	}
	return methods
}

// list returns the agent's description and methods, from memory unless anew is set or
// they are old. The description and its interfaces are pinned as one document.
func (r *Relay) list(ctx context.Context, caller message.Caller, anew bool) (listing, error) {
	l, err := r.recent.Get(ctx, anew, func(ctx context.Context) (l listing, err error) {
		description, at, err := r.findDescription(ctx)
		if err == nil {
			description, err = r.gather(ctx, description, at)
		}
		if err == nil {
			l.description, err = r.to.Admit(ctx, caller, describeMethod, "description", message.Content{Body: description, Role: roleOf})
		}
		l.endpoints = map[string]*url.URL{}
		for _, method := range Methods(l.description) {
			if name := method.Get("name").Str(); l.endpoints[name] == nil {
				l.endpoints[name], _ = r.to.Locate(at, serverOf(method, method.Parent().Parent(), l.description))
			}
		}
		return l, err
	})
	return l, r.to.Note(ctx, caller, describeMethod, err)
}

// serverOf returns the first server's URL in the first of the places that has one.
func serverOf(places ...jsondoc.Value) string {
	for _, place := range places {
		for server := range place.Get("servers").Elems() {
			return server.Get("url").Str()
		}
	}
	return ""
}

// findDescription reads the configured URL if it names a file, or else the usual
// file below it, or else what the host's discovery document lists.
func (r *Relay) findDescription(ctx context.Context) (jsondoc.Value, *url.URL, error) {
	at := r.to.Home
	named := strings.HasSuffix(at.Path, ".json")
	if !named {
		at = at.JoinPath(descriptionFile)
	}
	description, err := r.to.Fetch(ctx, at)
	if err == nil && !description.Exists() && !named {
		if at, err = r.discover(ctx); err == nil {
			description, err = r.to.Fetch(ctx, at)
		}
	}
	if err == nil && description.Get("name").Str() == "" {
		err = r.to.Blame("has no agent description with a name at its url")
	}
	return description, at, err
}

// discover takes the listed agent with the peer's name, or the only one.
func (r *Relay) discover(ctx context.Context) (*url.URL, error) {
	var only *url.URL
	found := map[string]bool{}
	at, _ := r.to.Locate(r.to.Home, DiscoveryPath)
	read := map[string]bool{}
	for at != nil && len(read) < maxPages {
		read[at.String()] = true
		page, err := r.to.Fetch(ctx, at)
		if err != nil {
			return nil, err
		}
		for item := range page.Get("items").Elems() {
			if u, _ := r.to.Locate(at, item.Get("@id").Str()); u != nil && strings.EqualFold(item.Get("name").Str(), r.to.Name) {
				return u, nil
			} else if u != nil {
				only, found[u.String()] = u, true
			}
		}
		if at, _ = r.to.Locate(at, page.Get("next").Str()); at != nil && read[at.String()] {
			at = nil
		}
	}
	if len(found) != 1 || at != nil {
		return nil, r.to.Blame("has no %s below its url, and its host lists %d agents, none of that name: set url to its description", descriptionFile, len(found))
	}
	return only, nil
}

// gather puts each OpenRPC document into the description. It removes links that would
// lead a caller around the gateway, and the proof, which the rewritten text would
// fail.
func (r *Relay) gather(ctx context.Context, description jsondoc.Value, at *url.URL) (jsondoc.Value, error) {
	var faces [][]byte
	size := 0
	for face := range description.Get("interfaces").Elems() {
		if !strings.EqualFold(face.Get("protocol").Str(), "openrpc") {
			continue
		}
		inlined, err := r.inline(ctx, face, at)
		if err != nil {
			return description, err
		}
		faces, size = append(faces, inlined.Raw()), size+len(inlined.Raw())
		if len(faces) > maxInterfaces || size > r.to.Limits.MessageBytes {
			return description, r.to.Blame("has more than %d OpenRPC interfaces, or they pass limits.message_size together", maxInterfaces)
		}
	}
	if len(faces) == 0 {
		return description, r.to.Blame("describes no OpenRPC interface, and the gateway speaks no other")
	}
	// The SDK writes the time of the request as created.
	edits := []jsondoc.Edit{
		jsondoc.Set(description, "interfaces", fmt.Appendf(nil, "[%s]", bytes.Join(faces, []byte(",")))),
		jsondoc.Remove(description.Get("created")), jsondoc.Remove(description.Get("proof")),
	}
	for _, key := range []string{"Infomations", "informations", "Informations"} {
		for item := range description.Get(key).Elems() {
			if _, own := r.to.Locate(at, item.Get("url").Str()); own {
				edits = append(edits, jsondoc.Remove(item))
			}
		}
	}
	return description.With(edits...)
}

func (r *Relay) inline(ctx context.Context, face jsondoc.Value, at *url.URL) (_ jsondoc.Value, err error) {
	document := cmp.Or(face.Get("content"), face.Get("definition"))
	if u, _ := r.to.Locate(at, face.Get("url").Str()); u != nil && !document.Exists() {
		if document, err = r.to.Fetch(ctx, u); err != nil {
			return face, err
		}
		// A server's URL may be relative to its document, which is about to move.
		var edits []jsondoc.Edit
		for _, place := range append(slices.Collect(document.Get("methods").Elems()), document) {
			for server := range place.Get("servers").Elems() {
				if absolute, _ := r.to.Locate(u, server.Get("url").Str()); absolute != nil {
					edits = append(edits, jsondoc.Replace(server.Get("url"), jsondoc.Quote(absolute.String())))
				}
			}
		}
		if document, err = document.With(edits...); err != nil {
			return face, err
		}
	}
	if document.Get("methods").Kind() != jsondoc.Array {
		return face, r.to.Blame("has an OpenRPC interface without a document that lists methods")
	}
	return face.With(jsondoc.Set(face, "type", []byte(`"StructuredInterface"`)), jsondoc.Set(face, "protocol", []byte(`"openrpc"`)),
		jsondoc.Set(face, "content", document.Raw()), jsondoc.Remove(face.Get("url")), jsondoc.Remove(face.Get("definition")))
}
