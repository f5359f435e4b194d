// Package did resolves did:wba identifiers to the keys with which their owners
// sign requests.
//
// It distrusts every document. For a DID that does not end in a key's
// fingerprint, it can only take the word of the host that the DID names.
package did

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"crosswire/internal/trust/keys"
)

const (
	maxDocument = 256 << 10
	// A revoked key works for at most lifetime. A host that fails is left alone for pause.
	lifetime, pause = 5 * time.Minute, 10 * time.Second
	fetchTimeout    = 10 * time.Second
)

var syntax = regexp.MustCompile(`^did:wba:([A-Za-z0-9][A-Za-z0-9.-]*)(?:%3[Aa](\d{1,5}))?((?::[\w-][\w.-]*)*)$`)

// URL returns where a DID's document is.
func URL(did string) (*url.URL, error) {
	m := syntax.FindStringSubmatch(did)
	if m == nil {
		return nil, errors.New("it is not of the form did:wba:HOST or did:wba:HOST%3APORT:PATH")
	}
	if _, err := netip.ParseAddr(m[1]); err == nil {
		return nil, errors.New("its host is an IP address, which did:wba forbids")
	}
	u := &url.URL{Scheme: "https", Host: m[1], Path: "/.well-known/did.json"}
	if m[2] != "" {
		u.Host += ":" + m[2]
	}
	if m[3] != "" {
		u.Path = strings.ReplaceAll(m[3], ":", "/") + "/did.json"
	}
	return u, nil
}

// A Resolver keeps the keys of one DID. It is safe for concurrent use.
type Resolver struct {
	DID    string
	Client *http.Client

	mu    sync.Mutex
	until time.Time
	keys  []keys.Key
	err   error
}

// Keys returns the keys that may authenticate as the DID, each under its DID URL.
// However often it is called, it asks the host only now and then.
func (r *Resolver) Keys(ctx context.Context, now time.Time) ([]keys.Key, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.After(r.until) {
		// The answer is for every waiting request, so the first one's leaving must not end it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		r.until = now.Add(lifetime)
		if r.keys, r.err = r.fetch(ctx); r.err != nil {
			r.until = now.Add(pause)
		}
	}
	return r.keys, r.err
}

func (r *Resolver) fetch(ctx context.Context) ([]keys.Key, error) {
	u, err := URL(r.DID)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := r.Client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("fetch its document: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("fetch its document: HTTP status %d", resp.StatusCode)
	}
	document, err := io.ReadAll(io.LimitReader(resp.Body, maxDocument+1))
	if err != nil {
		return nil, fmt.Errorf("fetch its document: %w", err)
	}
	return Keys(r.DID, document)
}
