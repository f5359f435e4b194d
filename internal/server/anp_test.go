package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/keys"
)

func TestANPDescriptionLeadsOnlyToTheGateway(t *testing.T) {
	w := newWorld(t)
	q := w.addANP("prices", "")
	_, page := w.request(http.MethodGet, "/.well-known/agent-descriptions", "", nil)
	holds(t, jsondoc.MustParse([]byte(page)), w.url()+"/anp/prices/ad.json")
	_, description := w.request(http.MethodGet, "/anp/prices/ad.json", "", nil)
	holds(t, jsondoc.MustParse([]byte(description)), w.url()+"/anp/prices/rpc", `"name":"quote"`)
	lacks(t, description, w.peers["prices"].url+"/")

	holds(t, w.anp("ann", "prices", "quote", object{"job": "flyers"}), `"result":"done"`)
	holds(t, w.anp("ann", "prices", "quote", object{"job": "fail"}), "-32003", "out of paper")
	holds(t, w.anp("ann", "prices", "erase", nil), "-32601")
	lacks(t, q.take(), "erase")
}

func TestANPServerElsewhereIsGuardedAndGetsNoCredentials(t *testing.T) {
	for allowed, want := range map[string]string{"": "allow_addresses", "allow_addresses: [127.0.0.1]": `"result":"key: "`} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if allowed == "" {
				t.Error("a loopback server was reached on the agent's word")
			}
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":"key: %s"}`, r.Header.Get("X-Key"))
		}))
		t.Cleanup(other.Close)
		w := newWorld(t)
		w.extra = allowed
		w.addANP("prices", "headers: {X-Key: for-the-agent}").server = other.URL
		holds(t, w.anp("ann", "prices", "quote", nil), want)
	}
}

func TestMalformedANPRepliesBecomeTypedFaults(t *testing.T) {
	w := newWorld(t)
	q := w.addANP("prices", "")
	for _, raw := range []string{
		"<html>", `{"result":1}`, `{"jsonrpc":"2.0","id":2,"result":1}`, `{"jsonrpc":"2.0","id":1,"error":"no"}`,
		`{"jsonrpc":"2.0","id":1,"result":1,"error":{"code":1}}`, `{"jsonrpc":"2.0","id":1,"method":"x"}`,
	} {
		q.set(&q.raw, raw)
		holds(t, w.anp("ann", "prices", "quote", nil), "-32603", `"reason":"bad-reply"`)
	}
}

// One gateway signs as a DID, and another knows its caller by that DID.
func TestANPCallerIsKnownByItsDID(t *testing.T) {
	const id = "did:wba:shop.example:bots:buyer"
	folder := t.TempDir()
	key, stranger, document := filepath.Join(folder, "key"), filepath.Join(folder, "other"), filepath.Join(folder, "did.json")
	writeSigningKey(t, key)
	writeSigningKey(t, stranger)
	public, err := keys.Load(key + ".pub")
	must(t, err)
	must(t, os.WriteFile(document, []byte(encode(object{"id": id, "authentication": []any{object{"id": "#k", "publicKeyJwk": public[0].JSONWebKey}}})), 0o600))

	far := newWorld(t)
	far.extra = fmt.Sprintf("callers: {buyer: {did: %q, did_document: %q}}", id, document)
	q := far.addANP("prices", "")
	var last *http.Request
	far.url()
	tap := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		last = r.Clone(t.Context())
		far.gateway.ServeHTTP(w, r)
	})
	call := func(keyFile, keyID string) jsondoc.Value {
		near := newWorld(t)
		near.mount("prices", anpWire, fmt.Sprintf("protocol: anp, sign_requests: %q, did: %q", keyFile, keyID), tap)
		return near.anp("ann", "prices", "quote", object{"job": "flyers"})
	}
	holds(t, call(stranger, id+"#k"), "401")
	holds(t, call(key, "did:wba:other.example#k"), "401")
	if got := q.take(); got != "" {
		t.Errorf("an impostor's call arrived: %s", got)
	}
	holds(t, call(key, id+"#k"), `"result":"done"`)

	sent := strings.TrimPrefix(q.take(), "/q/api/rpc ")
	for body, want := range map[string]string{sent: "invalid_nonce", strings.Replace(sent, "flyers", "poster", 1): "invalid_content_digest"} {
		again, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/anp/prices/rpc", strings.NewReader(body)), httptest.NewRecorder()
		again.Host, again.Header = last.Host, last.Header
		far.gateway.ServeHTTP(answer, again)
		if got := answer.Header().Get("WWW-Authenticate"); !strings.HasPrefix(got, "DIDWba") || !strings.Contains(got, want) || q.take() != "" {
			t.Errorf("want %s, got %d %s", want, answer.Code, got)
		}
	}
}
