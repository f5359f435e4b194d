package conduit_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/anp"
	"crosswire/internal/wire/conduit"
	"crosswire/internal/wire/jsonrpc"
)

// The gate refuses a message whose content holds the secret of its direction.
var secrets = map[message.Direction]string{message.Request: "CALLER-7Q", message.Response: "AGENT-7Q"}

// A world is the gate, the store of owners and the agent behind one conduit.
type world struct {
	t              *testing.T
	listing, reply string
	status         int
	passed         []string // the requests that the gate let through
	got            []string // the URLs and bodies that reached the agent
}

func (w *world) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	if m.Role == nil {
		panic("the wire gave a message no roles")
	}
	for leaf := range m.Body.Leaves() {
		decoded, _ := base64.StdEncoding.DecodeString(leaf.Str()) // as a resource that is not text comes
		if (m.Framing == nil || !m.Framing(leaf)) && strings.Contains(string(leaf.Text())+" "+string(decoded), secrets[m.Direction]) {
			return &message.Refusal{Action: message.Deny, Rule: "no-secret"}
		}
	}
	if m.Direction == message.Request {
		w.passed = append(w.passed, string(m.Body.Raw()))
	}
	return send(m.Body)
}

func (*world) Fault(context.Context, *message.Message, error) {}

func (*world) Resolve(_ context.Context, _ message.Scope, id string) (message.Owned, error) {
	if id != "mine" {
		return message.Owned{}, message.ErrNotOwned
	}
	return message.Owned{ID: id, PeerID: "its"}, nil
}

func (*world) Recognize(context.Context, message.Scope, string) (message.Owned, error) {
	return message.Owned{}, message.ErrNotOwned
}

func (*world) Own(_ context.Context, _ message.Scope, o message.Owned, _ time.Time) (message.Owned, error) {
	return o, nil
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	w.got = append(w.got, req.URL.String(), string(body))
	if len(body) > 0 && !slices.Contains(w.passed, string(body)) {
		w.t.Errorf("the agent got %q, which the gate has not passed", body)
	}
	if req.Header.Get("Authorization") != "" && req.URL.Host != "agent.example" {
		w.t.Errorf("%s got the agent's credential", req.URL)
	}
	text, status, header := w.reply, w.status, http.Header{}
	if req.URL.Path == "/agents/a" || req.URL.Path == "/ad.json" {
		text, status = w.listing, http.StatusOK
	} else if strings.HasPrefix(text, "data:") {
		header.Set("Content-Type", "text/event-stream")
	}
	if text == "" {
		status = http.StatusNotFound
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(text)), ContentLength: -1}, nil
}

func (w *world) serve(out http.ResponseWriter, req *http.Request) {
	client, limits := &http.Client{Transport: w}, message.Limits{MessageBytes: 1 << 16, JSONDepth: 20}
	to := &conduit.Conduit{
		Name: "a", Home: &url.URL{Scheme: "http", Host: "agent.example", Path: "/"}, Headers: map[string]string{"Authorization": "Bearer t"},
		Client: client, Guarded: client, Gate: w, Limits: limits, Log: slog.New(slog.DiscardHandler),
	}
	serve := (&anp.Server{Agents: map[string]anp.Agent{"a": anp.NewRelay(to)}, Gate: w, Limits: limits}).Serve
	if strings.HasPrefix(req.URL.Path, acp.Path) {
		serve = (&acp.Server{Agents: map[string]acp.Agent{"a": acp.NewRelay(to, acp.Options{Owners: w, Masked: true})}, Gate: w, Limits: limits}).Serve
	}
	serve(out, req, message.Caller{Name: "c", Flow: "c"}, "http://gateway.example")
}

