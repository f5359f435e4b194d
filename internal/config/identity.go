package config

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"crosswire/internal/trust/httpsig"
)

// OIDC says which of an issuer's JWTs are a caller's.
type OIDC struct {
	Issuer, Audience string
	Subject          string // "" admits any
	Claims           map[string]string
}

// A Rate is a number of requests in a period. The zero Rate is no limit.
type Rate struct {
	Requests int
	Per      time.Duration
}

// PeerTLS names the PEM files with which a peer is reached. Cert and Key are both set, or neither.
type PeerTLS struct {
	Cert, Key, CA string
}

// optional is the kind of a section whose keys are required only if it is there.
func optional[T any](k kind[T]) kind[*T] {
	return kind[*T]{schema{"anyOf": []schema{k.schema}}, func(r *reader, path string, n node, into **T) {
		*into = new(T)
		k.read(r, path, n, *into)
	}}
}

// filled is text that cannot be empty, as an empty condition would admit anyone.
func filled() kind[string] {
	return scalar(anyScalar(), func(_ *reader, s string) (string, *Error) {
		if s = strings.TrimSpace(s); s == "" {
			return "", mistake("is empty", "give it a value")
		}
		return s, nil
	})
}

func oidcKind() kind[*OIDC] {
	return optional(section(
		field("issuer", scalar(typed("string"), parseIssuer), func(o *OIDC) *string { return &o.Issuer },
			"The issuer's URL, exactly as its tokens write it.").required("give the iss claim of its tokens, as in https://login.example"),
		field("audience", filled(), func(o *OIDC) *string { return &o.Audience },
			"What the aud claim must name.").required("give the name under which the issuer knows this gateway"),
		field("subject", filled(), func(o *OIDC) *string { return &o.Subject },
			"What the sub claim must be."),
		field("claims", mapOf(func(string) *Error { return nil }, filled()), func(o *OIDC) *map[string]string { return &o.Claims },
			"Other claims, each with a value that it must be or list."),
	))
}

func peerTLSKind() kind[PeerTLS] {
	return section(
		field("cert", path(), func(t *PeerTLS) *string { return &t.Cert }, "The client certificate chain to show, as a PEM file."),
		field("key", path(), func(t *PeerTLS) *string { return &t.Key }, "Its private key, as a PEM file."),
		field("ca", path(), func(t *PeerTLS) *string { return &t.CA }, "The authorities to trust for this peer in place of the system's, as a PEM file."),
	)
}

func parseIssuer(_ *reader, s string) (string, *Error) {
	u, err := webURL(s)
	switch {
	case err != nil:
		return "", err
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return "", mistake("cannot have a user, a query or a fragment", "copy the iss claim of its tokens")
	case u.Scheme == "http" && !isLoopback(u.Host) && !isLoopback(u.Host+":80"):
		return "", mistake("must use https", "keys that are fetched over http can be replaced on the way")
	case strings.HasSuffix(u.Path, "/.well-known/openid-configuration"):
		return "", mistake("names the issuer's discovery document", "leave out /.well-known/openid-configuration")
	}
	return strings.TrimSpace(s), nil
}

var ratePattern = regexp.MustCompile(`^(\d{1,9})(?:/|per)(.+)$`)

func parseRate(r *reader, s string) (Rate, *Error) {
	invalid := mistake("must be a number of requests and a period", "write it as 10/s, 100/min, 5000/hour or 20/15m")
	m := ratePattern.FindStringSubmatch(squeeze(s))
	if m == nil {
		return Rate{}, invalid
	}
	period := m[2]
	for _, unit := range []string{"seconds", "secs", "minutes", "mins", "hours", "hrs", "days"} {
		if strings.HasPrefix(unit, period) {
			period = "1" + unit[:1]
		}
	}
	requests, _ := strconv.Atoi(m[1])
	per, err := parseDuration(r, period)
	if err != nil || requests == 0 {
		return Rate{}, invalid
	}
	return Rate{requests, per}, nil
}

func parseSignatureAge(r *reader, s string) (time.Duration, *Error) {
	age, err := parseDuration(r, s)
	if err == nil && (age < time.Second || age > httpsig.LongestAge) {
		return 0, mistake("is out of range", "it can be from 1s to 1h")
	}
	return age, err
}

func (r *reader) checkIdentities(c *Config) {
	if r.given("tls.client_ca") && !r.given("tls.cert") && !r.given("tls.key") {
		r.conflict("tls.client_ca", "needs tls.cert and tls.key", "the gateway sees a client's certificate only if it serves HTTPS itself")
	}
	names := slices.Sorted(maps.Keys(c.Callers))
	for i, name := range names {
		at, caller := "callers."+name, c.Callers[name]
		r.checkCredentials(at, caller)
		for _, other := range names[:i] {
			if twin := c.Callers[other]; len(r.unusable) == 0 && !r.given(at+".token") && twin.Token == "" && sameCredentials(caller, twin) {
				r.conflict(at, fmt.Sprintf("has the same credentials as %q", other), "give each caller its own")
			}
		}
	}
	for name := range c.Servers {
		r.checkPeerCredentials("servers."+name, c.Servers[name].Peer)
	}
	for name := range c.Agents {
		r.checkPeerCredentials("agents."+name, c.Agents[name].Peer)
		r.checkProtocol("agents."+name, c.Agents[name].Protocol)
	}
}

func sameCredentials(a, b Caller) bool {
	return reflect.DeepEqual(a.OIDC, b.OIDC) && strings.EqualFold(a.Certificate, b.Certificate) && slices.Equal(a.Keys, b.Keys) && a.DID == b.DID
}

func (r *reader) checkCredentials(at string, caller Caller) {
	token, oidc, certificate := r.given(at+".token"), r.given(at+".oidc"), r.given(at+".certificate")
	switch {
	case !token && !oidc && !certificate && !r.given(at+".keys") && !r.given(at+".did"):
		r.conflict(at, "has no token, oidc, certificate, keys or did", tokenHint)
	case r.given(at+".did") && r.given(at+".keys"):
		r.conflict(at, "has both keys and did", "the DID's document lists its keys: keep one of them")
	case r.has(at+".did_document") && !r.given(at+".did"):
		r.conflict(at+".did_document", "needs did", "add the document's id as did")
	case token && oidc:
		r.conflict(at, "has both token and oidc", "a request has one Authorization header: keep one of them")
	case certificate && !r.given("tls.client_ca"):
		r.conflict(at+".certificate", "needs tls.client_ca", "name the authority that issues callers' certificates")
	case r.has(at+".keys") && len(caller.Keys) == 0:
		r.conflict(at+".keys", "is empty", "list the files of the keys that sign this caller's requests")
	}
}

func (r *reader) checkPeerCredentials(at string, peer Peer) {
	switch {
	case r.has(at+".command") && r.has(at+".sign_requests"):
		r.conflict(at+".sign_requests", "has no effect on a command", "remove it")
	case r.has(at+".tls") && (r.has(at+".command") || strings.HasPrefix(peer.URL, "http:")):
		r.conflict(at+".tls", "has no effect without an https url", "remove it, or change the url")
	case r.given(at+".tls.cert") != r.given(at+".tls.key"):
		r.conflict(at+".tls", "needs both cert and key", "name the two PEM files")
	}
}
