package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"crosswire/internal/ledger"
	"crosswire/internal/trust/keys"
)

func writeSigningKey(t *testing.T, path string) {
	key, err := keys.Generate(keys.Ed25519)
	must(t, err)
	for path, content := range map[string][]keys.Key{path: {key}, path + ".pub": keys.Public([]keys.Key{key})} {
		text, err := keys.Marshal(content)
		must(t, err)
		must(t, os.WriteFile(path, text, 0o600))
	}
}

// A tap serves a world's gateway, gRPC included, and keeps the last request.
type tap struct {
	url  string
	mu   sync.Mutex
	last *http.Request
	body []byte
}

func newTap(t *testing.T, w *world) *tap {
	p := new(tap)
	w.url()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.mu.Lock()
		p.last, p.body = r, body
		p.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.gateway.ServeHTTP(rw, r)
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *tap) seen() (*http.Request, string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last, string(p.body)
}

func (p *tap) sendGRPC(t *testing.T, words string, headers ...string) error {
	conn, err := grpc.NewClient(strings.TrimPrefix(p.url, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	defer func() { must(t, conn.Close()) }()
	_, err = a2apb.NewA2AServiceClient(conn).SendMessage(metadata.AppendToOutgoingContext(t.Context(), headers...), &a2apb.SendMessageRequest{Message: &a2apb.Message{
		MessageId: "m", Role: a2apb.Role_ROLE_USER, Parts: []*a2apb.Part{{Content: &a2apb.Part_Text{Text: words}}},
	}})
	return err
}

// Two gateways stand in a row: near signs, and far verifies.
type row struct {
	near, far *world
	between   *tap
	peer      *peer
	key       string
}

func newRow(t *testing.T, on wire) row { return newRowOn(t, on, t.TempDir()) }

// newRowOn gives far that state.
func newRowOn(t *testing.T, on wire, state string) row {
	r := row{near: newWorld(t), far: newWorld(t), key: filepath.Join(t.TempDir(), "key")}
	r.far.state = state
	writeSigningKey(t, r.key)
	r.far.extra = fmt.Sprintf("callers: {near: {token: token-of-near, keys: %q}}", r.key+".pub")
	r.peer = r.far.add("p", on, "")
	r.between = newTap(t, r.far)
	route := "/a2a/p"
	if on.isMCP() {
		route = "/mcp/p"
	}
	r.near.peers["p"] = &peer{wire: on, url: r.between.url + route}
	r.near.keys["p"] = fmt.Sprintf("sign_requests: %q, headers: {Authorization: Bearer token-of-near}", r.key)
	return r
}

func TestOneGatewaySignsAndAnotherRefusesChangesAndReplays(t *testing.T) {
	for _, on := range []wire{mcp2025, mcp2026, a2a10, a2a03} {
		r := newRow(t, on)
		if reply, got := r.near.call("p", text("pay 10")), r.peer.take(); !strings.Contains(got, "pay 10") || strings.Contains(got, "sig1") {
			t.Fatalf("%s: the caller got %s and the peer %s", on, reply, got)
		}
		sent, body := r.between.seen()
		header := sent.Header.Clone()
		header.Set("Host", sent.Host)
		r.far.stop()
		for body, cause := range map[string]string{body: "replay", strings.Replace(body, "pay 10", "pay 99", 1): "Content-Digest"} {
			status, reply := r.far.request(sent.Method, sent.RequestURI, body, header)
			if got := r.peer.take(); status != http.StatusUnauthorized || !strings.Contains(reply, cause) || got != "" {
				t.Errorf("%s: status %d, reply %s; the peer got %q", on, status, reply, got)
			}
		}
	}
}

func TestRESTAndGRPCAreSignedToo(t *testing.T) {
	r := newRow(t, a2a10)
	r.near.peers["p"].url += "/1.0" // this card lists gRPC
	_, reply := r.near.request(http.MethodPost, "/a2a/p/message:send", `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"by rest"}]}}`,
		http.Header{"A2a-Version": {"1.0"}})
	if sent, _ := r.between.seen(); !strings.Contains(r.peer.take(), "by rest") || !strings.HasSuffix(sent.URL.Path, "message:send") {
		t.Errorf("it went to %s, and the caller got %s", sent.URL, reply)
	}
	err := newTap(t, r.near).sendGRPC(t, "by grpc")
	if sent, _ := r.between.seen(); err != nil || !strings.Contains(r.peer.take(), "by grpc") || sent.Header.Get("Content-Type") != "application/grpc" {
		t.Errorf("it went to %s: %v", sent.URL, err)
	}
	err = r.between.sendGRPC(t, "unsigned")
	if !strings.Contains(fmt.Sprint(err), "Unauthenticated desc = crosswire: send a caller's token") || r.peer.take() != "" {
		t.Errorf("a stranger got %v", err)
	}
}

func TestAReloadReadsKeyFilesAgain(t *testing.T) {
	for _, on := range []wire{mcp2026, a2a10} {
		r := newRow(t, on)
		r.near.url()
		writeSigningKey(t, r.key)
		for _, w := range []*world{r.far, r.near} {
			must(t, w.reload())
			if reply := r.near.call("p", text("hello")); (r.peer.take() != "") != (w == r.near) {
				t.Errorf("%s: the caller got %s", on, reply)
			}
		}
		r.near.keys["p"] = fmt.Sprintf("sign_requests: %q", r.key+".pub")
		if err := r.near.reload(); !strings.Contains(fmt.Sprint(err), "a public key cannot sign") {
			t.Error(err)
		}
	}
}

func TestARateLimitSurvivesAReloadAndSparesOthers(t *testing.T) {
	w := newWorld(t)
	w.extra = "callers: {ann: {token: a, rate_limit: 2/day}, bob: {token: b}}"
	p := w.add("p", mcp2025, "")
	w.url()
	for i, token := range strings.Split("aaab", "") {
		must(t, w.reload())
		req, answer := httptest.NewRequest(http.MethodPost, "/mcp/p", strings.NewReader(ping)), httptest.NewRecorder()
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		w.gateway.ServeHTTP(answer, req)
		refused := answer.Code == http.StatusOK && strings.Contains(answer.Body.String(), "rate_limit") && len(answer.Header().Get("Retry-After")) == 5
		if refused != (i == 2) || refused != (p.take() == "") {
			t.Errorf("request %d: %d %v %s", i, answer.Code, answer.Header(), answer.Body)
		}
	}
}

func TestAChallengeLeadsToTheIssuerAndLeavesNoEvent(t *testing.T) {
	issuer := httptest.NewServer(http.NotFoundHandler())
	defer issuer.Close()
	w := newWorld(t)
	w.extra = fmt.Sprintf("callers: {ann: {oidc: {issuer: %q, audience: gw}}}", issuer.URL)
	p := w.add("p", mcp2025, "")
	resp, err := http.Post(w.url()+"/mcp/p", "application/json", strings.NewReader(ping))
	must(t, err)
	must(t, resp.Body.Close())
	const metadata = "/.well-known/oauth-protected-resource"
	if got := resp.Header.Get("WWW-Authenticate"); got != `Bearer realm="crosswire", resource_metadata="`+w.url()+metadata+`/mcp/p"` || p.take() != "" {
		t.Errorf("the challenge is %s", got)
	}
	for _, path := range []string{"", "/mcp/p"} {
		want := encode(object{"resource": w.url() + path, "authorization_servers": []string{issuer.URL}, "bearer_methods_supported": []string{"header"}})
		if _, got := w.request(http.MethodGet, metadata+path, "", nil); strings.TrimSpace(got) != want {
			t.Errorf("the metadata is %s", got)
		}
	}
	if events, _, err := w.ledger().Latest(t.Context(), 9, func(ledger.Event) bool { return true }); err != nil || len(events) > 0 {
		t.Errorf("events %v, %v", events, err)
	}
}
