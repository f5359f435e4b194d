package bridge_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/a2a"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/anp"
	"crosswire/internal/wire/bridge"
	a2abridge "crosswire/internal/wire/bridge/a2a"
	acpbridge "crosswire/internal/wire/bridge/acp"
	anpbridge "crosswire/internal/wire/bridge/anp"
	mcpbridge "crosswire/internal/wire/bridge/mcp"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/conduit"
	"crosswire/internal/wire/jsonrpc"
)

var (
	protocols = []string{"mcp", "a2a", "acp", "anp"}
	limits    = message.Limits{MessageBytes: 1 << 16, JSONDepth: 30}
	quiet     = slog.New(slog.DiscardHandler)
)

// A rig is a bridge's gate, its store of owners, and a peer that answers one call.
type rig struct {
	bridge.Back
	t              *testing.T
	listing, reply string
	succeeded      bool // the back has said so
}

func (r *rig) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	if len(m.Losses) > 0 && !slices.Equal(bridge.ReadLosses(jsondoc.MustParse(bridge.JSON(m.Losses))), bridge.Join(m.Losses)) {
		r.t.Errorf("no contract declares %v", m.Losses)
	}
	return send(m.Body)
}

func (r *rig) Fault(_ context.Context, _ *message.Message, cause error) { r.noPanic(cause.Error()) }

// noPanic looks for a panic that an in-process server has caught.
func (r *rig) noPanic(text string) {
	if strings.Contains(text, "failed while it answered") {
		r.t.Errorf("an adapter panicked: %s", text)
	}
}

func (*rig) Resolve(_ context.Context, _ message.Scope, id string) (message.Owned, error) {
	return message.Owned{ID: id, PeerID: id}, nil
}

func (*rig) Recognize(context.Context, message.Scope, string) (message.Owned, error) {
	return message.Owned{}, message.ErrNotOwned
}

func (*rig) Own(_ context.Context, _ message.Scope, o message.Owned, _ time.Time) (message.Owned, error) {
	return o, nil
}

func (r *rig) Send(ctx context.Context, caller message.Caller, req bridge.Request, watch bridge.Watcher) (bridge.Task, error) {
	t, err := r.Back.Send(ctx, caller, req, watch)
	r.succeeded = r.succeeded || err == nil && (t.State == "completed" || t.State == "result")
	return t, err
}

func (r *rig) Get(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	r.succeeded = true // a task that is only looked at is not judged
	return r.Back.Get(ctx, caller, task)
}

func (r *rig) Cancel(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	r.succeeded = true
	return r.Back.Cancel(ctx, caller, task)
}

