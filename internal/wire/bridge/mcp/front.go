package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	wire "crosswire/internal/wire/mcp"
)

const sendTool = "send"

const sendSchema = `{"type":"object","required":["message"],"additionalProperties":false,"properties":{` +
	`"message":{"type":"string","description":"What to tell the agent."},` +
	`"task":{"type":"string","description":"The id of the unfinished task that this message answers. Leave it out to start a task."},` +
	`"data":{"type":"object","description":"JSON to send with the message."},` +
	`"files":{"type":"array","description":"Files to send with the message, each with either data or uri.","items":{"type":"object","properties":{` +
	`"name":{"type":"string"},"mimeType":{"type":"string"},"data":{"type":"string","description":"The bytes, in base64."},"uri":{"type":"string"}}}}}}`

// A Front serves a bridge as an MCP server.
type Front struct {
	// Relay is the server as a backend, for stdio and for merging.
	Relay *wire.Relay
	// Handler serves it over HTTP.
	Handler *wire.Handler

	bridge *bridge.Bridge
	origin func() string
	limits message.Limits
}

// NewFront returns the front for b. Origin gives the start of its contract's URL,
// or "" if that is not known, since a client may be on stdio.
func NewFront(b *bridge.Bridge, gate message.Gate, origin func() string, limits message.Limits, log *slog.Logger) *Front {
	f := &Front{bridge: b, origin: origin, limits: limits}
	f.Relay = wire.NewRelay(wire.Peer{Name: b.Peer, URL: bridge.LocalOrigin, ClientFor: bridge.Route(f.answer).Client}, bridge.Behind(gate), limits, log)
	f.Handler = wire.NewHandler(f.Relay, limits, log)
	return f
}

// Serve implements bridge.Front.
func (f *Front) Serve(w http.ResponseWriter, r *http.Request, caller message.Caller, _ string) {
	f.Handler.Serve(w, r, caller)
}

// Close implements bridge.Front.
func (f *Front) Close() error { return errors.Join(f.Handler.Close(), f.Relay.Close()) }

// A request is one request that the relay has passed on.
type request struct {
	*Front
	caller message.Caller
	params jsondoc.Value
	out    *bridge.Answer

	declined bool // the client's user gave no answer, so the question goes to its model
}

func (f *Front) answer(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	out, frame := bridge.ReadCall(w, r, f.limits)
	if !frame.IsRequest() {
		return
	}
	q := &request{Front: f, caller: caller, params: frame.Params(), out: out}
	ctx := message.WithTrace(r.Context(), func(name string) string { return cmp.Or(q.params.Get("_meta", name).Str(), r.Header.Get(name)) })
	var result object
	var err error
	switch version := q.params.Get("_meta", metaVersion); frame.Method() {
	case "server/discover":
		result = q.listing(nil, object{"supportedVersions": wire.Versions(), "capabilities": object{"tools": object{}, "extensions": object{tasksExtension: object{}}}})
		if version.Exists() && !version.Is(revision) {
			err = f.bridge.Raise(semantics.WrongVersion, "this server speaks %s", strings.Join(wire.Versions(), ", "))
		}
	case "tools/list":
		result, err = q.listTools(ctx)
	case "tools/call":
		result, err = q.callTool(ctx)
	case "tasks/get":
		result, err = q.getTask(ctx)
	case "tasks/update":
		result, err = q.updateTask(ctx)
	case "tasks/cancel":
		result, err = q.cancelTask(ctx)
	default:
		err = f.bridge.Raise(semantics.NoSuchMethod, "this server is a bridge to an agent, and has only tools")
	}
	if err == nil && result["resultType"] == nil {
		result["resultType"] = "complete"
	}
	out.Finish(result, err)
}

// listing adds what a result that describes the server must have.
func (q *request) listing(losses []message.Loss, result object) object {
	meta := bridge.With(q.contractLink(), metaServerInfo, object{"name": q.bridge.Peer, "version": "1"})
	result["_meta"], result["ttlMs"], result["cacheScope"] = bridge.WithLosses(meta, losses), 0, "private"
	return result
}

func (q *request) contractLink() jsontext.Value {
	return bridge.With(nil, bridge.ContractKey, q.origin()+q.bridge.ContractPath())
}

