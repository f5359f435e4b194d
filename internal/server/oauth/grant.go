package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"crosswire/internal/config"
)

// renewEarly is how long before its expiry a token is renewed, at most.
const renewEarly = time.Minute

// The ways in which a client proves itself (RFC 7591, section 2).
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// A grant is an access token and all that is needed to get the next one.
type grant struct {
	TokenURL     string   `json:"token_url"`
	Resource     string   `json:"resource"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret,omitempty"` // from registration, never from the config
	AuthMethod   string   `json:"auth_method"`
	Scopes       []string `json:"scopes,omitempty"` // as asked for, and as the peer has demanded since

	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	RenewAt      time.Time `json:"renew_at,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

func passed(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }

// newGrant returns a grant, as yet without tokens, for the configured client.
func (r *remote) newGrant(a *authority) grant {
	g := grant{TokenURL: a.TokenEndpoint, Resource: a.resource, ClientID: r.OAuth.ClientID, Scopes: a.scopes}
	switch methods := a.TokenEndpointAuthMethodsSupported; {
	case r.OAuth.ClientSecret == "":
		g.AuthMethod = authNone
	case slices.Contains(methods, authBasic):
		g.AuthMethod = authBasic
	case slices.Contains(methods, authPost):
		g.AuthMethod = authPost
	}
	if len(r.OAuth.Scopes) > 0 {
		g.Scopes = r.OAuth.Scopes
	}
	return g
}

// redeem returns g with the tokens that form is good for. It is built on
// clientcredentials, which takes any grant_type, because oauth2.Config cannot
// send the resource parameter with a refresh.
func (r *remote) redeem(ctx context.Context, g grant, form url.Values) (grant, error) {
	form.Set("resource", g.Resource)
	client := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: cmp.Or(g.ClientSecret, r.OAuth.ClientSecret), TokenURL: g.TokenURL, EndpointParams: form,
	}
	switch g.AuthMethod { // if it is not known, both are tried
	case authBasic:
		client.AuthStyle = oauth2.AuthStyleInHeader
	case authPost, authNone:
		client.AuthStyle = oauth2.AuthStyleInParams
	}
	token, err := client.Token(context.WithValue(ctx, oauth2.HTTPClient, r.web))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return g, &Denied{Code: knownCode(answer.ErrorCode), status: answer.Response.StatusCode}
	}
	if err != nil {
		return g, fmt.Errorf("ask for a token: %w", err)
	}
	if strings.ContainsFunc(token.AccessToken, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return g, errors.New("the access token holds characters that a header cannot")
	}
	g.AccessToken, g.RefreshToken, g.Expiry, g.RenewAt = token.AccessToken, token.RefreshToken, token.Expiry, time.Time{}
	if !g.Expiry.IsZero() {
		g.RenewAt = g.Expiry.Add(-min(renewEarly, time.Until(g.Expiry)/2))
	}
	return g, nil
}

// clientGrant gets a token for the client itself, finding the endpoint unless old has it.
func (r *remote) clientGrant(ctx context.Context, old grant) (grant, error) {
	if old.TokenURL == "" {
		a := &authority{resource: r.resource()}
		if a.TokenEndpoint = r.OAuth.TokenURL; a.TokenEndpoint == "" {
			var err error
			if a, err = r.discover(ctx); err != nil {
				return old, err
			}
		}
		old = r.newGrant(a)
	}
	form := url.Values{"grant_type": {string(config.ClientCredentials)}}
	if len(old.Scopes) > 0 {
		form.Set("scope", strings.Join(old.Scopes, " "))
	}
	return r.redeem(ctx, old, form)
}

// Denied is an authorization server's refusal. It holds none of the server's
// own words, which may repeat a secret or address a model.
type Denied struct {
	Code   string // a standard error code, or ""
	status int
}

func (d *Denied) Error() string {
	if d.Code == "" && d.status != 0 {
		return fmt.Sprintf("the authorization server answered with HTTP status %d", d.status)
	}
	return "the authorization server refused: " + cmp.Or(d.Code, "it gave no standard reason")
}

// knownCode returns code if RFC 6749 or 8707 defines it.
func knownCode(code string) string {
	switch code {
	case "invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target", "unauthorized_client",
		"unsupported_grant_type", "unsupported_response_type", "access_denied", "server_error", "temporarily_unavailable":
		return code
	}
	return ""
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
