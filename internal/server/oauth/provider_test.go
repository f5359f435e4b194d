package oauth_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"

	"crosswire/internal/lab/mock"
)

const clientSecret = "s3cret/+ ="

// A provider is a strict authorization server whose user approves everything.
// Its codes and refresh tokens work once.
type provider struct {
	*mock.Peer
	mu       sync.Mutex
	metadata map[string]any
	path     string                // of the metadata
	resource string                // the only one that it issues tokens for
	clients  map[string]string     // id to secret
	grants   map[string]url.Values // code or refresh token to what was approved
	access   map[string][]string   // token to scopes
	issued   map[string]int        // by grant type
	answer   func(url.Values)      // changes what the browser brings back
	onToken  func()
	down     bool
}

func newProvider(t *testing.T) *provider {
	p := &provider{
		path: "/.well-known/oauth-authorization-server", answer: func(url.Values) {}, onToken: func() {},
		clients: map[string]string{"known": clientSecret, "https://app.example/client.json": ""},
		grants:  map[string]url.Values{}, access: map[string][]string{}, issued: map[string]int{},
	}
	p.Peer = start(t, func(string) http.Handler { return p })
	p.metadata = map[string]any{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
		"registration_endpoint": p.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		"authorization_response_iss_parameter_supported": true,
	}
	return p
}

func (p *provider) with(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *provider) revokeAccess() { p.with(func() { clear(p.access) }) }

func (p *provider) count(grantType string) (n int) {
	p.with(func() { n = p.issued[grantType] })
	return n
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch r.URL.Path {
	case p.path:
		reply(w, http.StatusOK, p.metadata)
	case "/register":
		id := rand.Text()
		p.clients[id] = ""
		reply(w, http.StatusCreated, map[string]any{"client_id": id})
	case "/authorize":
		asked, code := r.URL.Query(), rand.Text()
		p.grants[code] = asked
		answer := url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {p.metadata["issuer"].(string)}}
		p.answer(answer)
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		p.onToken()
		p.token(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	id, secret := r.FormValue("client_id"), r.FormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	kind, key := r.FormValue("grant_type"), r.FormValue("code")+r.FormValue("refresh_token")
	approved, problem := p.grants[key], ""
	switch want, known := p.clients[id]; {
	case p.down:
		http.Error(w, "PROVIDER-TEXT", http.StatusServiceUnavailable)
		return
	case !known || secret != want:
		problem = "invalid_client"
	case r.FormValue("resource") != p.resource:
		problem = "invalid_target"
	case kind == "client_credentials":
		approved = r.Form
	case approved.Get("client_id") != id || approved.Get("resource") != p.resource,
		kind == "authorization_code" && (approved.Get("redirect_uri") != r.FormValue("redirect_uri") ||
			approved.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))):
		problem = "invalid_grant"
	}
	if problem != "" {
		reply(w, http.StatusBadRequest, map[string]any{"error": problem, "error_description": "PROVIDER-TEXT " + secret + key})
		return
	}
	access, refresh := "TOKEN-"+rand.Text(), "TOKEN-"+rand.Text()
	delete(p.grants, key)
	p.grants[refresh], p.access[access] = approved, strings.Fields(approved.Get("scope"))
	p.issued[kind]++
	reply(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 3600})
}

func (p *provider) verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	scopes, ok := p.access[token]
	if !ok {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{Scopes: scopes, Expiration: time.Now().Add(time.Hour)}, nil
}
