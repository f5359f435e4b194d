package oauth

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// Client returns a client like p.Client that sends p's token, if there is one,
// to p and nowhere else. Errors about the token are of type *jsonrpc.Error and
// fit for a caller to read.
func (s *Store) Client(p Peer) (*http.Client, error) {
	r, err := newRemote(p)
	if err != nil {
		return nil, err
	}
	tokens := &source{remote: r, slot: s.slot(p)}
	tokens.own.Store(&grant{})
	return tokens.over(p.Client), nil
}

func (s *source) over(base *http.Client) *http.Client {
	client := *base
	client.Transport = &bearer{s, base}
	return &client
}

type bearer struct {
	*source
	base *http.Client
}

// Rebase returns a client with the same tokens, over what change makes of the one beneath.
func (b *bearer) Rebase(change func(*http.Client) *http.Client) *http.Client {
	return b.over(change(b.base))
}

func (b *bearer) CloseIdleConnections() {
	b.base.CloseIdleConnections()
	b.remote.guarded.CloseIdleConnections()
}

// RoundTrip renews the token at most once for a request.
func (b *bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Header.Get("Authorization") != "" || !b.remote.owns(req.URL) {
		return b.base.Transport.RoundTrip(req)
	}
	g, err := b.held()
	if err != nil {
		return nil, b.explain(err)
	}
	token, renewable := g.AccessToken, b.needsNoLogin() || g.RefreshToken != ""
	if renewable && (token == "" || passed(g.RenewAt, time.Now())) {
		switch fresh, err := b.renew(req.Context(), token); {
		case err == nil:
			token, renewable = fresh, false
		case token == "" || passed(g.Expiry, time.Now()):
			return nil, b.explain(err)
		}
	}
	resp, err := b.send(req, token)
	if err == nil && renewable && unauthenticated(resp) && (req.Body == nil || req.GetBody != nil) {
		resp, err = b.retry(req, resp, token)
	}
	if err != nil || token == "" {
		return resp, err
	}
	if err := b.refusal(resp); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// owns reports whether u is the peer's. An agent's interfaces, gRPC above all,
// may be on other ports of its host, as for its configured headers.
func (r *remote) owns(u *url.URL) bool {
	if r.Agent {
		return strings.EqualFold(u.Hostname(), r.home.Hostname()) && (u.Scheme == "https" || r.home.Scheme == "http")
	}
	return origin(u) == origin(r.home)
}

func (b *bearer) send(req *http.Request, token string) (*http.Response, error) {
	if token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return b.base.Transport.RoundTrip(req)
}

// retry repeats a request with the token that follows stale, if there is one.
func (b *bearer) retry(req *http.Request, refused *http.Response, stale string) (*http.Response, error) {
	token, err := b.renew(req.Context(), stale)
	if err == nil && token == stale {
		return refused, nil
	}
	_ = refused.Body.Close()
	if err != nil {
		return nil, b.explain(err)
	}
	again := *req
	if req.GetBody != nil {
		if again.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return b.send(&again, token)
}

func unauthenticated(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized || resp.Header.Get("Grpc-Status") == "16"
}

// refusal returns an error if resp turns the token down.
func (b *bearer) refusal(resp *http.Response) error {
	if unauthenticated(resp) {
		return b.advise("it does not accept the gateway's token")
	}
	if resp.StatusCode != http.StatusForbidden {
		return nil
	}
	// The Go SDK names the scopes and leaves the error out.
	asked := challengeOf(resp)
	if asked.problem != "insufficient_scope" && (asked.problem != "" || len(asked.scopes) == 0) {
		return nil
	}
	const lacking = "it wants a scope that the gateway's token lacks"
	switch {
	case b.needsNoLogin():
		return tell("%s: add it to oauth.scopes in the config", lacking)
	case len(b.remote.OAuth.Scopes) > 0:
		return tell("%s: add it to oauth.scopes in the config, and run `crosswire login %s`", lacking, b.remote.Name)
	}
	if err := b.demand(asked.scopes); err != nil {
		return b.explain(err)
	}
	return b.advise(lacking)
}

// explain words a failure to get a token without a URL, a path or a peer's text.
func (b *bearer) explain(err error) error {
	const prefix = "the gateway has no token for it: "
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	for _, plain := range []error{errNewer, errClosed} {
		if errors.Is(err, plain) {
			return tell(prefix+"%v", plain)
		}
	}
	for _, unfit := range []error{errNotHTTPS, transport.ErrForbiddenAddress} {
		if errors.Is(err, unfit) {
			return tell(prefix+"the authorization server was not contacted, as %v", unfit)
		}
	}
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return tell(prefix+"the logins in its state folder cannot be used: %v", file.Err)
	}
	if errors.As(err, new(*url.Error)) {
		return tell(prefix+"the authorization server cannot be reached: %v", transport.Anonymous(err))
	}
	if denied, ok := errors.AsType[*Denied](err); ok {
		if denied.status >= http.StatusInternalServerError || denied.status == http.StatusTooManyRequests {
			return tell(prefix+"%v; try again later", denied)
		}
		return b.advise(prefix + denied.Error())
	}
	if errors.Is(err, errDamaged) {
		return b.advise(prefix + errDamaged.Error())
	}
	return tell(prefix+"run `crosswire login %s` to see why", b.remote.Name)
}

func (b *bearer) advise(problem string) error {
	if b.needsNoLogin() {
		return tell("%s; check its oauth settings in the config", problem)
	}
	return tell("%s; run `crosswire login %s`", problem, b.remote.Name)
}

func tell(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInternal, Message: fmt.Sprintf(format, args...)}
}
