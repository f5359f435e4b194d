package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// metaUnavailable is the key of _meta that names the servers missing from a
// merged result, each with the cause.
const metaUnavailable = "crosswire/unavailable"

// listings gives, for each list, the key of its items, the key that identifies one, and
// the server's capability.
var listings = map[string]struct{ key, id, capability string }{
	methodListTools:     {"tools", "name", "tools"},
	methodListPrompts:   {"prompts", "name", "prompts"},
	methodListResources: {"resources", "uri", "resources"},
	methodListTemplates: {"resourceTemplates", "uriTemplate", "resources"},
	methodListTasks:     {"tasks", "taskId", "tasks"},
}

func (c *mergedConn) initialize(ctx context.Context, req Request) jsonrpc.Frame {
	return newResult(req.Frame, append(introduce(c.tellAll(ctx, 0, req.Frame)), agreedVersion(req.Frame), literal("serverInfo", ownInfo))...)
}

func (c *mergedConn) discover(ctx context.Context, req Request) jsonrpc.Frame {
	reports := askAll(ctx, c, c.current(), func(ctx context.Context, m *member) (struct{}, error) {
		hello, err := resultOf(m.Call(ctx, Request{Frame: req.Frame, speaker: req.speaker}))
		m.greeted(hello)
		return struct{}{}, err
	})
	return asStateless(newResult(req.Frame, append(introduce(reports), field{"supportedVersions", versionList()})...), methodDiscover, []byte(ownInfo))
}

// introduce returns the capabilities and the instructions of all the servers.
func introduce(reports []report[struct{}]) []field {
	// Declare all three, since a server that joins later may offer any of them.
	capabilities := []byte(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true}}`)
	var sections []string
	for _, r := range reports {
		hello := r.member.greeting()
		capabilities = union(jsondoc.MustParse(capabilities), hello.Get("capabilities"))
		if r.err != nil {
			sections = append(sections, fmt.Sprintf("Server %q is not available: %s", r.member.name(), whyNot(r.err)))
		} else if said := hello.Get("instructions").Str(); said != "" {
			sections = append(sections, fmt.Sprintf("Server %q, whose tools start with %s, says:\n%s", r.member.name(), r.member.prefix, said))
		}
	}
	introduction := []field{{"capabilities", capabilities}, unavailable(reports)}
	if sections != nil {
		introduction = append(introduction, text("instructions", strings.Join(sections, "\n\n")))
	}
	return introduction
}

// unavailable returns the _meta that shows which servers failed.
func unavailable[T any](reports []report[T]) field {
	var failed []field
	for _, r := range reports {
		if r.err != nil {
			failed = append(failed, text(r.member.name(), whyNot(r.err)))
		}
	}
	if failed == nil {
		return field{}
	}
	return field{"_meta", object(field{metaUnavailable, object(failed...)})}
}

// list answers with every page of every server, as one page.
func (c *mergedConn) list(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	if req.Params().Get("cursor").Str() != "" {
		return jsonrpc.Frame{}, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: a merged list has one page, and no cursor")
	}
	reports := askAll(ctx, c, c.current(), func(ctx context.Context, m *member) ([][]byte, error) {
		return m.list(ctx, Request{Frame: req.Frame, Headers: req.Headers, Version: req.Version, speaker: req.speaker})
	})
	var items [][]byte
	for _, r := range reports {
		items = append(items, r.value...)
	}
	reply := newResult(req.Frame, field{listings[req.Method()].key, array(items...)}, unavailable(reports))
	if isStateless(req.Frame) {
		reply = asStateless(reply, req.Method(), []byte(ownInfo))
	}
	return reply, nil
}

// list returns the server's items under their merged names, and notes what it
// needs to route requests for them.
func (m *member) list(ctx context.Context, req Request) ([][]byte, error) {
	listing := listings[req.Method()]
	if err := m.catchUp(ctx); err != nil || m.lacks(listing.capability) {
		return nil, err
	}
	items, err := listAll(ctx, m, req, listing.key, m.relay.limits)
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == jsonrpc.CodeMethodNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch req.Method() {
	case methodListResources:
		maps.DeleteFunc(m.uris, func(_ string, listed bool) bool { return listed })
	case methodListTemplates:
		m.templates = nil
	}
	listed := make([][]byte, len(items))
	for i, item := range items {
		switch req.Method() {
		case methodListTools, methodListPrompts:
			name := jsondoc.Quote(m.prefix + m.alias(item.Get("name").Str()))
			item = edit(jsonrpc.Frame{Value: item}, put(item, "name", name)).Value
		case methodListResources:
			m.uris[item.Get("uri").Str()] = true
		case methodListTemplates:
			m.templates = append(m.templates, item.Get("uriTemplate").Str())
		}
		listed[i] = item.Raw()
	}
	return listed, nil
}

// listen subscribes at every server to its part of the filter.
func (c *mergedConn) listen(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l := &listener{req: req, client: req.clientOr(c.client)}
	wanted := req.Params().Get("notifications")
	uris := map[*member][][]byte{}
	for uri := range wanted.Get("resourceSubscriptions").Elems() {
		if m, err := c.ownerOf(ctx, req, uri.Str()); err == nil {
			uris[m] = append(uris[m], uri.Raw())
		}
	}
	var subscriptions []*subscription
	for _, m := range c.current() {
		if filter := m.filter(wanted, uris[m]); filter != nil {
			part := Request{Frame: withParams(req.Frame, field{"notifications", object(filter...)}), speaker: req.speaker}
			subscriptions = append(subscriptions, keepListening(ctx, m, part, l.deliver))
		}
	}
	waiting, enough := context.WithTimeout(ctx, c.backend.wait)
	defer enough()
	granted := []byte("{}")
	for _, s := range subscriptions {
		part, _ := s.wait(waiting) // what a failed server would grant is left out
		granted = union(jsondoc.MustParse(granted), part)
	}
	l.acknowledge(granted)
	return l.finish(ctx, c.life)
}

// filter returns the part of a subscription's filter that concerns m.
func (m *member) filter(wanted jsondoc.Value, uris [][]byte) []field {
	var filter []field
	for _, list := range changingLists {
		if wanted.Get(list.filter).Kind() == jsondoc.True && !m.lacks(list.capability) {
			filter = append(filter, literal(list.filter, "true"))
		}
	}
	var tasks [][]byte
	for id := range wanted.Get("taskIds").Elems() {
		if strings.HasPrefix(id.Str(), m.prefix) {
			tasks = append(tasks, id.Raw())
		}
	}
	if uris != nil {
		filter = append(filter, field{"resourceSubscriptions", array(uris...)})
	}
	if tasks != nil {
		filter = append(filter, field{"taskIds", array(tasks...)})
	}
	return filter
}
