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
		client := peerClient{s.client, credentialSource(peer, c.Limits.SignatureAge)}
		var err error
		if kept, ok := old.clients[name]; ok && kept.source == client.source {
			client = kept
		} else if client.source != "" {
			client.Client, err = newPeerClient(peer, c.Limits.SignatureAge)
		}
		if err != nil {
			return &config.Error{File: c.Path, Problem: fmt.Sprintf("peer %q: %v", name, err)}
		}
		next.clients[name] = client
	}
	return nil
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

func newPeerClient(peer config.Peer, lifetime time.Duration) (_ *http.Client, err error) {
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
		client.Transport = httpsig.Transport{Signer: signer, Base: client.Transport}
	}
	return client, nil
}

// closeClientsExcept closes the idle connections of clients that next has not taken over.
func (s *setup) closeClientsExcept(next *setup) {
	for name, client := range s.clients {
		if client.source != "" && next.clients[name] != client {
			client.CloseIdleConnections()
		}
	}
}