func (r *rig) answer(listing bool) (text string) {
	if listing {
		return r.listing
	}
	text, r.reply = r.reply, ""
	return text
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	if body, _ := io.ReadAll(req.Body); len(body) > 0 && !isJSON(body) {
		r.t.Errorf("the peer got %q", body)
	}
	text := r.answer(req.Method == http.MethodGet && !strings.Contains(req.URL.Path, "/runs/"))
	if strings.HasPrefix(text, "data:") {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	_, _ = io.WriteString(w, text)
}

func isJSON(raw []byte) bool {
	_, err := jsondoc.Parse(raw, jsondoc.DefaultDepth)
	return err == nil
}

func (r *rig) newBack(model *semantics.Model) bridge.Back {
	client := transport.InProcess(r.serve)
	to := &conduit.Conduit{Name: "p", Home: &url.URL{Scheme: "http", Host: "peer.example", Path: "/"}, Client: client, Guarded: client, Gate: r, Limits: limits, Log: quiet}
	switch model.Protocol {
	case "mcp":
		return mcpbridge.NewBack("p", func(_ context.Context, _ message.Caller, req jsonrpc.Frame, _ func(jsonrpc.Frame)) (jsonrpc.Frame, error) {
			return jsonrpc.Parse([]byte(r.answer(req.Method() != "tools/call")), limits.JSONDepth)
		}, model)
	case "a2a":
		return a2abridge.NewBack("p", func(w http.ResponseWriter, req *http.Request, _ message.Caller) { r.serve(w, req) }, model, limits)
	case "acp":
		return acpbridge.NewBack("p", func() (*acp.Relay, error) { return acp.NewRelay(to, acp.Options{Owners: r}), nil }, model)
	}
	return anpbridge.NewBack(func() (*anp.Relay, error) { return anp.NewRelay(to), nil }, model)
}

// call returns what a caller gets for the request, or for a listing if that is empty.
func (r *rig) call(b *bridge.Bridge, protocol, request string) string {
	caller, out, method := message.Caller{Name: "c", Flow: "c"}, httptest.NewRecorder(), http.MethodPost
	path := map[string]string{"a2a": "/a2a/p", "acp": "/acp/runs", "anp": "/anp/p", "mcp": "/"}[protocol]
	if request == "" {
		method, path = http.MethodGet, strings.Replace(path, "runs", "agents/p", 1)
	}
	req := httptest.NewRequestWithContext(r.t.Context(), method, path, strings.NewReader(request))
	switch protocol {
	case "mcp":
		front := mcpbridge.NewFront(b, r, func() string { return "" }, limits, quiet)
		defer func() { _ = front.Close() }()
		frame, err := jsonrpc.Parse([]byte(cmp.Or(request, rpc("tools/list", `{`+mcpMeta+`}}`))), limits.JSONDepth)
		if err != nil || !frame.IsRequest() || !strings.Contains(string(frame.Params().Get("_meta").Raw()), "2026-07-28") {
			return ""
		}
		if frame, err = front.Handler.Call(req.Context(), caller, frame, func(jsonrpc.Frame) {}); err != nil {
			r.noPanic(err.Error())
		}
		return string(frame.Raw())
	case "a2a":
		a2abridge.NewFront(b, func() a2a.Options { return a2a.Options{Gate: r, Limits: limits} }).Serve(out, req, caller, "http://gateway.example")
	case "acp":
		front := acpbridge.NewFront(b, r, quiet)
		defer func() { _ = front.Close() }()
		(&acp.Server{Agents: map[string]acp.Agent{"p": front}, Gate: r, Limits: limits}).Serve(out, req, caller, "")
	default:
		(&anp.Server{Agents: map[string]anp.Agent{"p": anpbridge.NewFront(b)}, Gate: r, Limits: limits}).Serve(out, req, caller, "")
	}
	return out.Body.String()
}

const mcpMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}},"progressToken":1`

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func result(v string) string { return `{"jsonrpc":"2.0","id":1,"result":` + v + `}` }

func events(each ...string) string { return "data: " + strings.Join(each, "\n\ndata: ") + "\n\n" }

func addSeeds(f *testing.F) {
	const (
		schema   = `{"type":"object","required":["a"],"properties":{"a":{"type":"string"},"n":{"type":"number"}},"$defs":{}}`
		parts    = `[{"text":"x","metadata":{"k":1}},{"data":{"n":1}},{"raw":"AA==","filename":"f"},{"url":"u","mediaType":"image/png"}]`
		acpParts = `[{"content":"x","metadata":{}},{"content":"AA==","content_encoding":"base64","name":"f"},{"content_url":"u"}]`
		failure  = `{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"m","data":{"crosswire/losses":[{"kind":"state-aliasing","feature":"rejected","hop":"a2a@1.0>mcp@2026-07-28"}]}}}`
	)
	requests := [][]string{
		{rpc("tools/call", `{"name":"send","arguments":{"message":"x","data":{"n":1},"files":[]},`+mcpMeta+`,"k":1}}`), rpc("tasks/get", `{"taskId":"t@1",`+mcpMeta+`}}`)},
		{rpc("SendMessage", `{"message":{"contextId":"","parts":[{"text":"x"},{"data":{"n":1}}]}}`), rpc("message/stream", `{"message":{"role":"user","parts":[{"kind":"file","file":{"bytes":"AA=="}}]}}`)},
		{`{"agent_name":"p","input":[{"parts":[{"content":"{\"skill\":\"m\",\"arguments\":{\"a\":\"x\"}}"}]}]}`, `{"agent_name":"p","mode":"stream","input":[{"parts":[{"content_url":"u"}]}]}`},
		{rpc("send", `{"message":"x"}`), rpc("m", `{"a":"x"}`)},
	}
	peers := [][]string{{
		result(`{"capabilities":{"tools":{}},"tools":[{"name":"m","inputSchema":` + schema + `,"outputSchema":` + schema + `,"annotations":{"a":1}}]}`),
		result(`{"content":[{"type":"text","text":"x","_meta":{"k":1}},{"type":"resource","resource":{"uri":"u","blob":"AA=="}}],"structuredContent":{"n":1},"isError":false}`),
		result(`{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"message":"?","requestedSchema":` + schema + `}}}}`),
	}, {
		`{"name":"p","capabilities":{"streaming":true},"skills":[{"id":"m","tags":["t"]}]}`,
		events(result(`{"task":{"id":"t","status":{"state":"TASK_STATE_WORKING"}}}`), result(`{"artifactUpdate":{"append":true,"artifact":{"artifactId":"a","parts":`+parts+`}}}`),
			result(`{"statusUpdate":{"status":{"state":"TASK_STATE_COMPLETED","message":{"parts":[{"text":"x"}]}}}}`)),
		result(`{"task":{"id":"t","status":{"state":"TASK_STATE_REJECTED"},"history":[{"role":"ROLE_AGENT"}]}}`),
	}, {
		`{"name":"p","metadata":{"tags":["t"]}}`,
		events(`{"type":"message.part","part":{"content":"x"}}`, `{"type":"run.completed","run":{"run_id":"t","status":"completed","output":[{"parts":`+acpParts+`}]}}`),
		`{"run_id":"t","session_id":"s","status":"awaiting","await_request":{"message":{"parts":[]}},"error":{"code":"c","data":{}}}`,
	}, {
		`{"name":"p","interfaces":[{"protocol":"openrpc","content":{"servers":[{"url":"/"}],"components":{},"methods":[` +
			`{"name":"m","paramStructure":"by-position","params":[{"name":"a","required":true},{"name":"n","description":"d"}],"result":{"schema":{}}}]}}]}`,
		result(`{"n":1,"crosswire/losses":[]}`), failure,
	}}
	for from, peer := range peers {
		for to := range requests {
			f.Add(uint8(from), uint8(to), "", peer[0], "")
			for _, request := range requests[to] {
				f.Add(uint8(from), uint8(to), request, peer[0], peer[1])
				f.Add(uint8(from), uint8(to), request, peer[0], peer[2])
			}
		}
	}
}

func isSuccess(v jsondoc.Value) bool {
	r := v.Get("result")
	state := cmp.Or(r.Get("task"), r.Get("statusUpdate"), r).Get("status", "state")
	return r.Get("content").Exists() && !r.Get("isError").Exists() || r.Get("text").Exists() ||
		state.Is("TASK_STATE_COMPLETED") || state.Is("completed") || cmp.Or(v.Get("run"), v).Get("status").Is("completed")
}

// FuzzBridges sends any request over each bridge, to a peer with any listing and
// reply. Both sides get only JSON, each loss is a declared one, only a success is
// shown as one, and no goroutine is left.
func FuzzBridges(f *testing.F) {
	addSeeds(f)
	models := map[string]*semantics.Model{}
	for _, protocol := range protocols {
		models[protocol], _ = semantics.Find(protocol)
	}
	f.Fuzz(func(t *testing.T, from, to uint8, request, listing, reply string) {
		peer, caller := models[protocols[from%4]], models[protocols[to%4]]
		if peer == caller {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			r := &rig{t: t, listing: listing, reply: reply}
			r.Back = r.newBack(peer)
			if back, ok := r.Back.(io.Closer); ok {
				defer func() { _ = back.Close() }()
			}
			r.check(r.call(bridge.New("p", r, peer, caller, r), caller.Protocol, request))
		})
	})
}

func (r *rig) check(answer string) {
	if r.noPanic(answer); answer == "" {
		return
	}
	if !strings.HasPrefix(answer, "data:") {
		answer = events(strings.NewReplacer("\n", " ", "\r", " ").Replace(answer))
	}
	for stream := transport.NewEventReader(strings.NewReader(answer), 1<<24); ; {
		event, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		v, err := jsondoc.Parse(event.Data, jsondoc.DefaultDepth)
		if err != nil || isSuccess(v) && !r.succeeded {
			r.t.Fatalf("the caller got %q: %v", event.Data, err)
		}
	}
}
