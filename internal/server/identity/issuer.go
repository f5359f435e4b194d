package identity

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"crosswire/internal/transport"
)

const (
	fetchTimeout = 5 * time.Second
	fetchPause   = 10 * time.Second // between two fetches, whatever tokens arrive
	refreshAfter = 5 * time.Minute  // so that a withdrawn key stops working
	usableFor    = time.Hour        // while the issuer is down
	maxKeySet    = 1 << 20
)

// An issuer holds the keys of an OIDC provider, fetched when a token needs them.
// oidc.RemoteKeySet is not used: it fetches again for every bad token, which a
// stranger could abuse, and never for a good one, so it would miss a withdrawn key.
type issuer struct {
	url string

	mu             sync.Mutex
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	failure        error         // of the last try
	fetching       chan struct{} // closed when the try in progress ends; nil if there is none
}

// keysNamed returns the keys that a token with this key id may be signed by.
// It waits for the issuer only if it knows none.
func (i *issuer) keysNamed(ctx context.Context, id string, o Options) ([]crypto.PublicKey, error) {
	i.mu.Lock()
	now := o.Now()
	known := i.known(id, now)
	if (known == nil || now.Sub(i.fetched) > refreshAfter) && i.fetching == nil && now.Sub(i.tried) >= fetchPause {
		i.fetching = make(chan struct{})
		go i.refresh(context.WithoutCancel(ctx), o)
	}
	fetching := i.fetching
	i.mu.Unlock()
	if known != nil {
		return known, nil
	}
	if fetching != nil {
		select {
		case <-fetching:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.known(id, now), i.failure
}

func (i *issuer) known(id string, now time.Time) (public []crypto.PublicKey) {
	for _, key := range i.keys {
		if (id == "" || key.KeyID == id) && now.Sub(i.fetched) <= usableFor {
			public = append(public, key.Key)
		}
	}
	return public
}

func (i *issuer) refresh(ctx context.Context, o Options) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	keys, err := i.fetch(ctx, o)
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.tried, i.failure = o.Now(), err; err == nil {
		i.keys, i.fetched = keys, i.tried
	}
	close(i.fetching)
	i.fetching = nil
}

func (i *issuer) fetch(ctx context.Context, o Options) ([]jose.JSONWebKey, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.Client), i.url)
	if err != nil {
		return nil, fmt.Errorf("discover: %w", err)
	}
	var document struct {
		Keys string `json:"jwks_uri"`
	}
	if err := provider.Claims(&document); err != nil {
		return nil, fmt.Errorf("discover: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, document.Keys, nil)
	if err != nil {
		return nil, errors.New("its jwks_uri is not a URL")
	}
	client := o.Client
	if home, _ := url.Parse(i.url); req.URL.Scheme != home.Scheme || req.URL.Host != home.Host {
		if client = o.Guarded; req.URL.Scheme != "https" {
			return nil, errors.New("its jwks_uri is neither at its own origin nor https")
		}
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	return readKeySet(resp)
}

// readKeySet skips keys that it does not understand: RFC 7517, section 5.
func readKeySet(resp *http.Response) (keys []jose.JSONWebKey, err error) {
	var set struct{ Keys []json.RawMessage }
	if body, err := transport.ReadResponse(resp, maxKeySet); err != nil || resp.StatusCode != http.StatusOK || json.Unmarshal(body, &set) != nil || set.Keys == nil {
		return nil, fmt.Errorf("its jwks_uri gave no JWK Set of up to %d bytes (HTTP %d)", maxKeySet, resp.StatusCode)
	}
	for _, text := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}
