package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"crosswire/internal/lab/mock"
	"crosswire/internal/server/oauth"
	"crosswire/internal/transport"
)

const resourcePath = "/.well-known/oauth-protected-resource"

// A world is a peer behind the SDK's bearer middleware, its provider and a state folder.
// Its settings are guarded by the provider's lock.
type world struct {
	*provider
	t         *testing.T
	upstream  *mock.Peer
	peer      oauth.Peer
	state     string
	described map[string]any // the peer's metadata
	place     string         // where that is
	demands   auth.RequireBearerTokenOptions
	combined  bool // the peer is its own authorization server
}

func start(t *testing.T, build func(string) http.Handler) *mock.Peer {
	t.Helper()
	p, err := mock.Start(build)
	must(t, err)
	t.Cleanup(func() { _ = p.Close() })
	return p
}

// newWorld protects inner, or if that is nil a handler that repeats the request's body.
func newWorld(t *testing.T, inner *mock.Peer) *world {
	w := &world{provider: newProvider(t), t: t, state: t.TempDir(), place: "/about"}
	var protected http.Handler = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { _, _ = io.Copy(out, r.Body) })
	if inner != nil {
		t.Cleanup(func() { _ = inner.Close() })
		target, _ := url.Parse(inner.URL)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(resp *http.Response) error { // a card must name the protected address
			if strings.HasSuffix(resp.Request.URL.Path, "agent-card.json") {
				card, err := io.ReadAll(resp.Body)
				resp.Header.Del("Content-Length")
				defer resp.Body.Close() //nolint:errcheck // it has been read
				resp.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(card), inner.URL, "")))
				return err
			}
			return nil
		}
		protected = proxy
	}
	w.upstream = start(t, func(string) http.Handler {
		return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			w.mu.Lock()
			demands, place, combined := w.demands, w.place, w.combined
			w.mu.Unlock()
			switch {
			case r.URL.Path == place:
				reply(out, http.StatusOK, w.described)
			case combined && r.URL.Path != "/mcp":
				w.ServeHTTP(out, r)
			default:
				auth.RequireBearerToken(w.verify, &demands)(protected).ServeHTTP(out, r)
			}
		})
	})
	w.with(func() {
		w.resource = w.upstream.URL + "/mcp"
		w.described = map[string]any{"resource": w.resource, "authorization_servers": []string{w.URL}}
		w.demands = auth.RequireBearerTokenOptions{ResourceMetadataURL: w.upstream.URL + w.place, Scopes: []string{"read"}}
	})
	w.peer = oauth.Peer{Name: "tracker", URL: w.resource, Client: transport.NewClient(), Guard: transport.Guard{Resolver: noNames{}}}
	return w
}

type noNames struct{}

func (noNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return nil, errors.New("tests resolve no names")
}

func (w *world) login() error {
	return oauth.NewStore(w.state).Login(w.t.Context(), w.peer, func(p oauth.Prompt) { browse(w.t, p.URL) })
}

func browse(t *testing.T, address string) (http.Header, string) {
	t.Helper()
	resp, err := http.Get(address)
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	page, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.Header, string(page)
}

// client has a store of its own, as another process would.
func (w *world) client() *http.Client {
	client, err := oauth.NewStore(w.state).Client(w.peer)
	must(w.t, err)
	return client
}

func post(ctx context.Context, client *http.Client, address string) error {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader("hello"))
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if body, _ := io.ReadAll(resp.Body); string(body) != "hello" {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	return nil
}

func (w *world) call() error { return post(w.t.Context(), w.client(), w.peer.URL) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails wants an error that says want, and repeats no secret and none of the provider's words.
func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
	for _, hidden := range []string{"TOKEN-", "PROVIDER-TEXT", "s3cret"} {
		if strings.Contains(err.Error(), hidden) {
			t.Fatalf("%q is in %q", hidden, err)
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
