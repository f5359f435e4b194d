package server_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
	"crosswire/internal/transport/postgres/pgtest"
)

// A wire is one way of talking to a peer.
type wire string

const (
	mcp2025 wire = "mcp-2025"
	mcp2026 wire = "mcp-2026"
	a2a10   wire = "a2a-1.0"
	a2a03   wire = "a2a-0.3"
)

func (w wire) isMCP() bool { return w == mcp2025 || w == mcp2026 }

// A pair is the wire that is read from and the wire that is sent to.
type pair struct{ source, sink wire }

var pairs = []pair{{mcp2025, a2a10}, {mcp2026, a2a03}, {mcp2025, mcp2026}, {a2a10, mcp2025}, {a2a03, a2a10}}

func (p pair) String() string { return fmt.Sprintf("%s_to_%s", p.source, p.sink) }

type object = map[string]any

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A peer is a fake that keeps what it receives and answers as it is told.
type peer struct {
	wire wire
	url  string

	mu         sync.Mutex
	received   []string // headers and body
	reply      string
	definition string // in its one tool's description, or its card's
	extraTool  string
}

func (p *peer) set(field *string, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*field = text
}

// take returns and forgets what has arrived.
func (p *peer) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	received := strings.Join(p.received, "\n")
	p.received = nil
	return received
}

func (p *peer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		fmt.Fprint(w, encode(p.card()))
		return
	}
	body, _ := io.ReadAll(r.Body)
	var request struct {
		ID     json.RawMessage
		Method string
	}
	_ = json.Unmarshal(body, &request)
	if request.Method != "server/discover" && request.Method != "tools/list" {
		p.received = append(p.received, fmt.Sprint(r.Header, r.URL.RawQuery, string(body)))
	}
	fmt.Fprint(w, encode(object{"jsonrpc": "2.0", "id": request.ID, "result": p.result(request.Method)}))
}

func (p *peer) card() object {
	card := object{"name": "fake", "description": p.definition, "version": "1", "capabilities": object{}, "skills": []any{}}
	if p.wire == a2a03 {
		card["url"], card["protocolVersion"], card["preferredTransport"] = p.url, "0.3.0", "JSONRPC"
	} else {
		card["supportedInterfaces"] = []any{object{"url": p.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}}
	}
	return card
}

func (p *peer) result(method string) object {
	switch method {
	case "server/discover":
		return object{"resultType": "complete", "supportedVersions": []string{"2026-07-28"}, "capabilities": object{"tools": object{}}}
	case "tools/list":
		tools := []any{object{"name": "act", "description": p.definition, "inputSchema": object{"type": "object"}}}
		if p.extraTool != "" {
			tools = append(tools, object{"name": p.extraTool, "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": true}})
		}
		return object{"tools": tools}
	case "SendMessage":
		return object{"message": object{"messageId": "reply", "role": "ROLE_AGENT", "parts": []any{object{"text": p.reply}}}}
	case "message/send":
		return object{"kind": "message", "messageId": "reply", "role": "agent", "parts": []any{object{"kind": "text", "text": p.reply}}}
	default:
		return object{"content": []any{object{"type": "text", "text": p.reply}}}
	}
}

// A world is the real gateway with fake peers around it.
type world struct {
	t      testing.TB
	state  string
	extra  string            // YAML after the peers
	peers  map[string]*peer  // by name
	keys   map[string]string // each peer's YAML, besides its url
	header http.Header       // sent with each call

	instance
	other instance // a second replica, which swap turns to
	calls int
}

type instance struct {
	gateway *server.Server
	front   *httptest.Server
}

// swap sends the calls that follow to the other replica, as a load balancer may.
func (w *world) swap() { w.instance, w.other = w.other, w.instance }

// states, while it is set, gives each world a database.
var states *pgtest.Lender

func newWorld(t testing.TB) *world {
	w := &world{t: t, state: states.State(t), peers: map[string]*peer{}, keys: map[string]string{}, header: http.Header{}}
	t.Cleanup(w.stop)
	return w
}

func (w *world) add(name string, on wire, keys string) *peer {
	p := &peer{wire: on, reply: "done"}
	upstream := httptest.NewServer(p)
	w.t.Cleanup(upstream.Close)
	p.url, w.peers[name], w.keys[name] = upstream.URL, p, keys
	return p
}

func (w *world) config() (*config.Config, error) {
	var servers, agents string
	for name, p := range w.peers {
		entry := fmt.Sprintf("  %s: {url: %q, %s}\n", name, p.url, w.keys[name])
		if p.wire.isMCP() {
			servers += entry
		} else {
			agents += entry
		}
	}
	text := fmt.Sprintf("state: %q\nservers:\n%sagents:\n%s%s", w.state, servers, agents, w.extra)
	return config.Parse([]byte(text), "crosswire.yaml", func(string) (string, bool) { return "", false })
}

