package oauth_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/server/oauth"
	"crosswire/internal/transport"
)

func TestLoginSucceedsOrSaysWhyNot(t *testing.T) {
	known := func(w *world) {
		w.peer.OAuth = config.OAuth{ClientID: "known", ClientSecret: clientSecret, Issuer: w.URL}
	}
	unnamed := func(w *world, place string) { w.place, w.demands.ResourceMetadataURL = place, "" }
	for name, c := range map[string]struct {
		arrange func(*world)
		want    string
	}{
		"dynamic registration": {arrange: func(*world) {}},
		"registered client":    {arrange: func(w *world) { known(w); delete(w.metadata, "registration_endpoint") }},
		"secret in the body": {arrange: func(w *world) {
			known(w)
			w.metadata["token_endpoint_auth_methods_supported"] = []string{"client_secret_post"}
		}},
		"metadata document": {arrange: func(w *world) {
			w.peer.OAuth.ClientID, w.metadata["client_id_metadata_document_supported"] = "https://app.example/client.json", true
			w.metadata["registration_endpoint"] = w.URL + "/absent"
		}},
		"metadata document unsupported": {arrange: func(w *world) { w.peer.OAuth.ClientID = "https://app.example/other.json" }},
		"well-known with path":          {arrange: func(w *world) { unnamed(w, resourcePath+"/mcp") }},
		"well-known at the root": {arrange: func(w *world) {
			unnamed(w, resourcePath)
			w.resource, w.described["resource"] = w.upstream.URL+"/", w.upstream.URL+"/"
		}},
		"OpenID tenant": {arrange: func(w *world) {
			w.path, w.metadata["issuer"] = "/tenant/.well-known/openid-configuration", w.URL+"/tenant"
			w.described["authorization_servers"] = []string{w.URL + "/tenant"}
		}},
		"2025-03-26 with metadata": {arrange: func(w *world) { unnamed(w, ""); w.combined, w.metadata["issuer"] = true, w.upstream.URL }},
		"2025-03-26 without": {arrange: func(w *world) {
			unnamed(w, "")
			w.combined, w.path, w.metadata["issuer"] = true, "", w.upstream.URL
		}},
		"no iss, none promised": {arrange: func(w *world) {
			delete(w.metadata, "authorization_response_iss_parameter_supported")
			w.answer = func(v url.Values) { v.Del("iss") }
		}},
		"configured issuer wins": {arrange: func(w *world) { known(w); w.described["authorization_servers"] = []string{w.upstream.URL} }},

		"promised iss missing": {func(w *world) { w.answer = func(v url.Values) { v.Del("iss") } }, `names the issuer ""`},
		"another iss":          {func(w *world) { w.answer = func(v url.Values) { v.Set("iss", w.upstream.URL) } }, "names the issuer"},
		"user declines":        {func(w *world) { w.answer = func(v url.Values) { v.Set("error", "access_denied") } }, "refused: access_denied"},
		"another issuer":       {func(w *world) { w.metadata["issuer"] = w.upstream.URL }, "names another issuer"},
		"another origin":       {func(w *world) { w.described["resource"] = w.URL + "/mcp" }, "another resource"},
		"a sibling path":       {func(w *world) { w.described["resource"] = w.upstream.URL + "/mc" }, "another resource"},
		"no PKCE":              {func(w *world) { w.metadata["code_challenge_methods_supported"] = []string{"plain"} }, "PKCE"},
		"not a web page":       {func(w *world) { w.metadata["authorization_endpoint"] = "file:///page" }, "neither https"},
		"plain http":           {func(w *world) { w.described["authorization_servers"] = []string{"http://login.example"} }, "neither https"},
		"no way to a client":   {func(w *world) { delete(w.metadata, "registration_endpoint") }, "set oauth.client_id"},
		"wrong secret":         {func(w *world) { known(w); w.peer.OAuth.ClientSecret += "x" }, "invalid_client"},
		"huge document":        {func(w *world) { w.metadata["x"] = strings.Repeat("x", 1<<20) }, "larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			w.with(func() { c.arrange(w) })
			if err := w.login(); c.want != "" {
				fails(t, err, c.want)
				equal(t, w.count("authorization_code"), 0)
			} else {
				must(t, err)
				w.revokeAccess()
				must(t, w.call())
				equal(t, w.count("refresh_token"), 1)
			}
		})
	}
}

func TestCallbackIgnoresAnotherStateAndRepeatsNothing(t *testing.T) {
	w := newWorld(t, nil)
	must(t, oauth.NewStore(w.state).Login(t.Context(), w.peer, func(p oauth.Prompt) {
		u, _ := url.Parse(p.URL)
		_, page := browse(t, u.Query().Get("redirect_uri")+"?state=other&code=other&error=other")
		equal(t, page, "This is not the login that Crosswire is waiting for.\n")
		header, _ := browse(t, p.URL)
		equal(t, header.Get("Content-Type"), "text/plain; charset=utf-8")
	}))
	must(t, w.call())
}

type privateNames struct{}

func (privateNames) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("10.0.0.5")}, nil
}

// answering serves requests without a connection.
type answering http.HandlerFunc

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	a(recorder, r)
	return recorder.Result(), nil
}

func TestRemotePeerCannotPointInside(t *testing.T) {
	for _, c := range []struct {
		named   string
		allow   []string
		dialled bool
	}{
		{"https://inside.example/about", nil, false},
		{"http://127.0.0.1:9/about", nil, false},
		{"https://inside.example/about", []string{"inside.example"}, true},
		{"https://tracker.example:8443/about", nil, true},
	} {
		dialled := make(chan string, 1)
		dial := func(_ context.Context, _, address string) (net.Conn, error) {
			dialled <- address
			return nil, errors.New("no network")
		}
		err := oauth.NewStore(t.TempDir()).Login(t.Context(), oauth.Peer{
			Name: "tracker", URL: "https://tracker.example/mcp", Guard: transport.Guard{Allow: c.allow, Resolver: privateNames{}, Dial: dial},
			Client: &http.Client{Transport: answering(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+c.named+`"`)
				w.WriteHeader(http.StatusUnauthorized)
			})},
		}, nil)
		equal(t, len(dialled) == 1, c.dialled)
		equal(t, errors.Is(err, transport.ErrForbiddenAddress), !c.dialled)
	}
}

func TestCodeDoesNotFollowARedirectElsewhere(t *testing.T) {
	w := newWorld(t, nil)
	moved := start(t, func(string) http.Handler { return http.RedirectHandler(w.URL+"/token", http.StatusTemporaryRedirect) })
	w.with(func() { w.metadata["token_endpoint"] = moved.URL })
	fails(t, w.login(), "HTTP status 307")
	equal(t, strings.Contains(w.Take().String(), "code_verifier"), false)
}

func TestNextLoginAsksForDemandedScopesUnlessConfigured(t *testing.T) {
	demand := func(w *world, scope string) { w.with(func() { w.demands.Scopes = []string{scope} }) }
	for _, configured := range [][]string{nil, {"read"}} {
		w := newWorld(t, nil)
		w.peer.OAuth.Scopes = configured
		must(t, w.login())
		demand(w, "write")
		fails(t, w.call(), "run `crosswire login tracker`")
		demand(w, "read")
		must(t, w.login())
		must(t, w.call())
		if demand(w, "write"); configured == nil {
			must(t, w.call())
		} else {
			fails(t, w.call(), "add it to oauth.scopes")
		}
	}
}
