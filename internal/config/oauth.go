package config

import (
	"maps"
	"slices"
	"strings"
)

// OAuth says how the gateway gets tokens for a remote peer. All of it is optional.
type OAuth struct {
	Grant        Grant
	ClientID     string
	ClientSecret string
	Scopes       []string
	Issuer       string
	TokenURL     string
	RedirectPort int // 0 for any free port
}

// A Grant is a way to get tokens.
type Grant string

// The grants.
const (
	AuthorizationCode Grant = "authorization_code"
	ClientCredentials Grant = "client_credentials"
)

func oauthKind() kind[OAuth] {
	return section(
		field("grant", enum("grants", AuthorizationCode, ClientCredentials), func(o *OAuth) *Grant { return &o.Grant },
			"authorization_code uses what crosswire login stored; client_credentials needs no login.").or("authorization_code"),
		field("client_id", filled(), func(o *OAuth) *string { return &o.ClientID },
			"A registered client, or the https URL of a Client ID Metadata Document. Without it, login registers a client."),
		field("client_secret", filled(), func(o *OAuth) *string { return &o.ClientSecret },
			"The client's secret. It needs issuer or token_url."),
		field("scopes", scopes(), func(o *OAuth) *[]string { return &o.Scopes },
			"The scopes to ask for, in place of those that the peer names."),
		field("issuer", scalar(typed("string"), parseSecureURL), func(o *OAuth) *string { return &o.Issuer },
			"The authorization server, in place of the one that the peer names."),
		field("token_url", scalar(typed("string"), parseSecureURL), func(o *OAuth) *string { return &o.TokenURL },
			"For client_credentials: the token endpoint, in place of issuer."),
		field("redirect_port", count(65535), func(o *OAuth) *int { return &o.RedirectPort },
			"The port of the login's redirect URI, http://127.0.0.1:PORT/callback. Default: any free one."),
	)
}

// scopes takes them as a list, or apart by spaces or commas as providers print them.
func scopes() kind[[]string] {
	list := listOf(plainText())
	return kind[[]string]{list.schema, func(r *reader, path string, n node, into *[]string) {
		list.read(r, path, n, into)
		*into = strings.Fields(strings.ReplaceAll(strings.Join(*into, " "), ",", " "))
	}}
}

func parseSecureURL(_ *reader, s string) (string, *Error) {
	u, err := webURL(s)
	if err != nil {
		return "", err
	}
	if u.Scheme != "https" && !isLoopback(u.Host) && !isLoopback(u.Host+":80") {
		return "", mistake("must be https, unless it is on loopback", "secrets and tokens travel there")
	}
	return u.String(), nil
}

func (r *reader) checkOAuth(peer string, p Peer) {
	at := peer + ".oauth"
	if !r.has(at) || r.unusable[at+".grant"] {
		return
	}
	given := func(key string) bool { return r.given(at + "." + key) }
	ownHeader := slices.ContainsFunc(slices.Collect(maps.Keys(p.Headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") })
	switch machine := p.OAuth.Grant == ClientCredentials; {
	case r.given(peer + ".command"):
		r.conflict(at, "has no effect on a command", "pass secrets to a command in env")
	case ownHeader:
		r.conflict(at, "has no effect beside an Authorization header", "remove one of the two")
	case machine && (!given("client_id") || !given("client_secret")):
		r.conflict(at, "needs client_id and client_secret for client_credentials", "add those that the authorization server issued")
	case machine && given("redirect_port"):
		r.conflict(at+".redirect_port", "has no effect on client_credentials", "remove it")
	case !machine && given("token_url"):
		r.conflict(at+".token_url", "is only for client_credentials", "add grant: client_credentials, or name the issuer instead")
	case given("issuer") && given("token_url"):
		r.conflict(at, "has both issuer and token_url", "keep one")
	case given("client_secret") && !given("client_id"):
		r.conflict(at, "has a client_secret but no client_id", "add the client_id that it belongs to")
	case given("client_secret") && !given("issuer") && !given("token_url"):
		r.conflict(at, "has a client_secret but no issuer", "name the authorization server in issuer, or the peer could choose who gets the secret")
	}
}