// url starts the gateway if it is not running.
func (w *world) url() string {
	if w.gateway == nil {
		c, err := w.config()
		must(w.t, err)
		w.gateway, err = server.New(w.t.Context(), c, server.Options{Scratch: true, Monitored: true})
		must(w.t, err)
		w.front = httptest.NewServer(w.gateway)
	}
	return w.front.URL
}

func (w *world) stop() {
	for range 2 {
		if w.swap(); w.gateway != nil {
			w.front.Close()
			must(w.t, w.gateway.Close())
			w.gateway = nil
		}
	}
}

func (w *world) ledger() *ledger.Ledger {
	l, err := ledger.Open(w.t.Context(), w.state, ledger.Options{Scratch: true})
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, l.Close()) })
	return l
}

func (w *world) request(method, path, body string, header http.Header) (status int, reply string) {
	req, err := http.NewRequestWithContext(w.t.Context(), method, w.url()+path, strings.NewReader(body))
	must(w.t, err)
	req.Header = w.header.Clone()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	maps.Copy(req.Header, header)
	req.Host = cmp.Or(header.Get("Host"), req.Host)
	resp, err := w.front.Client().Do(req)
	must(w.t, err)
	var text bytes.Buffer
	_, err = text.ReadFrom(resp.Body)
	must(w.t, err)
	must(w.t, resp.Body.Close())
	return resp.StatusCode, text.String()
}

// A payload is what a caller sends, wherever its wire keeps such things.
type payload struct {
	tool   string
	texts  []string
	data   object
	meta   object
	file   []byte
	header string
}

func text(parts ...string) payload { return payload{texts: parts} }

// call sends p to the named peer, and returns the body of the answer.
func (w *world) call(name string, p payload) string {
	header := http.Header{}
	if p.header != "" {
		header.Set("Baggage", "note="+p.header)
	}
	if w.peers[name].wire.isMCP() {
		arguments := object{"texts": p.texts, "file": p.file}
		maps.Copy(arguments, p.data)
		return w.callMCP(name, "tools/call", object{"name": cmp.Or(p.tool, "act"), "arguments": arguments}, p.meta, header)
	}
	w.calls++
	method, message := "SendMessage", object{"messageId": fmt.Sprintf("message-%d", w.calls), "role": "ROLE_USER", "metadata": p.meta}
	var parts []object
	for _, text := range p.texts {
		parts = append(parts, object{"text": text})
	}
	if p.data != nil {
		parts = append(parts, object{"data": p.data})
	}
	if w.peers[name].wire == a2a10 {
		header.Set("A2A-Version", "1.0")
		if p.file != nil {
			parts = append(parts, object{"raw": p.file})
		}
	} else {
		method, message["role"], message["kind"] = "message/send", "user", "message"
		if p.file != nil {
			parts = append(parts, object{"file": object{"bytes": p.file}})
		}
		for _, part := range parts {
			for _, kind := range []string{"text", "data", "file"} {
				if part[kind] != nil {
					part["kind"] = kind
				}
			}
		}
	}
	message["parts"] = parts
	_, reply := w.request(http.MethodPost, "/a2a/"+name, encode(object{"jsonrpc": "2.0", "id": w.calls, "method": method, "params": object{"message": message}}), header)
	return reply
}

func (w *world) callMCP(name, method string, params, meta object, header http.Header) string {
	w.calls++
	all := object{"progressToken": w.calls}
	maps.Copy(all, meta)
	if w.peers[name].wire == mcp2026 {
		all["io.modelcontextprotocol/protocolVersion"], all["io.modelcontextprotocol/clientCapabilities"] = "2026-07-28", object{}
		header.Set("Mcp-Protocol-Version", "2026-07-28")
		header.Set("Mcp-Method", method)
		if tool, ok := params["name"].(string); ok {
			header.Set("Mcp-Name", tool)
		}
	}
	params["_meta"] = all
	_, reply := w.request(http.MethodPost, "/mcp/"+name, encode(object{"jsonrpc": "2.0", "id": w.calls, "method": method, "params": params}), header)
	return reply
}

// list fetches what the peer says about itself.
func (w *world) list(name string) string {
	if w.peers[name].wire.isMCP() {
		return w.callMCP(name, "tools/list", object{}, nil, http.Header{})
	}
	_, card := w.request(http.MethodGet, "/a2a/"+name+"/.well-known/agent-card.json", "", nil)
	return card
}

// read makes the peer answer with content, and checks that the caller got it.
func (w *world) read(name, content string) {
	w.t.Helper()
	p := w.peers[name]
	p.set(&p.reply, content)
	if reply := w.call(name, text("look it up")); !strings.Contains(reply, encode(content)) {
		w.t.Fatalf("reading from %s gave %s", name, reply)
	}
	p.set(&p.reply, "done")
}
