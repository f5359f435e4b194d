package mcp

import (
	"context"
	"errors"
	"fmt"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

const maxPages = 1000

// Info is what a server says about itself. All of it is the server's text.
type Info struct {
	Name, Version string
	Protocol      string // the revision spoken with it
	Tools         []string
}

// Probe connects to the server in whichever era it speaks, and lists its tools.
func (r *Relay) Probe(ctx context.Context, caller message.Caller) (Info, error) {
	conn := newSupervisor(r, caller, nobody{})
	defer conn.Close()
	list := ownRequest(methodListTools, nil)
	hello, err := shakeHands(ctx, conn, []byte("{}"), []byte(ownInfo))
	server, protocol := hello.Get("serverInfo"), hello.Get("protocolVersion").Str()
	if err != nil {
		found, discoverErr := resultOf(conn.Call(ctx, ownStateless(methodDiscover)))
		if discoverErr != nil {
			return Info{}, err
		}
		hello, list = found, ownStateless(methodListTools)
		server, protocol = hello.Get("_meta", metaServerInfo), firstStateless
	}
	info := Info{Name: server.Get("name").Str(), Version: server.Get("version").Str(), Protocol: protocol}
	tools, err := listAll(ctx, conn, list, "tools", r.limits)
	if err != nil && hello.Get("capabilities", "tools").Exists() {
		return Info{}, fmt.Errorf("list tools: %w", err)
	}
	for _, tool := range tools {
		info.Tools = append(info.Tools, tool.Get("name").Str())
	}
	return info, nil
}

// ownStateless builds a stateless request that the relay makes for itself.
func ownStateless(method string) Request {
	req := ownRequest(method, nil)
	req.Frame = withMeta(req.Frame, text(metaVersion, firstStateless), literal(metaCapabilities, "{}"), literal(metaClientInfo, ownInfo))
	return req
}

// shakeHands opens a stateful session, and returns the result of initialize.
func shakeHands(ctx context.Context, conn Conn, capabilities, clientInfo []byte) (jsondoc.Value, error) {
	params := object(text("protocolVersion", lastStateful), field{"capabilities", capabilities}, field{"clientInfo", clientInfo})
	hello, err := resultOf(conn.Call(ctx, ownRequest(methodInitialize, params)))
	if err != nil {
		return hello, err
	}
	if !hello.Get("protocolVersion").Exists() {
		return hello, errors.New("the server's answer to initialize names no protocol version")
	}
	return hello, conn.Notify(ctx, Request{Frame: notification(notifyInitialized, nil)})
}

// listAll follows a list through its pages, and returns the items under key.
func listAll(ctx context.Context, conn Conn, req Request, key string, limits message.Limits) ([]jsondoc.Value, error) {
	var items []jsondoc.Value
	for pages, size := 0, 0; pages < maxPages && size <= limits.MessageBytes; pages++ {
		page, err := resultOf(conn.Call(ctx, req))
		if err != nil {
			return nil, err
		}
		for item := range page.Get(key).Elems() {
			items = append(items, item)
		}
		cursor := page.Get("nextCursor")
		if cursor.Str() == "" {
			return items, nil
		}
		size += len(page.Raw())
		req.Frame = withID(withParams(req.Frame, field{"cursor", cursor.Raw()}), []byte(ownID))
	}
	return nil, fmt.Errorf("the list has more than %d pages or %d bytes (limits.message_size)", maxPages, limits.MessageBytes)
}
