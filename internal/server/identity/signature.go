package identity

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"crosswire/internal/transport"
	"crosswire/internal/trust/httpsig"
	"crosswire/internal/trust/keys"
)

// Covered lists what a signature must cover: the method, the target, and each
// header present that changes what a request means or whose it is.
func Covered(header http.Header) []string {
	components := []string{httpsig.Method, httpsig.Authority, httpsig.Path, httpsig.Query}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		name = strings.ToLower(name)
		switch family, _, _ := strings.Cut(name, "-"); {
		case family == "a2a", family == "mcp", family == "crosswire",
			slices.Contains([]string{"authorization", "content-type", "content-encoding", "x-a2a-extensions", "last-event-id"}, name):
			components = append(components, name)
		}
	}
	return components
}

// NewSigner returns a signer whose requests another gateway accepts. It uses the file's first key.
func NewSigner(path string, lifetime time.Duration) (httpsig.Signer, error) {
	loaded, err := keys.Load(path)
	if err != nil {
		return httpsig.Signer{}, err
	}
	signer := httpsig.Signer{Key: loaded[0], Cover: Covered, Lifetime: lifetime}
	if err := signer.Sign(httpsig.Message{URL: &url.URL{}, Header: http.Header{}}, nil, time.Now()); err != nil {
		return httpsig.Signer{}, fmt.Errorf("sign with %q: %w", path, err)
	}
	return signer, nil
}

func loadVerifyingKeys(paths []string) ([]keys.Key, error) {
	loaded, err := keys.Load(paths...)
	for _, key := range loaded {
		if _, err := httpsig.Algorithm(key); err != nil {
			return nil, err
		}
	}
	return loaded, err
}

// bySignature keeps the candidates whose key signed r, or if r is not signed,
// those that need no signature.
func (cs *Callers) bySignature(r *http.Request, origin string, candidates []*caller) ([]*caller, *Refusal) {
	unsigned := only(candidates, func(c *caller) bool { return len(c.keys) == 0 && c.DID == "" })
	if len(unsigned) == len(candidates) || len(unsigned) > 0 && !httpsig.Present(r.Header) {
		return unsigned, nil
	}
	signatures, err := httpsig.Parse(r.Header)
	if err != nil {
		return nil, unauthorized(kindSignature, err.Error())
	}
	target := *r.URL
	target.Scheme, target.Host, _ = strings.Cut(origin, "://")
	m := httpsig.Message{Method: r.Method, URL: &target, Header: r.Header}

	cause, detail := httpsig.ErrMismatch, fmt.Sprintf("it was checked as a request to %.100q; behind a proxy, set public_url", origin)
	for _, s := range signatures {
		signers := only(candidates, func(c *caller) bool {
			known, err := c.keysFor(r.Context(), s, cs.options.Now())
			if err != nil {
				cause, detail = errUnresolved, fmt.Sprintf("caller %s: %v", c.name, err)
				return false
			}
			err = verify(known, s, m)
			if err != nil && !errors.Is(err, httpsig.ErrMismatch) {
				cause = err
			}
			return err == nil
		})
		if len(signers) > 0 {
			return signers, cs.accept(r, s, signers[0])
		}
	}
	refusal := unauthorized(kindSignature, cause.Error())
	refusal.Detail = detail
	return nil, refusal
}

// verify tries the keys that s names, and those that have no name of their own.
func verify(known []keys.Key, s httpsig.Signature, m httpsig.Message) error {
	for _, key := range known {
		if key.KeyID == s.KeyID || !key.Named || s.KeyID == "" {
			if err := s.Verify(m, key); !errors.Is(err, httpsig.ErrMismatch) {
				return err
			}
		}
	}
	return httpsig.ErrMismatch
}

// accept finishes with a signature that the caller really made. Only now is the
// body read, and the nonce is stored last, so a forgery cannot use it up.
func (cs *Callers) accept(r *http.Request, s httpsig.Signature, signer *caller) *Refusal {
	name, required := signer.name, Covered(r.Header)
	if signer.DID != "" { // ANP signs no Content-Type, and its bodies are read as JSON whatever that says
		required = slices.DeleteFunc(required, func(component string) bool { return component == "content-type" })
	}
	refuse := func(status int, kind string, cause error) *Refusal {
		return &Refusal{Status: status, Kind: kind, Cause: cause.Error(), Detail: "signed by caller " + name}
	}
	if s.Expires.IsZero() && signer.DID == "" || s.Nonce == "" {
		return refuse(http.StatusUnauthorized, kindSignature, errors.New("the signature needs the parameters created, expires and nonce"))
	}
	if err := s.CheckCoverage(required); err != nil {
		return refuse(http.StatusUnauthorized, "tampering", err)
	}
	if err := s.CheckTime(cs.options.Now(), cs.limits.SignatureAge); err != nil {
		return refuse(http.StatusUnauthorized, "replay", err)
	}
	// The digest is of the bytes as sent, so no Content-Encoding is undone.
	body, err := transport.PeekRequest(r, cs.limits.MessageBytes)
	if err != nil {
		status, _ := transport.LimitStatus(err)
		return refuse(status, "body", err)
	}
	if err := s.CheckBody(r.Header, body); err != nil {
		return refuse(http.StatusUnauthorized, "tampering", err)
	}
	// A request that was held back in the middle of its body is stale too.
	if err := s.CheckTime(cs.options.Now(), cs.limits.SignatureAge); err != nil {
		return refuse(http.StatusUnauthorized, "replay", err)
	}
	switch first, err := cs.options.UseNonce(r.Context(), name, s.Nonce, s.KeepUntil()); {
	case err != nil:
		return &Refusal{Status: http.StatusServiceUnavailable, Kind: "ledger", Detail: err.Error(), RetryAfter: time.Second,
			Cause: "the ledger cannot be written, so a replay cannot be ruled out"}
	case !first:
		return refuse(http.StatusUnauthorized, "replay", errors.New("the signature's nonce was used before: the request is a replay"))
	}
	return nil
}