func addSeeds(f *testing.F) {
	const (
		manifest    = `{"name":"a","status":{"avg":1}}`
		said        = `{"role":"user","created_at":"2026-01-02T03:04:05Z","parts":[{"content_type":"text/plain","content":"hello"}]}`
		run         = `{"run_id":"its","agent_name":"a","session_id":"s","status":"completed","output":[` + said + `]}`
		session     = `"session":{"id":"00000000-0000-0000-0000-000000000000","history":["http://gateway.example/acp/resources/mine"]}`
		document    = `{"servers":[{"url":"/rpc"}],"methods":[{"name":"m"},{"name":"far","servers":[{"url":"http://far.example"}]}]}`
		description = `{"name":"a","proof":{},"informations":[{"url":"/i"}],"interfaces":[{"protocol":"openrpc","content":` + document + `}]}`
	)
	for _, word := range []string{"hello", secrets[message.Request], secrets[message.Response]} {
		add := func(line, request, listing, reply string, status uint8) {
			if word == secrets[message.Request] {
				request = strings.ReplaceAll(request, "hello", word)
			} else {
				reply = strings.ReplaceAll(reply, "hello", word)
			}
			f.Add(line, request, listing, reply, status)
		}
		add("POST /acp/runs", `{"agent_name":"a",`+session+`,"input":[`+said+`]}`, manifest, run, 0)
		add("POST /acp/runs/mine", `{"mode":"stream","await_resume":{"message":`+said+`}}`, manifest,
			"data: {\"type\":\"message.part\",\"part\":{\"content\":\"hello\"}}\n\ndata: {\"type\":\"run.completed\",\"run\":"+run+"}\n\n", 0)
		add("GET /acp/runs/mine/events", "", manifest, `{"events":[{"type":"error","error":{"code":"not_found","message":"hello its"}}]}`, 0)
		add("POST /acp/runs/mine/cancel", "", manifest, `{"code":"not_found","message":"hello its"}`, 204)
		add("GET /acp/sessions/mine", "", manifest, `{"id":"its","history":["/r/hello"],"state":"/r/2"}`, 0)
		add("GET /acp/resources/mine", "", manifest, "hello", 0)
		add("GET /acp/resources/mine", "", manifest, "\xffhello", 0)
		add("GET /acp/agents?limit=1&offset=0", "", "", `{"agents":[{"name":"b","description":"hello"}]}`, 0)
		add("POST /anp/a/rpc", `{"jsonrpc":"2.0","id":1,"method":"m","params":["hello"]}`, description, `{"jsonrpc":"2.0","id":1,"result":"hello","error":null}`, 0)
		add("POST /anp/a", `{"jsonrpc":"2.0","id":"hello","method":"far"}`, description, `{"jsonrpc":"2.0","error":{"code":-32001,"message":"hello"}}`, 200)
		add("GET /anp/a/ad.json", "", `{"name":"a","interfaces":[{"protocol":"OpenRPC","url":"rpc.json"}]}`, document, 0)
		add("GET /anp/a", "", "", `{"name":"hello","items":[{"@id":"/b.json","name":"A"}],"next":"/2"}`, 0)
	}
}

// FuzzACPAndANP gives both relays any request, and any listing and reply of their agent.
func FuzzACPAndANP(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, line, request, listing, reply string, status uint8) {
		method, target, _ := strings.Cut(line, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, target, io.NopCloser(strings.NewReader(request)))
		if err != nil || !strings.HasPrefix(req.URL.Path, acp.Path+"/") && !strings.HasPrefix(req.URL.Path, anp.Path) {
			return // the gateway routes no other path to them
		}
		w, out := &world{t: t, listing: listing, reply: reply, status: http.StatusOK + int(status)}, httptest.NewRecorder()
		w.serve(out, req)
		answer := out.Body.String()
		if s := secrets[message.Request]; strings.Contains(strings.Join(w.got, "\n"), s) && !strings.Contains(listing+reply, s) {
			t.Errorf("the caller's secret reached the agent: %q", w.got)
		}
		if s := secrets[message.Response]; strings.Contains(answer, s) && !strings.Contains(line+request, s) {
			t.Errorf("the agent's secret reached the caller: %s", answer)
		}
		if out.Code != http.StatusNoContent && !strings.Contains(req.URL.Path, "/resources/") {
			checkAnswer(t, req, request, out)
		}
	})
}

// checkAnswer demands JSON, in which a failure is named and a call has its own id.
func checkAnswer(t *testing.T, req *http.Request, request string, out *httptest.ResponseRecorder) {
	answer := out.Body.String()
	if out.Header().Get("Content-Type") == "text/event-stream" {
		for event := range strings.SplitSeq(strings.TrimSpace(answer), "\n\n") {
			if !json.Valid([]byte(strings.ReplaceAll("\n"+event, "\ndata:", "\n"))) {
				t.Errorf("an event is not JSON: %q", event)
			}
		}
		return
	}
	v, err := jsondoc.Parse([]byte(answer), jsondoc.DefaultDepth)
	if err != nil || out.Code >= http.StatusBadRequest && !cmp.Or(v.Get("code"), v.Get("error", "code")).Exists() {
		t.Fatalf("status %d came with %q: %v", out.Code, answer, err)
	}
	if call, err := jsonrpc.Parse([]byte(request), 20); err == nil && len(request) <= 1<<16 && req.Method == http.MethodPost && out.Code == http.StatusOK && !strings.HasPrefix(req.URL.Path, acp.Path) {
		if got, err := jsonrpc.Parse([]byte(answer), jsondoc.DefaultDepth); err != nil || !got.IsResponse() || string(got.ID().Raw()) != string(call.ID().Raw()) {
			t.Errorf("%s does not answer the call: %v", answer, err)
		}
	}
}
