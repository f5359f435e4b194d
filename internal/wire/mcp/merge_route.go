package mcp

import (
	"context"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

const maxLinks = 100_000

// route returns the server that a request is for, and the request in its terms.
func (c *mergedConn) route(ctx context.Context, req Request) (*member, Request, error) {
	params := req.Params()
	var m *member
	var err error
	switch method := req.Method(); {
	case method == methodCallTool:
		return c.routeName(ctx, req, params.Get("name"), methodListTools)
	case method == methodGetPrompt:
		return c.routeName(ctx, req, params.Get("name"), methodListPrompts)
	case method == methodComplete && params.Get("ref", "type").Is("ref/prompt"):
		return c.routeName(ctx, req, params.Get("ref", "name"), methodListPrompts)
	case method == methodComplete:
		m, err = c.ownerOf(ctx, req, params.Get("ref", "uri").Str())
	case method == methodRead || method == methodSubscribe || method == methodUnsubscribe:
		m, err = c.ownerOf(ctx, req, params.Get("uri").Str())
	case aboutTasks(method):
		m, _, err = c.named(params.Get("taskId").Str())
	default:
		err = jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "this method names no server; send it to /mcp/NAME")
	}
	return m, req, err
}

// named returns the member whose prefix starts name, and the rest of name.
func (c *mergedConn) named(name string) (*member, string, error) {
	var prefixes []string
	for _, m := range c.current() {
		if rest, ok := strings.CutPrefix(name, m.prefix); ok {
			return m, rest, nil
		}
		prefixes = append(prefixes, m.prefix)
	}
	return nil, "", jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "unknown name: it must start with a server's prefix (%s)", strings.Join(prefixes, ", "))
}

func (c *mergedConn) routeName(ctx context.Context, req Request, name jsondoc.Value, list string) (*member, Request, error) {
	m, rest, err := c.named(name.Str())
	if err != nil {
		return nil, req, err
	}
	original, known := m.original(rest)
	if !known && respelled.MatchString(rest) {
		// The client knows the name from an earlier connection.
		if _, err := m.list(ctx, listRequest(req, list)); err != nil {
			return nil, req, err
		}
		original, _ = m.original(rest)
	}
	return m, req.with(jsondoc.Replace(name, jsondoc.Quote(original))), nil
}

// listRequest returns the relay's own request for a list, in the era of req.
func listRequest(req Request, method string) Request {
	list := ownRequest(method, nil)
	list.speaker = req.speaker
	if own := meta(req.Frame); isStateless(req.Frame) {
		list.Frame = withMeta(list.Frame, field{metaVersion, own.Get(metaVersion).Raw()},
			field{metaCapabilities, own.Get(metaCapabilities).Raw()}, field{metaClientInfo, own.Get(metaClientInfo).Raw()})
	}
	return list
}

// ownerOf returns the server that offers a resource. URIs get no server prefix,
// because results refer to them. A URI is never tried on several servers, since it may
// itself be private.
func (c *mergedConn) ownerOf(ctx context.Context, req Request, uri string) (*member, error) {
	members := c.current()
	claimants := strongestClaims(members, uri)
	if len(claimants) == 0 || claimants[0].claim(uri) == claimLinked {
		for _, method := range []string{methodListResources, methodListTemplates} {
			askAll(ctx, c, members, func(ctx context.Context, m *member) ([][]byte, error) { return m.list(ctx, listRequest(req, method)) })
		}
		claimants = strongestClaims(members, uri)
	}
	if len(claimants) == 0 {
		claimants = slices.DeleteFunc(members, func(m *member) bool { return m.lacks("resources") })
		if len(claimants) != 1 || !claimants[0].greeting().Exists() {
			code := codeResourceMissing
			if isStateless(req.Frame) {
				code = jsonrpc.CodeInvalidParams
			}
			return nil, &jsonrpc.Error{Code: code, Message: "no server lists this resource", Data: object(text("uri", uri))}
		}
	}
	if len(claimants) > 1 {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "servers %q and %q both offer this resource; read it at /mcp/NAME",
			claimants[0].name(), claimants[1].name())
	}
	return claimants[0], nil
}

// How strongly a server claims a URI. A template counts for more the longer its
// fixed beginning is.
const (
	claimLinked   = 1
	claimTemplate = 2
	claimListed   = 1 << 30
)

func strongestClaims(members []*member, uri string) []*member {
	var claimants []*member
	strongest := claimLinked
	for _, m := range members {
		switch claim := m.claim(uri); {
		case claim > strongest:
			claimants, strongest = []*member{m}, claim
		case claim == strongest:
			claimants = append(claimants, m)
		}
	}
	return claimants
}

func (m *member) claim(uri string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	claim := 0
	if listed, known := m.uris[uri]; listed || slices.Contains(m.templates, uri) {
		return claimListed
	} else if known {
		claim = claimLinked
	}
	for _, template := range m.templates {
		if fixed, _, _ := strings.Cut(template, "{"); strings.HasPrefix(uri, fixed) {
			claim = max(claim, claimTemplate+len(fixed))
		}
	}
	return claim
}

// noteLinks remembers the resources that a result links to, since the server need not
// list them.
func (m *member) noteLinks(content jsondoc.Value) {
	for block := range content.Elems() {
		if uri := block.Get("uri"); block.Get("type").Is("resource_link") && len(uri.Raw()) <= maxLogLine {
			m.mu.Lock()
			if _, known := m.uris[uri.Str()]; !known && len(m.uris) < maxLinks {
				m.uris[uri.Str()] = false
			}
			m.mu.Unlock()
		}
	}
}
