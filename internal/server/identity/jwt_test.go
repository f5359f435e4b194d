package identity

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"crosswire/internal/trust/keys"
)

type claims = map[string]any

// A provider is an OIDC issuer with one key.
type provider struct {
	url      string
	key      atomic.Pointer[keys.Key]
	keysAt   atomic.Pointer[string]
	down     atomic.Bool
	requests atomic.Int64
}

func newProvider(t *testing.T) *provider {
	p := new(provider)
	p.rotate()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		switch {
		case p.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path == "/keys":
			fmt.Fprintf(w, `{"keys":[{"kty":"future"},%s]}`, must(json.Marshal(p.key.Load().Public())))
		default:
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, p.url, *p.keysAt.Load())
		}
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	p.keysAt.Store(new(p.url + "/keys"))
	return p
}

func (p *provider) rotate() { p.key.Store(new(must(keys.Generate(keys.P256)))) }

func (p *provider) tokenBy(key keys.Key, changes claims) string {
	all := claims{"iss": p.url, "aud": origin, "sub": "SECRET-ann", "exp": 1_900_000_000}
	maps.Copy(all, changes)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key.JSONWebKey}, nil))
	return must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

func (p *provider) token(changes claims) string { return p.tokenBy(*p.key.Load(), changes) }

func (p *provider) caller(name, more string) string {
	return fmt.Sprintf("  %s: {oidc: {issuer: %q, audience: %q, %s}}\n", name, p.url, origin, more)
}

func TestJWTsAreAdmittedOrToldWhyNot(t *testing.T) {
	d, p, stranger := newDoor(t), newProvider(t), newProvider(t)
	p.key.Store(&keys.Key{JSONWebKey: jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 2048)), KeyID: "r", Algorithm: "RS256"}})
	d.load(p.caller("ann", "subject: SECRET-ann") + p.caller("ops", "claims: {groups: ops, scope: write, verified: true}"))
	ops := func(name string, value any) string {
		c := claims{"sub": "SECRET-bob", "groups": []string{"dev", "ops"}, "scope": "read write", "verified": true}
		c[name] = value
		return p.token(c)
	}
	impostor, secret := *stranger.key.Load(), must(keys.Generate(keys.HMAC))
	impostor.KeyID, secret.KeyID = "r", "r"
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(p.token(nil), ".")[1] + "."
	for token, want := range map[string]string{
		p.token(nil): "ann",
		p.token(claims{"aud": []string{"other", origin}}): "ann",
		p.token(claims{"aud": origin + "/mcp/crm"}):       "ann",
		ops("groups", "ops"):                              "ops",
		ops("more", 1):                                    "ops",
		ops("groups", "not ops"):                          "403 not those of any caller",
		ops("scope", "writer"):                            "403 not those of any caller",
		ops("verified", nil):                              "403 not those of any caller",
		ops("sub", "SECRET-ann"):                          "403 more than one",
		p.token(claims{"aud": "SECRET"}):                  "401 another audience",
		p.token(claims{"aud": origin + "/mcp/bank"}):      "401 another audience",
		p.token(claims{"exp": 1_799_999_999}):             "401 expired",
		p.token(claims{"exp": json.RawMessage("0")}):      "401 expired",
		p.token(claims{"nbf": 1_800_009_000}):             "401 not valid yet",
		p.token(claims{"x": strings.Repeat("x", 40_000)}): "401 longer than",
		p.tokenBy(impostor, nil):                          "401 signature",
		p.tokenBy(secret, nil):                            "401 algorithm",
		unsigned:                                          "401 algorithm",
		stranger.token(nil):                               "401 issuer",
		"SECRET.SECRET.SECRET":                            "401 well-formed",
	} {
		d.expect(request(token), want)
	}
	if p.requests.Load() != 2 || stranger.requests.Load() != 0 {
		t.Errorf("the issuer got %d requests and the stranger %d", p.requests.Load(), stranger.requests.Load())
	}
}

func TestAnIssuerIsAskedLateAndSeldom(t *testing.T) {
	d, p := newDoor(t), newProvider(t)
	config := p.caller("ann", "") + "  bob: {token: b}"
	flood := func(token, want string, requests int64) {
		t.Helper()
		for range 10 {
			d.load(config)
			d.expect(request(token), want)
		}
		if got := p.requests.Swap(0); got != requests {
			t.Errorf("the issuer got %d requests, want %d", got, requests)
		}
	}
	p.down.Store(true)
	flood("b", "bob", 0)
	first := p.token(nil)
	flood(first, "503 issuer's keys", 1)
	p.down.Store(false)
	d.wait(fetchPause)
	flood(first, "ann", 2)

	p.rotate()
	flood(p.token(nil), "401 signature", 0)
	d.wait(fetchPause)
	flood(p.token(nil), "ann", 2)
	flood(first, "401 signature", 0)

	p.down.Store(true)
	d.wait(usableFor)
	d.expect(request(p.token(nil)), "ann")
	d.expect(request(first), "503 issuer's keys")
	d.wait(time.Second)
	d.expect(request(p.token(nil)), "503 issuer's keys")
}

func TestKeysAtAnotherOriginAreFetchedUnderGuard(t *testing.T) {
	d, p, other := newDoor(t), newProvider(t), newProvider(t)
	d.load(p.caller("ann", ""))
	for scheme, cause := range map[string]string{"http": "nor https", "https": "allow_addresses"} {
		p.keysAt.Store(new(strings.Replace(other.url, "http", scheme, 1) + "/keys"))
		d.wait(fetchPause)
		_, refusal := d.callers.Identify(request(p.tokenBy(*other.key.Load(), nil)), origin)
		if refusal == nil || !strings.Contains(refusal.Detail, cause) || other.requests.Load() != 0 {
			t.Errorf("%s: %+v", scheme, refusal)
		}
	}
}
