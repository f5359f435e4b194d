// Package oauth gets, keeps and sends the access tokens of remote peers.
//
// It distrusts the peer, every document and URL that the peer leads to, and
// whatever reaches the login's callback. It cannot tell whether a login page is
// the one that the user expects, nor keep tokens from the user's other programs.
package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/transport"
)

// requestTimeout bounds each request for metadata, a client or a token.
const requestTimeout = 30 * time.Second

var errNotHTTPS = errors.New("its URL is neither https nor on loopback")

// A Peer is a remote server or agent, as the config describes it.
type Peer struct {
	Name    string
	URL     string
	Agent   bool
	Headers map[string]string
	OAuth   config.OAuth
	Client  *http.Client    // for its own origin; it must have a Transport
	Guard   transport.Guard // for every other URL
}

// HasOwnCredentials reports whether the config already fills the Authorization
// header, which leaves no place for a token.
func (p Peer) HasOwnCredentials() bool {
	for name := range p.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	u, err := url.Parse(p.URL)
	return err == nil && u.User != nil
}

// A remote is a peer with the means to reach its authorization server.
type remote struct {
	Peer
	home    *url.URL
	guarded *http.Client
	web     *http.Client // for metadata, clients and tokens
}

func newRemote(p Peer) (*remote, error) {
	home, err := url.Parse(p.URL)
	if err != nil || home.Host == "" {
		return nil, fmt.Errorf("peer %q has no valid url", p.Name)
	}
	guard := p.Guard
	guard.Allow = slices.Clone(guard.Allow)
	for _, configured := range []string{p.URL, p.OAuth.Issuer, p.OAuth.TokenURL} {
		if u, err := url.Parse(configured); err == nil && u.Host != "" {
			guard.Allow = append(guard.Allow, u.Hostname())
		}
	}
	if isLoopback(home) {
		guard.Allow = append(guard.Allow, "127.0.0.0/8", "::1")
	}
	guarded, err := transport.NewGuardedClient(guard)
	if err != nil {
		return nil, err
	}
	r := &remote{Peer: p, home: home, guarded: guarded}
	r.web = &http.Client{Transport: r, Timeout: requestTimeout}
	r.web.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet && origin(next.URL) != origin(via[0].URL) {
			return http.ErrUseLastResponse // the body holds a secret
		}
		return guarded.CheckRedirect(next, via)
	}
	return r, nil
}

// RoundTrip carries each request of r.web, redirects included.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case !isSecure(req.URL):
		return nil, errNotHTTPS
	case origin(req.URL) == origin(r.home):
		return r.Client.Transport.RoundTrip(req)
	}
	return r.guarded.Transport.RoundTrip(req)
}

func isSecure(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && isLoopback(u)
}

func isLoopback(u *url.URL) bool {
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

func origin(u *url.URL) string {
	usualPort := ":80"
	if u.Scheme == "https" {
		usualPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}
