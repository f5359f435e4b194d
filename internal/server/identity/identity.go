// Package identity finds out which caller sent a request: by a bearer token, an
// OIDC JWT, a client certificate, a request signature, or several of them.
//
// It distrusts the whole request, and no refusal repeats a credential. It cannot
// tell a caller from a thief who holds all of that caller's credentials.
package identity

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/trust/did"
	"crosswire/internal/trust/httpsig"
	"crosswire/internal/trust/keys"
)

// Options holds what outlives a config.
type Options struct {
	// UseNonce stores a nonce, and reports whether it is new.
	UseNonce func(ctx context.Context, caller, nonce string, until time.Time) (bool, error)
	Client   *http.Client // for configured issuers
	Guarded  *http.Client // for DID documents, and keys that an issuer keeps at another origin
	Now      func() time.Time
}

// Callers is the callers of one config. It is safe for concurrent use.
type Callers struct {
	options Options
	limits  config.Limits
	all     []*caller // sorted by name
	// Tokens are found by their hash, so that the time a lookup takes says nothing about any.
	byToken     map[[sha256.Size]byte]*caller
	issuers     map[string]*issuer
	authorities *x509.CertPool
}

type caller struct {
	config.Caller
	name string
	keys []keys.Key
	did  *did.Resolver // set if its keys have to be fetched
}

// New reads the files that c's callers name, and contacts nobody. What old has
// learnt from issuers is kept; it may be nil.
func New(c *config.Config, old *Callers, o Options) (_ *Callers, err error) {
	cs := &Callers{options: o, limits: c.Limits, byToken: map[[sha256.Size]byte]*caller{}, issuers: map[string]*issuer{}}
	if c.TLS.ClientCA != "" {
		if cs.authorities, err = LoadAuthorities(c.TLS.ClientCA); err != nil {
			return nil, fmt.Errorf("tls.client_ca: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Callers)) {
		next := &caller{Caller: c.Callers[name], name: name}
		if next.keys, err = loadVerifyingKeys(next.Keys); err != nil {
			return nil, fmt.Errorf("callers.%s.keys: %w", name, err)
		}
		if err = next.prepareDID(o.Guarded); err != nil {
			return nil, fmt.Errorf("callers.%s.did_document: %w", name, err)
		}
		cs.all = append(cs.all, next)
		if next.Token != "" {
			cs.byToken[sha256.Sum256([]byte(next.Token))] = next
		}
		if next.OIDC != nil {
			url := next.OIDC.Issuer
			cs.issuers[url] = &issuer{url: url}
			if old != nil && old.issuers[url] != nil {
				cs.issuers[url] = old.issuers[url]
			}
		}
	}
	return cs, nil
}

// Issuers returns the URLs of the configured issuers, sorted.
func (cs *Callers) Issuers() []string { return slices.Sorted(maps.Keys(cs.issuers)) }

// Presented reports whether a request's headers hold any credential.
func Presented(r *http.Request) bool {
	return r.Header.Get("Authorization") != "" || httpsig.Present(r.Header)
}

// Identify names the one caller all of whose credentials r holds. Each step
// narrows the candidates. The origin is the gateway's, as the sender knows it.
// A signed request's body is read, and replaced by a copy.
func (cs *Callers) Identify(r *http.Request, origin string) (string, *Refusal) {
	candidates, refusal := cs.byBearer(r)
	if refusal == nil {
		candidates, refusal = cs.byCertificate(r, candidates)
	}
	if refusal == nil {
		candidates, refusal = cs.bySignature(r, origin, candidates)
	}
	switch {
	case refusal != nil:
		return "", refusal
	case len(candidates) > 1:
		return "", &Refusal{Status: http.StatusForbidden, Kind: "ambiguous", Cause: "the credentials fit more than one caller",
			Detail: fmt.Sprintf("they fit %s and %s", candidates[0].name, candidates[1].name)}
	}
	return candidates[0].name, nil
}

// byBearer returns the callers that the Authorization header may be from, or
// without one, those that need none.
func (cs *Callers) byBearer(r *http.Request) ([]*caller, *Refusal) {
	header := r.Header.Values("Authorization")
	if len(header) > 1 {
		return nil, unauthorized(kindToken, "the request has more than one Authorization header")
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return cs.withoutBearer(r)
	}
	token = strings.TrimSpace(token)
	if found, ok := cs.byToken[sha256.Sum256([]byte(token))]; ok {
		return []*caller{found}, nil
	}
	if len(cs.issuers) > 0 && strings.Count(token, ".") == 2 {
		return cs.byJWT(r, token)
	}
	return nil, unauthorized(kindToken, "the bearer token is not that of any caller")
}

func (cs *Callers) withoutBearer(r *http.Request) ([]*caller, *Refusal) {
	candidates := only(cs.all, func(c *caller) bool { return c.Token == "" && c.OIDC == nil })
	triesOther := httpsig.Present(r.Header) || r.TLS != nil && len(r.TLS.PeerCertificates) > 0
	if len(candidates) == 0 || len(candidates) < len(cs.all) && !triesOther {
		return nil, unauthorized("missing", "send a caller's token as Authorization: Bearer TOKEN")
	}
	return candidates, nil
}

func only(callers []*caller, keep func(*caller) bool) (kept []*caller) {
	for _, c := range callers {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}
