package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

// toStateless is the Conn by which a stateful client uses a stateless server.
// It keeps the session's state, and repeats it in every request.
type toStateless struct {
	conn     Conn
	client   Client
	identity []field // the _meta of every request
	life     context.Context
	end      context.CancelFunc

	offered jsondoc.Value // the server's capabilities

	mu      sync.Mutex
	level   []byte
	listens map[string]context.CancelFunc // by URI
}

func newToStateless(conn Conn, client Client, initialize jsondoc.Value) *toStateless {
	t := &toStateless{conn: conn, client: client, listens: map[string]context.CancelFunc{}}
	t.identity = []field{
		text(metaVersion, firstStateless),
		{metaCapabilities, portable(initialize.Get("capabilities"))},
		{metaClientInfo, initialize.Get("clientInfo").Raw()},
	}
	t.life, t.end = context.WithCancel(context.Background())
	return t
}

// portable returns capabilities without tasks, which each era defines in its
// own way. Both make them optional, so calls then simply run to their end.
func portable(capabilities jsondoc.Value) []byte {
	if capabilities.Kind() != jsondoc.Object {
		return []byte("{}")
	}
	return edit(jsonrpc.Frame{Value: capabilities}, jsondoc.Remove(capabilities.Get("tasks")),
		jsondoc.Remove(capabilities.Get("extensions", "io.modelcontextprotocol/tasks"))).Raw()
}

// greet answers initialize from the server's answer to server/discover.
func (t *toStateless) greet(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	reply, err := t.conn.Call(ctx, t.stamp(ownRequest(methodDiscover, nil)))
	if err != nil || !reply.Result().Exists() || !speaksStateless(reply) {
		return jsonrpc.Frame{}, errors.New("the server does not speak the stateless era")
	}
	found := reply.Result()
	t.offered = found.Get("capabilities")
	server := found.Get("_meta", metaServerInfo).Raw()
	if server == nil {
		server = []byte(ownInfo)
	}
	return newResult(req.Frame, agreedVersion(req.Frame), field{"capabilities", portable(t.offered)},
		field{"serverInfo", server}, field{"instructions", found.Get("instructions").Raw()}), nil
}

// agreedVersion is the relay's own answer to the revision in initialize.
func agreedVersion(initialize jsonrpc.Frame) field {
	if version := initialize.Params().Get("protocolVersion").Str(); isStatefulVersion(version) {
		return text("protocolVersion", version)
	}
	return text("protocolVersion", lastStateful)
}

func (t *toStateless) stamp(req Request) Request {
	t.mu.Lock()
	level := field{metaLogLevel, t.level}
	t.mu.Unlock()
	req.Frame = withMeta(req.Frame, append(slices.Clip(t.identity), level)...)
	return req
}

// Call implements Conn.
func (t *toStateless) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	var err error
	switch params := req.Params(); req.Method() {
	case methodPing:
	case methodSetLevel:
		err = t.setLevel(params.Get("level"))
	case methodSubscribe:
		err = t.subscribe(ctx, params.Get("uri").Str())
	case methodUnsubscribe:
		t.unsubscribe(params.Get("uri").Str())
	default:
		reply, err := t.converse(ctx, req)
		if err != nil {
			reply = failure(req.ID().Raw(), err)
		}
		return asStateful(withID(reply, req.ID().Raw()), req.Method()), nil
	}
	return emptyResult(req.Frame), err
}

func (t *toStateless) setLevel(level jsondoc.Value) error {
	if !slices.Contains(logLevels, level.Str()) {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: the log level is not known")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.level = level.Raw()
	return nil
}

// asStateful removes from a response what a stateful client would reject.
func asStateful(reply jsonrpc.Frame, method string) jsonrpc.Frame {
	result := reply.Result()
	edits := []jsondoc.Edit{jsondoc.Remove(result.Get("resultType"))}
	// Structured output had to be an object before 2026-07-28.
	if structured := result.Get("structuredContent"); structured.Exists() && structured.Kind() != jsondoc.Object {
		edits = append(edits, jsondoc.Remove(structured))
		if !hasElems(result.Get("content")) {
			edits = append(edits, jsondoc.Set(result, "content", textContent(string(structured.Raw()))))
		}
	}
	for tool := range result.Get("tools").Elems() {
		if schema := tool.Get("outputSchema"); !schema.Get("type").Is("object") {
			edits = append(edits, jsondoc.Remove(schema))
		}
	}
	if method == methodRead && errorCode(reply) == jsonrpc.CodeInvalidParams && reply.Err().Get("data", "uri").Exists() {
		edits = append(edits, put(reply.Err(), "code", []byte(strconv.Itoa(codeResourceMissing))))
	}
	return edit(reply, edits...)
}

// Notify implements Conn.
func (t *toStateless) Notify(ctx context.Context, req Request) error {
	switch req.Method() {
	case notifyRoots:
		return nil // the server asks anew whenever it needs them
	case notifyInitialized:
		var changes []field
		for _, list := range changingLists {
			if t.offered.Get(list.capability, "listChanged").Kind() == jsondoc.True {
				changes = append(changes, literal(list.filter, "true"))
			}
		}
		if changes != nil {
			// The session works without; a failure is on record, and is tried again.
			ctx, stop := context.WithTimeout(ctx, watchWait)
			defer stop()
			_, _ = keepListening(t.life, t.conn, t.listenRequest(changes), t.deliver).wait(ctx)
		}
		return nil
	}
	return t.conn.Notify(ctx, t.stamp(req))
}

func (t *toStateless) listenRequest(filter []field) Request {
	return t.stamp(ownRequest(methodListen, object(field{"notifications", object(filter...)})))
}

func (t *toStateless) deliver(f jsonrpc.Frame) {
	t.client.Notify(edit(f, jsondoc.Remove(meta(f).Get(metaSubscription))))
}

func (t *toStateless) subscribe(ctx context.Context, uri string) error {
	filter := field{"resourceSubscriptions", array(jsondoc.Quote(uri))}
	t.mu.Lock()
	if t.listens[uri] != nil {
		t.mu.Unlock()
		return nil
	}
	if len(t.listens) >= maxListens {
		t.mu.Unlock()
		return fmt.Errorf("the session has %d subscriptions, which is the limit", maxListens)
	}
	listening, stop := context.WithCancel(t.life)
	t.listens[uri] = stop
	t.mu.Unlock()
	granted, err := keepListening(listening, t.conn, t.listenRequest([]field{filter}), t.deliver).wait(ctx)
	if err == nil && !hasElems(granted.Get(filter.key)) {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the server does not report changes to this resource")
	}
	if err != nil {
		t.unsubscribe(uri)
	}
	return err
}

func (t *toStateless) unsubscribe(uri string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if stop := t.listens[uri]; stop != nil {
		stop()
		delete(t.listens, uri)
	}
}

// Close ends the subscriptions. The connection is its adapter's to close.
func (t *toStateless) Close() { t.end() }
