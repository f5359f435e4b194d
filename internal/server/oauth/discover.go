package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"crosswire/internal/transport"
)

const (
	maxDocumentBytes = 1 << 20
	resourcePath     = "/.well-known/oauth-protected-resource"
	serverPath       = "/.well-known/oauth-authorization-server"
	openIDPath       = "/.well-known/openid-configuration"
)

// An authority is what discovery finds: who issues a peer's tokens, and what to ask for.
type authority struct {
	oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// A challenge is a peer's demand for a bearer token (RFC 6750, section 3).
type challenge struct {
	made     bool
	metadata string
	scopes   []string
	problem  string
}

func challengeOf(resp *http.Response) challenge {
	all, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // a malformed one says nothing
	for _, c := range all {
		if c.Scheme == "bearer" {
			return challenge{true, c.Params["resource_metadata"], strings.Fields(c.Params["scope"]), c.Params["error"]}
		}
	}
	return challenge{made: resp.StatusCode == http.StatusUnauthorized}
}

// discover follows the MCP authorization specification. The SDK's own fetching
// is not used: it refuses private addresses that the config allows, and servers
// without PKCE even for client credentials.
func (r *remote) discover(ctx context.Context) (*authority, error) {
	asked, err := r.provoke(ctx)
	if err != nil {
		return nil, err
	}
	described, err := r.describeResource(ctx, asked.metadata)
	if err != nil {
		return nil, err
	}
	a := &authority{resource: r.resource(), scopes: asked.scopes}
	issuer := r.OAuth.Issuer
	if described != nil {
		a.resource, issuer = described.Resource, cmp.Or(issuer, cmp.Or(described.AuthorizationServers...))
		if len(a.scopes) == 0 {
			a.scopes = described.ScopesSupported
		}
	}
	home := origin(r.home)
	server, err := r.describeServer(ctx, cmp.Or(issuer, home))
	switch {
	case err != nil:
		return nil, err
	case server != nil:
		a.AuthServerMeta = *server
	case issuer != "":
		return nil, fmt.Errorf("the authorization server %q publishes no metadata", issuer)
	case r.Agent:
		return nil, errors.New("it publishes no OAuth metadata; name its authorization server in oauth.issuer")
	case !asked.made:
		return nil, errors.New("it asks for no authorization and publishes no OAuth metadata; if it does need a login, set its oauth.issuer")
	default: // the fixed paths of MCP 2025-03-26
		a.AuthServerMeta = oauthex.AuthServerMeta{
			Issuer: home, CodeChallengeMethodsSupported: []string{"S256"},
			AuthorizationEndpoint: home + "/authorize", TokenEndpoint: home + "/token", RegistrationEndpoint: home + "/register",
		}
	}
	return a, nil
}

// resource names the peer to an authorization server, without its query, which may hold a key.
func (r *remote) resource() string {
	if r.home.Path == "/" {
		return origin(r.home)
	}
	return origin(r.home) + r.home.EscapedPath()
}

// provoke makes a harmless request without a token, to hear the peer's challenge.
func (r *remote) provoke(ctx context.Context) (challenge, error) {
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if r.Agent {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, r.URL, strings.NewReader(body))
	if err != nil {
		return challenge{}, errors.New("its URL is not valid")
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, value := range r.Headers {
		req.Header.Set(name, value)
	}
	client := *r.Client
	client.Timeout = requestTimeout
	resp, err := client.Do(req)
	if err != nil {
		return challenge{}, fmt.Errorf("it cannot be reached: %w", transport.Anonymous(err))
	}
	_ = resp.Body.Close()
	return challengeOf(resp), nil
}

// describeResource returns the peer's metadata (RFC 9728), or nil if it has none.
func (r *remote) describeResource(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	var places []string
	if named != "" {
		places = append(places, named)
	}
	if root := origin(r.home) + resourcePath; isSecure(r.home) {
		places = append(places, root+strings.TrimSuffix(r.home.EscapedPath(), "/"), root)
	}
	return firstDocument(ctx, r.web, places, func(m *oauthex.ProtectedResourceMetadata) error {
		// Otherwise a peer could have a token for another service sent to itself.
		u, err := url.Parse(m.Resource)
		if err != nil || origin(u) != origin(r.home) || !strings.HasPrefix(r.home.Path+"/", strings.TrimSuffix(u.Path, "/")+"/") {
			return fmt.Errorf("its metadata describes another resource, %q", m.Resource)
		}
		return nil
	})
}

// describeServer returns an issuer's metadata (RFC 8414 or OpenID), or nil if it has none.
func (r *remote) describeServer(ctx context.Context, issuer string) (*oauthex.AuthServerMeta, error) {
	u, err := url.Parse(issuer)
	if err != nil {
		return nil, fmt.Errorf("the authorization server %q is not a URL", issuer)
	}
	root, path := origin(u), strings.TrimSuffix(u.EscapedPath(), "/")
	places := []string{root + serverPath + path, root + openIDPath + path, root + path + openIDPath}
	return firstDocument(ctx, r.web, places, func(m *oauthex.AuthServerMeta) error {
		if strings.TrimSuffix(m.Issuer, "/") != strings.TrimSuffix(issuer, "/") {
			return fmt.Errorf("the metadata of %q names another issuer, %q", issuer, m.Issuer)
		}
		return nil
	})
}

// firstDocument returns the first JSON document at places that check accepts. If check
// refuses all that exist, the error is its first refusal. If none exists, both results
// are nil.
func firstDocument[T any](ctx context.Context, web *http.Client, places []string, check func(*T) error) (*T, error) {
	var refusal error
	for _, place := range slices.Compact(places) {
		text, err := fetch(ctx, web, place)
		if err != nil {
			return nil, fmt.Errorf("read OAuth metadata: %w", err)
		}
		document := new(T)
		if json.Unmarshal(text, document) != nil { // absent, or a page that answers every path
			continue
		}
		if err = check(document); err == nil {
			return document, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, refusal
}

// fetch returns no text if there is none at place.
func fetch(ctx context.Context, web *http.Client, place string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := web.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	switch {
	case resp.StatusCode >= http.StatusInternalServerError && resp.StatusCode != http.StatusNotImplemented:
		return nil, fmt.Errorf("%q answered with HTTP status %d", place, resp.StatusCode)
	case resp.StatusCode != http.StatusOK:
		return nil, nil
	}
	text, err := transport.ReadResponse(resp, maxDocumentBytes)
	if errors.As(err, new(*transport.TooLarge)) {
		return nil, fmt.Errorf("%q is larger than 1 MiB", place)
	}
	return text, err
}