// listTools offers send, and beside it each skill that has a schema.
func (q *request) listTools(ctx context.Context) (object, error) {
	d, err := q.bridge.Describe(ctx, q.caller)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(d.Name, q.bridge.Peer)
	about := []string{strings.TrimSpace(fmt.Sprintf("Send a message to the agent %q, and wait for its result. %s", name, d.About))}
	var tools []object
	for _, s := range d.Skills {
		about = append(about, fmt.Sprintf("- %s: %s", cmp.Or(s.Name, s.ID), strings.Join(append([]string{s.About}, s.Examples...), " Example: ")))
		if isTool(s) {
			tool := object{"name": s.ID, "description": s.About, "inputSchema": s.Input}
			if parsed(s.Output).Get("type").Is("object") {
				tool["outputSchema"] = s.Output
			}
			tools = append(tools, tool)
		}
	}
	send := object{"name": sendTool, "title": name, "description": strings.Join(about, "\n"), "inputSchema": jsontext.Value(sendSchema), "_meta": q.contractLink()}
	return q.listing(d.Losses, object{"tools": append([]object{send}, tools...)}), nil
}

func isTool(s bridge.Skill) bool { return s.ID != sendTool && parsed(s.Input).Get("type").Is("object") }

// readCall returns a tool call as a message.
func (q *request) readCall(ctx context.Context) (req bridge.Request, err error) {
	req.Metadata = ownMeta(q.params.Get("_meta"), bridge.Undefined(q.params, "name", "arguments", "_meta", "requestState", "inputResponses", "task"))
	name, arguments := q.params.Get("name").Str(), q.params.Get("arguments")
	if name == sendTool {
		if req.Parts, err = readSend(arguments); err != nil {
			return req, q.bridge.Raise(semantics.InvalidInput, "invalid arguments: %v", err)
		}
		req.Task, _ = splitHandle(arguments.Get("task").Str())
		return req, nil
	}
	d, err := q.bridge.Describe(ctx, q.caller)
	if err == nil && !slices.ContainsFunc(d.Skills, func(s bridge.Skill) bool { return s.ID == name && isTool(s) }) {
		err = q.bridge.Raise(semantics.InvalidInput, "unknown tool: this agent's tool is %q", sendTool)
	}
	if req.Skill = name; arguments.Kind() == jsondoc.Object {
		req.Parts = []bridge.Part{{Kind: bridge.Data, Data: arguments.Raw()}}
	}
	return req, err
}

func readSend(arguments jsondoc.Value) (parts []bridge.Part, err error) {
	kinds := map[string]jsondoc.Kind{"message": jsondoc.String, "task": jsondoc.String, "data": jsondoc.Object, "files": jsondoc.Array}
	for key, value := range arguments.Members() {
		if value.Kind() != kinds[key.Str()] && value.Kind() != jsondoc.Null {
			return nil, errors.New("send takes message and task as strings, data as an object and files as a list, and nothing else")
		}
	}
	if text := arguments.Get("message").Str(); text != "" {
		parts = append(parts, bridge.Part{Text: text})
	}
	if data := arguments.Get("data"); data.Kind() == jsondoc.Object {
		parts = append(parts, bridge.Part{Kind: bridge.Data, Data: data.Raw()})
	}
	for file := range arguments.Get("files").Elems() {
		p := bridge.Part{Kind: bridge.Link, URL: file.Get("uri").Str(), Name: file.Get("name").Str(), MediaType: file.Get("mimeType").Str()}
		p.Metadata = bridge.Metadata(nil, bridge.Undefined(file, "uri", "name", "mimeType", "data"))
		hasBytes := file.Get("data").Kind() == jsondoc.String
		if hasBytes {
			p.Kind = bridge.Bytes
			p.Bytes, err = base64.StdEncoding.DecodeString(file.Get("data").Str())
		}
		if err != nil || hasBytes == (p.URL != "") {
			return nil, errors.New("a file must have either data, in base64, or uri")
		}
		parts = append(parts, p)
	}
	if len(parts) == 0 {
		return nil, errors.New("message is missing or empty")
	}
	return parts, nil
}
