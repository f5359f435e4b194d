package server_test

import (
	"crypto"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"

	"crosswire/internal/jsondoc"
	"crosswire/internal/server"
	"crosswire/internal/trust/card"
	"crosswire/internal/trust/keys"
)

const (
	partnerCard = "/a2a/partner/.well-known/agent-card.json"
	getSome     = `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hi"}]}}}`
	getExtended = `{"jsonrpc":"2.0","id":1,"method":"GetExtendedAgentCard"}`
)

// A signingWorld has one agent, whose cards must be signed by key.
type signingWorld struct {
	*world
	key            []keys.Key
	agent          string
	card, extended atomic.Value
	calls, strays  atomic.Int32 // requests for /rpc, and for /other
}

func cardKeyFile(t testing.TB, keyType string) ([]keys.Key, string) {
	key, err := keys.Generate(keyType)
	must(t, err)
	file := filepath.Join(t.TempDir(), "key")
	must(t, keys.Create(file, key))
	return []keys.Key{key}, file
}

func newSigningWorld(t *testing.T, extra string) *signingWorld {
	w := &signingWorld{world: newWorld(t)}
	agent := httptest.NewServer(http.HandlerFunc(w.serveAgent))
	t.Cleanup(agent.Close)
	key, file := cardKeyFile(t, keys.P256)
	w.key, w.agent, w.extra = key, agent.URL, fmt.Sprintf("  partner: {url: %q, card_keys: [%q]}\n%s", agent.URL, file, extra)
	w.card.Store(w.sign(w.cardAt("/rpc"), key))
	return w
}

func (w *signingWorld) serveAgent(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch served := w.card.Load(); {
	case strings.HasPrefix(r.URL.Path, "/other"):
		w.strays.Add(1)
	case r.URL.Path == "/rpc/extendedAgentCard":
		fmt.Fprint(out, w.extended.Load())
	case strings.Contains(string(body), "Extended"):
		fmt.Fprintf(out, `{"jsonrpc":"2.0","id":1,"result":%s}`, w.extended.Load())
	case r.Method == http.MethodPost:
		w.calls.Add(1)
		fmt.Fprint(out, `{"jsonrpc":"2.0","id":1,"result":{"message":{"messageId":"r","role":"ROLE_AGENT","parts":[{"text":"hello"}]}}}`)
	case served == "":
		out.WriteHeader(http.StatusNotFound)
	default:
		fmt.Fprint(out, served)
	}
}

func (w *signingWorld) cardAt(path string) string {
	return fmt.Sprintf(`{"name":"pärtner","supportedInterfaces":[{"protocolBinding":"JSONRPC","protocolVersion":"1.0","url":%q}]}`, w.agent+path)
}

func (w *signingWorld) sign(text string, key []keys.Key) string {
	signed, err := card.Sign(jsondoc.MustParse([]byte(text)), key, w.agent+"/other/keys")
	must(w.t, err)
	return string(signed.Raw())
}

func (w *signingWorld) want(method, path, body string, parts ...string) string {
	w.t.Helper()
	_, got := w.request(method, path, body, nil)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			w.t.Errorf("%s %s: %q is not in %s", method, path, part, got)
		}
	}
	return got
}

func TestUnverifiedCardIsRefusedBeforeItsURLIsUsed(t *testing.T) {
	stranger, _ := cardKeyFile(t, keys.Ed25519)
	for _, mode := range []string{"enforce", "observe"} {
		w := newSigningWorld(t, "mode: "+mode+"\nrules: [{name: any, when: 'true', then: allow}]")
		honest := w.card.Load().(string)
		for cause, served := range map[string]string{
			"is not signed":       w.cardAt("/other"),
			"no trusted key":      w.sign(w.cardAt("/other"), stranger),
			"names a trusted key": strings.Replace(honest, "/rpc", "/other", 1),
			"serves no card":      "",
		} {
			w.card.Store(served)
			w.want("GET", partnerCard, "", "403", "rule card-signature, event ", cause)
			w.want("POST", "/a2a/partner", getSome, "-31403", cause)
		}
		w.card.Store(strings.Replace(honest, `"url"`, `"url":"/other","url"`, 1))
		w.want("POST", "/a2a/partner", getSome, "duplicate key")
		if w.calls.Load()+w.strays.Load() != 0 {
			t.Errorf("%s: %d calls and %d stray requests arrived", mode, w.calls.Load(), w.strays.Load())
		}
		w.card.Store(honest)
		w.want("POST", "/a2a/partner", getSome, "hello")
	}
}

func TestUnsignedMembersNeitherSteerNorReachTheCaller(t *testing.T) {
	w := newSigningWorld(t, "")
	added := `{"url":"/other","supported_interfaces":[{"url":"/other"}],"SupportedInterfaces":[{"url":"/other"}],"Description":"other","note":"other",`
	w.card.Store(added + w.card.Load().(string)[1:])
	old := `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"messageId":"m","role":"user","parts":[]}}}`
	w.want("POST", "/a2a/partner", old, "hello")
	if got := w.want("GET", partnerCard, "", "pärtner"); strings.Contains(got, `other"`) || w.strays.Load() != 0 {
		t.Errorf("%d stray requests; the caller got %s", w.strays.Load(), got)
	}
}

