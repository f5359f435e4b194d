package oauth

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"crosswire/internal/config"
)

// maxScopes bounds what a peer's demands can add to a login.
const maxScopes = 100

// A source has one peer's tokens. It is safe for concurrent use.
type source struct {
	remote   *remote
	slot     slot
	own      atomic.Pointer[grant] // from client credentials, which are never stored
	renewals singleflight.Group
}

func (s *source) needsNoLogin() bool { return s.remote.OAuth.Grant == config.ClientCredentials }

// held returns the current grant. A login's file is read each time, so a login, logout
// or refresh by another process counts from the next request.
func (s *source) held() (grant, error) {
	if s.needsNoLogin() {
		return *s.own.Load(), nil
	}
	return s.slot.load()
}

// renew returns the token that replaces stale, or stale itself if only a login
// can. The work outlasts ctx: a refresh that is cut off may spend the refresh
// token and lose its successor.
func (s *source) renew(ctx context.Context, stale string) (string, error) {
	next := s.refresh
	if s.needsNoLogin() {
		next = s.reissue
	}
	done := s.renewals.DoChan(stale, func() (any, error) { return next(context.WithoutCancel(ctx), stale) })
	select {
	case result := <-done:
		return result.Val.(grant).AccessToken, result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *source) reissue(ctx context.Context, stale string) (g grant, err error) {
	if g = *s.own.Load(); g.AccessToken != stale {
		return g, nil
	}
	if g, err = s.remote.clientGrant(ctx, g); err == nil {
		s.own.Store(&g)
	}
	return g, err
}

func (s *source) refresh(ctx context.Context, stale string) (g grant, err error) {
	err = s.slot.locked(func() (err error) {
		if g, err = s.slot.load(); err != nil || g.AccessToken != stale || g.RefreshToken == "" {
			return err
		}
		// The refresh token is spent only if its successor can be stored.
		if err := s.slot.save(g); err != nil {
			return err
		}
		g, err = s.remote.redeem(ctx, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}})
		if denied, ok := errors.AsType[*Denied](err); ok && denied.Code == "invalid_grant" {
			g.RefreshToken = ""
		} else if err != nil {
			return err
		}
		return s.slot.save(g)
	})
	return g, err
}

// demand notes scopes for the next login to ask for.
func (s *source) demand(scopes []string) error {
	return s.slot.locked(func() error {
		g, err := s.slot.load()
		more := union(g.Scopes, scopes)
		if err != nil || g.AccessToken == "" || len(more) == len(union(g.Scopes)) || len(more) > maxScopes {
			return err
		}
		g.Scopes = more
		return s.slot.save(g)
	})
}
