package server

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/server/identity"
	"crosswire/internal/server/oauth"
	"crosswire/internal/transport"
	"crosswire/internal/trust/httpsig"
)

// A peerClient reaches one peer with the gateway's credentials for it.
type peerClient struct {
	*http.Client
	source string // changes whenever the credentials do, also within their files
}

// addClients gives each peer a client. It is old's if the credentials are the same.
func (s *Server) addClients(next, old *setup) error {
	c := next.config
	peers := map[string]config.Peer{}
	for name, server := range c.Servers {
		peers[name] = server.Peer
	}
	for name, agent := range c.Agents {
		peers[name] = agent.Peer
	}
	next.clients = map[string]peerClient{}
	for name, peer := range peers {
		if peer.URL == "" {
			continue
		}
		client := peerClient{source: credentialSource(peer, c.Limits.SignatureAge) + fmt.Sprintf("%#v", []any{peer.URL, peer.Headers, peer.OAuth, c.AllowAddresses, c.Agents[name].DID})}
		var err error
		if kept, ok := old.clients[name]; ok && kept.source == client.source {
			client = kept
		} else {
			client.Client, err = s.newAuthorizedClient(c, name, peer)
		}
		if err != nil {
			return &config.Error{File: c.Path, Problem: fmt.Sprintf("peer %q: %v", name, err)}
		}
		next.clients[name] = client
	}
	return nil
}

func (s *Server) newAuthorizedClient(c *config.Config, name string, peer config.Peer) (*http.Client, error) {
	remote, err := RemotePeer(c, name, peer)
	if err != nil {
		return nil, err
	}
	return s.logins.Client(remote)
}

// RemotePeer describes one of c's peers that has a URL, with a client that has
// all its credentials but its token.
func RemotePeer(c *config.Config, name string, peer config.Peer) (oauth.Peer, error) {
	agent, isAgent := c.Agents[name]
	client, err := newPeerClient(peer, agent.DID, c.Limits.SignatureAge)
	return oauth.Peer{
		Name: name, URL: peer.URL, Agent: isAgent, Headers: peer.Headers, OAuth: peer.OAuth,
		Client: client, Guard: transport.Guard{Allow: c.AllowAddresses},
	}, err
}

func credentialSource(peer config.Peer, lifetime time.Duration) (source string) {
	for i, path := range []string{peer.SignRequests, peer.TLS.Cert, peer.TLS.Key, peer.TLS.CA} {
		if path != "" {
			text, _ := os.ReadFile(path) // newPeerClient reports a file that cannot be read
			source += fmt.Sprintln(i, sha256.Sum256(text), lifetime)
		}
	}
	return source
}

func newPeerClient(peer config.Peer, did string, lifetime time.Duration) (_ *http.Client, err error) {
	client, settings := transport.NewClient(), new(tls.Config)
	client.Transport.(*http.Transport).TLSClientConfig = settings
	if peer.TLS.CA != "" {
		if settings.RootCAs, err = identity.LoadAuthorities(peer.TLS.CA); err != nil {
			return nil, fmt.Errorf("tls.ca: %w", err)
		}
	}
	if peer.TLS.Cert != "" {
		certificate, err := tls.LoadX509KeyPair(peer.TLS.Cert, peer.TLS.Key)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		settings.Certificates = []tls.Certificate{certificate}
	}
	if peer.SignRequests != "" {
		signer, err := identity.NewSigner(peer.SignRequests, lifetime)
		if err != nil {
			return nil, fmt.Errorf("sign_requests: %w", err)
		}
		if did != "" {
			signer = identity.AsDID(signer, did)
		}
		client.Transport = httpsig.Transport{Signer: signer, Base: client.Transport}
	}
	return client, nil
}

// closeClientsExcept closes the idle connections of clients that next has not taken over.
func (s *setup) closeClientsExcept(next *setup) {
	for name, client := range s.clients {
		if next.clients[name] != client {
			client.CloseIdleConnections()
		}
	}
}
