package server

import (
	"fmt"
	"net/http"
	"reflect"

	"crosswire/internal/message"
	"crosswire/internal/protocol/a2a"
)

type agentPeer struct {
	settings agentSettings
	relay    *a2a.Relay
}

// agentSettings is all of a config that an agent's relay is built from.
type agentSettings struct {
	peer    a2a.Peer
	bearer  bool
	allowed []string
}

// newAgentPeer returns old if its settings are the same.
func (s *Server) newAgentPeer(name string, next *setup, old *agentPeer) *agentPeer {
	c := next.config
	agent := c.Agents[name]
	settings := agentSettings{a2a.Peer{Name: name, URL: agent.URL, Headers: agent.Headers}, len(c.Callers) > 0, c.AllowAddresses}
	if old != nil && reflect.DeepEqual(old.settings, settings) {
		return old
	}
	peer := settings.peer
	peer.Client = s.client
	return &agentPeer{settings, a2a.NewRelay(peer, a2a.Options{
		Gate: s.gate, Limits: c.Limits.Limits, Log: s.log, Guarded: next.guarded, Sealer: s.ledger, Bearer: settings.bearer,
	})}
}

func (s *Server) routeA2A(routes *http.ServeMux) {
	routes.Handle("/a2a/{name}", s.authenticated(s.serveA2A))
	routes.Handle("/a2a/{name}/", s.authenticated(s.serveA2A))
	// A client reads the card to learn how to authenticate.
	routes.Handle("GET /a2a/{name}/.well-known/agent-card.json", s.public(s.serveA2A))
	routes.Handle("GET /a2a/{name}/.well-known/agent.json", s.public(s.serveA2A))
}

func (s *Server) serveA2A(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	current, name := s.current.Load(), r.PathValue("name")
	peer, ok := current.agents[name]
	if !ok {
		s.unknownPeer(w, r, caller, "a2a", fmt.Errorf("unknown peer: no agent named %q is configured", name))
		return
	}
	peer.relay.Serve(w, r, caller, current.origin(r))
}
