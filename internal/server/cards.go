package server

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/trust/card"
	"crosswire/internal/trust/keys"
	"crosswire/internal/wire/a2a"
)

// SigningKeys returns the keys with which a gateway signs cards. It uses the
// state's secret only if c names no signing_key.
func SigningKeys(c *config.Config, secret *ledger.Secret) ([]keys.Key, error) {
	if c.SigningKey == "" {
		key, err := keys.FromSeed(secret.Digest("card signing"))
		return []keys.Key{key}, err
	}
	return loadKeys(c, "signing_key", card.CheckSigners, c.SigningKey)
}

func loadKeys(c *config.Config, setting string, check func([]keys.Key) error, files ...string) ([]keys.Key, error) {
	loaded, err := keys.Load(files...)
	if err == nil {
		err = check(loaded)
	}
	if err != nil {
		return nil, &config.Error{File: c.Path, Problem: fmt.Sprintf("%s: %v", setting, err), Hint: "see `crosswire key --help`"}
	}
	return loaded, nil
}

// prepareCards reads the keys that sign and verify cards, and lists the logins.
func (s *Server) prepareCards(next *setup) (err error) {
	c := next.config
	if next.signers, err = SigningKeys(c, s.ledger.Secret); err != nil {
		return err
	}
	next.logins, next.cardKeys = logins(c), map[string][]keys.Key{}
	for name, agent := range c.Agents {
		if next.cardKeys[name], err = loadKeys(c, "agents."+name+".card_keys", card.CheckVerifiers, agent.CardKeys...); err != nil {
			return err
		}
	}
	if len(c.Agents) > 0 && c.PublicURL == "" && next.certificate == nil && !IsLoopback(c.Listen) {
		s.log.Warn("cards are served unsigned under any host name but the listener's own: set public_url")
	}
	return nil
}

// signersFor returns the keys that sign cards served at origin. It returns none if
// only the request's Host header says that origin is the gateway's, since anybody
// could then have the gateway sign a card that leads to their own server.
func (s *Server) signersFor(origin string) []keys.Key {
	current := s.current.Load()
	u, err := url.Parse(origin)
	switch c := current.config; {
	case err != nil:
	case origin == c.PublicURL, IsLoopback(u.Host), strings.EqualFold(u.Host, c.Listen),
		current.certificate != nil && current.certificate.Leaf.VerifyHostname(u.Hostname()) == nil:
		return current.signers
	}
	return nil
}

func (s *Server) serveKeys(w http.ResponseWriter, _ *http.Request) {
	set, err := keys.MarshalPublic(s.current.Load().signers)
	if err != nil {
		refuse(w, nil, http.StatusInternalServerError, "the public keys cannot be written")
		return
	}
	w.Header().Set("Content-Type", "application/jwk-set+json")
	w.Header().Set("Cache-Control", "max-age=300")
	_, _ = w.Write(set)
}

// logins lists the distinct ways in which c's callers authenticate. A2A has no
// scheme for a request signature.
func logins(c *config.Config) (all []a2a.Login) {
	for _, name := range slices.Sorted(maps.Keys(c.Callers)) {
		caller := c.Callers[name]
		login := a2a.Login{Bearer: caller.Token != "", Certificate: caller.Certificate != ""}
		if caller.OIDC != nil {
			login.Issuer = caller.OIDC.Issuer
		}
		if login != (a2a.Login{}) && !slices.Contains(all, login) {
			all = append(all, login)
		}
	}
	return all
}
