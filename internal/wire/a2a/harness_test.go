package a2a

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// secret is the text that the test gate refuses.
const secret = "CANARY-7Q"

// A testGate refuses any message whose content, framing apart, holds secret.
type testGate struct {
	mu     sync.Mutex
	passed []*message.Message
	faults []string
	edit   func(*message.Message) jsondoc.Value
	err    error
}

func (g *testGate) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	if m.Role == nil {
		panic("the wire gave a message no roles")
	}
	g.mu.Lock()
	g.passed = append(g.passed, m)
	edit, err := g.edit, g.err
	g.mu.Unlock()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(content(m), func(s string) bool { return strings.Contains(s, secret) }) {
		return &message.Refusal{Action: message.Deny, Rule: "no-canary", Event: "e1", Reason: "it holds the canary"}
	}
	if edit != nil {
		return send(edit(m))
	}
	return send(m.Body)
}

func (g *testGate) Fault(_ context.Context, _ *message.Message, cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults = append(g.faults, cause.Error())
}

func (g *testGate) seen() ([]*message.Message, []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.passed), slices.Clone(g.faults)
}

// content lists what a gate would inspect.
func content(m *message.Message) []string {
	var texts []string
	for leaf := range m.Body.Leaves() {
		if !m.Framing(leaf) {
			texts = append(texts, string(leaf.Text()))
		}
	}
	for _, h := range m.Headers {
		texts = append(texts, h.Name+": "+h.Value)
	}
	return texts
}

type testSealer struct{}

func (testSealer) aead() cipher.AEAD {
	block, _ := aes.NewCipher(make([]byte, 16))
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

func (s testSealer) Seal(purpose string, plain []byte) []byte {
	return s.aead().Seal(nil, nil, plain, []byte(purpose))
}

func (s testSealer) Open(purpose string, sealed []byte) ([]byte, error) {
	return s.aead().Open(nil, nil, sealed, []byte(purpose))
}

// serve starts a loopback server for HTTP/1 and unencrypted HTTP/2.
func serve(t testing.TB, h http.Handler) *httptest.Server {
	s := httptest.NewUnstartedServer(h)
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	t.Cleanup(s.Close)
	return s
}

// A gateway serves one agent as "tick". A request's X-Caller names its caller.
type gateway struct {
	*testGate
	relay  *Relay
	origin string
	url    string
}

func newGateway(t testing.TB, agentURL string, adjust ...func(*Peer, *Options)) *gateway {
	g := &gateway{testGate: new(testGate)}
	p, o := Peer{Name: "tick", URL: agentURL}, Options{Gate: g.testGate, Sealer: testSealer{}}
	for _, f := range adjust {
		f(&p, &o)
	}
	g.relay = NewRelay(p, o)
	g.origin = serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		name := req.Header.Get("X-Caller")
		caller, origin := message.Caller{Name: name, Flow: name + "/flow"}, "http://"+req.Host
		switch {
		case strings.HasPrefix(req.URL.Path, GRPCPath):
			ServeGRPC(w, req, caller, origin, map[string]*Relay{"tick": g.relay}, o)
		case strings.HasPrefix(req.URL.Path, "/hooks/"):
			g.relay.ServeHook(w, req)
		default:
			g.relay.Serve(w, req, caller, origin)
		}
	})).URL
	g.url = g.origin + "/a2a/tick"
	t.Cleanup(func() { _ = g.relay.Close() })
	return g
}

// A received is a request as a fake got it.
type received struct {
	method, uri, body string
	header            http.Header
}

// A fake is an agent or a webhook made of raw bytes.
type fake struct {
	url string

	mu   sync.Mutex
	card string // HOST stands for its own address; "" for no card
	got  []received
}

const (
	card10   = `{"name":"tock","version":"2","capabilities":{},"skills":[{"id":"quote"}],"supportedInterfaces":[{"url":"http://HOST/rpc","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`
	cardREST = `{"name":"tock","supportedInterfaces":[{"url":"http://HOST/rest","protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}]}`
	card03   = `{"name":"tock","url":"http://HOST/rpc","protocolVersion":"0.3.0","capabilities":{}}`
)

func newFake(t testing.TB, card string, answer http.HandlerFunc) *fake {
	f := &fake{card: card}
	f.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		isCard := strings.Contains(req.URL.Path, "/.well-known/")
		f.mu.Lock()
		card := f.card
		if !isCard {
			f.got = append(f.got, received{req.Method, req.RequestURI, string(body), req.Header})
		}
		f.mu.Unlock()
		switch {
		case !isCard:
			req.Body = io.NopCloser(bytes.NewReader(body))
			answer(w, req)
		case card == "":
			http.NotFound(w, req)
		default:
			_, _ = io.WriteString(w, strings.ReplaceAll(card, "HOST", req.Host))
		}
	})).URL
	return f
}

func (f *fake) requests() []received {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.got)
}

func (f *fake) last(t testing.TB) received {
	t.Helper()
	got := f.requests()
	if len(got) == 0 {
		t.Fatal("nothing was received")
	}
	return got[len(got)-1]
}

func (f *fake) setCard(card string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.card = card
}

func says(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

func streams(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, e := range events {
			_, _ = io.WriteString(w, "data: "+e+"\n\n")
		}
		_ = http.NewResponseController(w).Flush()
	}
}

// request returns the status and body of the answer. Headers come in pairs.
func request(t testing.TB, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	got, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(got)
}

func post(t testing.TB, url, body string, headers ...string) string {
	t.Helper()
	_, got := request(t, http.MethodPost, url, body, headers...)
	return got
}

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func result(raw string) string { return `{"jsonrpc":"2.0","id":1,"result":` + raw + `}` }

func saying(text string) string {
	return `{"message":{"messageId":"m1","role":"ROLE_USER","parts":[{"text":"` + text + `"}]}}`
}

func wantIn(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in %.600s", want, got)
		}
	}
}

func wantNotIn(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(got, s) {
			t.Errorf("found %q in %.600s", s, got)
		}
	}
}
