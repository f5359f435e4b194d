package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"crosswire/internal/config"
	"crosswire/internal/transport"
)

// A Prompt asks the user to approve a login in a browser.
type Prompt struct {
	URL    string // https, or http on loopback
	Scopes []string
}

// Login has the user authorize the gateway at p's authorization server, and
// stores the tokens. It calls ask once, then waits for the browser until ctx
// ends. After an error, an earlier login is as it was.
func (s *Store) Login(ctx context.Context, p Peer, ask func(Prompt)) error {
	r, err := newRemote(p)
	if err != nil {
		return err
	}
	defer r.guarded.CloseIdleConnections()
	if !isSecure(r.home) {
		return errNotHTTPS
	}
	slot := s.slot(p)
	earlier, err := slot.load()
	if err != nil && !errors.Is(err, errDamaged) {
		return err
	}
	a, err := r.discover(ctx)
	if err != nil {
		return err
	}
	a.scopes = union(a.scopes, earlier.Scopes)
	// offline_access is only added to other scopes. If it were the only one asked for,
	// the server would not grant its default scopes.
	if len(a.scopes) > 0 && slices.Contains(a.ScopesSupported, "offline_access") {
		a.scopes = union(a.scopes, []string{"offline_access"})
	}
	g, err := r.authorize(ctx, a, ask)
	if err != nil {
		return err
	}
	return slot.locked(func() error { return slot.save(g) })
}

// TryClientCredentials gets a token as the gateway would, and discards it. Its
// error says more than a caller is told.
func TryClientCredentials(ctx context.Context, p Peer) error {
	r, err := newRemote(p)
	if err != nil {
		return err
	}
	defer r.guarded.CloseIdleConnections()
	_, err = r.clientGrant(ctx, grant{})
	return err
}

func (r *remote) authorize(ctx context.Context, a *authority, ask func(Prompt)) (grant, error) {
	g := r.newGrant(a)
	if err := r.vet(ctx, a); err != nil {
		return g, err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	back, err := listen(ctx, r.OAuth.RedirectPort, state)
	if err != nil {
		return g, err
	}
	defer back.close()
	if r.mustRegister(a) {
		if g, err = r.register(ctx, a, g, back.url); err != nil {
			return g, err
		}
	}
	client := oauth2.Config{ClientID: g.ClientID, RedirectURL: back.url, Scopes: g.Scopes, Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationEndpoint}}
	ask(Prompt{client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.Resource)), g.Scopes})
	code, err := back.wait(ctx, a)
	if err != nil {
		return g, err
	}
	return r.redeem(ctx, g, url.Values{
		"grant_type": {string(config.AuthorizationCode)}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {back.url},
	})
}

// vet checks that an authorization server offers PKCE and has safe endpoints, before
// the user is sent there.
func (r *remote) vet(ctx context.Context, a *authority) error {
	if !slices.Contains(a.CodeChallengeMethodsSupported, "S256") {
		return fmt.Errorf("the authorization server %q does not offer PKCE with S256", a.Issuer)
	}
	for _, endpoint := range []string{a.AuthorizationEndpoint, a.TokenEndpoint} {
		u, err := url.Parse(endpoint)
		if err != nil || !isSecure(u) {
			err = errNotHTTPS
		} else {
			err = transport.CheckURL(ctx, r.guarded, u)
		}
		if err != nil {
			return fmt.Errorf("the authorization server names the endpoint %q: %w", endpoint, err)
		}
	}
	return nil
}

// mustRegister reports whether there is no configured client that a would know.
func (r *remote) mustRegister(a *authority) bool {
	document := strings.HasPrefix(r.OAuth.ClientID, "https://") && r.OAuth.ClientSecret == ""
	return r.OAuth.ClientID == "" || document && !a.ClientIDMetadataDocumentSupported && a.RegistrationEndpoint != ""
}

// register returns g with a new client (RFC 7591).
func (r *remote) register(ctx context.Context, a *authority, g grant, redirect string) (grant, error) {
	const remedy = "register a client there yourself, and set oauth.client_id"
	if a.RegistrationEndpoint == "" {
		return g, fmt.Errorf("the authorization server %q does not register clients; %s", a.Issuer, remedy)
	}
	method := authNone
	for _, offered := range []string{authPost, authBasic, authNone} { // the best stands last
		if slices.Contains(a.TokenEndpointAuthMethodsSupported, offered) {
			method = offered
		}
	}
	client, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Crosswire", ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(g.Scopes, " "),
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: method,
	}, r.web)
	if errors.As(err, new(*url.Error)) {
		return g, fmt.Errorf("register a client: %w", err)
	}
	if err != nil { // its text may quote an answer that holds a secret
		return g, fmt.Errorf("the authorization server %q did not register a client; %s", a.Issuer, remedy)
	}
	g.ClientID, g.ClientSecret, g.AuthMethod = client.ClientID, client.ClientSecret, cmp.Or(client.TokenEndpointAuthMethod, method)
	return g, nil
}
