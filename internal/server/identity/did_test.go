package identity

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/transport"
	"crosswire/internal/trust/httpsig"
	"crosswire/internal/trust/keys"
)

type fixedAddress string

func (a fixedAddress) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr(string(a))}, nil
}

// withoutTLS spares the test a certificate. The guard is the same for either scheme.
type withoutTLS struct{ guarded *http.Client }

func (t withoutTLS) RoundTrip(r *http.Request) (*http.Response, error) {
	plain := r.Clone(r.Context())
	plain.URL.Scheme = "http"
	return t.guarded.Transport.RoundTrip(plain)
}

func TestDIDIsResolvedThroughTheGuard(t *testing.T) {
	const id, origin = "did:wba:shop.example:buyer", "http://gateway.example"
	key, err := keys.Generate(keys.Ed25519)
	if err != nil {
		t.Fatal(err)
	}
	var fetches atomic.Int64
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fetches.Add(1); r.Host+r.URL.Path == "shop.example/buyer/did.json" {
			_ = json.NewEncoder(w).Encode(map[string]any{"id": id, "authentication": []any{map[string]any{"id": "#k", "publicKeyJwk": key.Public()}}})
		}
	}))
	defer host.Close()

	for _, c := range []struct {
		allow        []string
		keyID, fault string
		fetches      int64
	}{
		{[]string{"shop.example"}, id + "#k", "", 1},
		{[]string{"shop.example"}, id + "#other", "invalid_signature", 1},
		{[]string{"127.0.0.1"}, "did:wba:stranger.example#k", "invalid_signature", 0},
		{nil, id + "#k", "invalid_did", 0},
	} {
		fetches.Store(0)
		guarded, _ := transport.NewGuardedClient(transport.Guard{Allow: c.allow, Resolver: fixedAddress("127.0.0.1"),
			Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, host.Listener.Addr().String())
			}})
		settings := &config.Config{Callers: map[string]config.Caller{"buyer": {DID: id}}, Limits: config.Limits{SignatureAge: time.Minute}}
		callers, err := New(settings, nil, Options{Guarded: &http.Client{Transport: withoutTLS{guarded}}, Now: time.Now,
			UseNonce: func(context.Context, string, string, time.Time) (bool, error) { return true, nil }})
		if err != nil {
			t.Fatal(err)
		}
		for range 2 {
			r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, origin+"/anp/prices", nil)
			if err := AsDID(httpsig.Signer{Key: key, Lifetime: time.Minute}, c.keyID).Sign(httpsig.Message{Method: r.Method, URL: r.URL, Header: r.Header}, nil, time.Now()); err != nil {
				t.Fatal(err)
			}
			if name, refusal := callers.Identify(r, origin); c.fault == "" && name != "buyer" || c.fault != "" && (refusal == nil || refusal.DIDError() != c.fault) {
				t.Errorf("%v gave %q, %v", c, name, refusal)
			}
		}
		if fetches.Load() != c.fetches {
			t.Errorf("%v fetched %d times", c, fetches.Load())
		}
	}
}