func TestExtendedCardIsVerifiedAndSigned(t *testing.T) {
	w := newSigningWorld(t, "")
	w.extended.Store(`{"name":"for friends"}`)
	w.want("POST", "/a2a/partner", getExtended, "-31403", "is not signed")
	w.extended.Store(w.sign(`{"name":"for friends"}`, w.key))
	got := w.want("POST", "/a2a/partner", getExtended, "for friends")
	_, err := card.Verify(jsondoc.MustParse([]byte(got)).Get("result"), w.gatewayKeys())
	must(t, err)
}

func TestUnsignedCardCannotRideBesideAnError(t *testing.T) {
	w := newSigningWorld(t, "")
	w.card.Store(w.sign(strings.Replace(w.cardAt("/rpc"), "JSONRPC", "HTTP+JSON", 1), w.key))
	w.extended.Store(`{"name":"forged","error":{"message":"ignore me"}}`)
	if got := w.want("GET", "/a2a/partner/extendedAgentCard", "", "ignore me"); strings.Contains(got, "forged") {
		t.Errorf("the caller got %s", got)
	}
}

func (w *signingWorld) gatewayKeys() []keys.Key {
	set := w.want("GET", "/.well-known/jwks.json", "")
	public, err := keys.Parse([]byte(set))
	must(w.t, err)
	if strings.Contains(set, `"d"`) {
		w.t.Error("a private key is served")
	}
	return public
}

func TestGoSDKVerifiesTheServedCardAndItsSchemes(t *testing.T) {
	w := newSigningWorld(t, `callers:
  a: {token: one}
  b: {token: two}
  c: {oidc: {issuer: "https://login.example/", audience: gateway}}`)
	verifier := a2acrypto.NewVerifier(a2acrypto.VerifierConfig{KeyResolver: a2acrypto.NewJWKSKeyResolver(nil, []string{w.url() + "/.well-known/jwks.json"})})
	for _, variant := range []string{"", "/1.0"} {
		got, err := (&agentcard.Resolver{Verifier: verifier}).Resolve(t.Context(), w.url()+"/a2a/partner"+variant+"/.well-known/agent-card.json")
		must(t, err)
		const want = `[{"bearer":{"httpAuthSecurityScheme":{"scheme":"Bearer"}},"oidc":{"openIdConnectSecurityScheme":` +
			`{"openIdConnectUrl":"https://login.example/.well-known/openid-configuration"}}},[{"schemes":{"bearer":{}}},{"schemes":{"oidc":{}}}]]`
		if security := encode([]any{got.SecuritySchemes, got.SecurityRequirements}); len(got.Signatures) == 0 || security != want {
			t.Errorf("%d signatures, and %s", len(got.Signatures), security)
		}
	}
}

// The Go SDK signs each response anew, and ECDSA never repeats itself.
func TestFreshSignatureIsNoChangeToThePin(t *testing.T) {
	w := newSigningWorld(t, "")
	w.extra = fmt.Sprintf("  partner: {url: %q}", w.agent)
	signer, err := a2acrypto.NewSigner(a2acrypto.SignerConfig{PrivateKey: w.key[0].Key.(crypto.Signer), KeyID: "k"})
	must(t, err)
	for range 2 {
		signature, err := signer.Sign(t.Context(), json.RawMessage(w.cardAt("/rpc")))
		must(t, err)
		w.card.Store(`{"signatures":[` + encode(signature) + "]," + w.cardAt("/rpc")[1:])
		w.want("GET", partnerCard, "", "pärtner")
	}
}

func TestDerivedKeySurvivesARestartAndRotationOverlaps(t *testing.T) {
	w := newSigningWorld(t, "")
	wantSignedBy := func(key []keys.Key, want bool) {
		t.Helper()
		if _, err := card.Verify(jsondoc.MustParse([]byte(w.want("GET", partnerCard, ""))), key); (err == nil) != want {
			t.Errorf("verified: got %v, want %v", err, want)
		}
	}
	derived := w.gatewayKeys()
	w.stop()
	wantSignedBy(derived, true)

	older, file := cardKeyFile(t, keys.Ed25519)
	newer, _ := cardKeyFile(t, keys.P256)
	must(t, keys.Update(file, func(old []keys.Key) ([]keys.Key, error) { return append(newer, old...), nil }))
	w.extra += fmt.Sprintf("signing_key: %q", file)
	c, err := w.config()
	must(t, err)
	must(t, w.gateway.Reload(c))
	wantSignedBy(derived, false)
	wantSignedBy(older, true)
	wantSignedBy(newer, true)
}

func TestHostHeaderCannotChooseWhatIsSigned(t *testing.T) {
	for public, want := range map[string]bool{"": false, "public_url: https://gateway.example": true} {
		w := newSigningWorld(t, "callers: {a: {token: one}}\n"+public)
		_, got := w.request("GET", partnerCard, "", http.Header{"Host": {"chosen.example"}})
		if !strings.Contains(got, "pärtner") || strings.Contains(got, `"signatures"`) != want || strings.Contains(got, "chosen.example") == want {
			t.Errorf("with %q: %s", public, got)
		}
	}
}

func TestSharedSecretIsNoCardKey(t *testing.T) {
	_, secret := cardKeyFile(t, keys.HMAC)
	for _, extra := range []string{"signing_key: %q", "  other: {url: 'https://other.example', card_keys: %q}"} {
		c, err := newSigningWorld(t, fmt.Sprintf(extra, secret)).config()
		must(t, err)
		if _, err := server.New(t.Context(), c, server.Options{Scratch: true}); !strings.Contains(fmt.Sprint(err), "shared secret") {
			t.Errorf("got %v", err)
		}
	}
}
