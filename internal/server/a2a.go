package server

import (
	"fmt"
	"net/http"
	"reflect"

	"crosswire/internal/config"
	"crosswire/internal/message"
	"crosswire/internal/wire/a2a"
	a2abridge "crosswire/internal/wire/bridge/a2a"
)

type agentPeer struct {
	settings agentSettings
	relay    *a2a.Relay
	client   *http.Client
}

// agentSettings is all of a config that an agent's relay is built from.
type agentSettings struct {
	peer    a2a.Peer
	logins  []a2a.Login
	allowed []string
	public  string
}

// newAgentPeer returns old if its settings are the same.
func (s *Server) newAgentPeer(name string, next *setup, old *agentPeer) *agentPeer {
	c := next.config
	agent := c.Agents[name]
	settings := agentSettings{a2a.Peer{Name: name, URL: agent.URL, Headers: agent.Headers, CardKeys: next.cardKeys[name]}, next.logins, c.AllowAddresses, c.PublicURL}
	settings.peer.Owners, settings.peer.Shared = s.owners(agent.Peer), len(c.Callers) > 0
	settings.peer.Masked = len(agent.Mask) > 0 && c.Mode == config.Enforce
	client := next.clients[name].Client
	if old != nil && old.client == client && reflect.DeepEqual(old.settings, settings) {
		return old
	}
	peer := settings.peer
	peer.Client = client
	return &agentPeer{settings, a2a.NewRelay(peer, s.a2aOptions(next)), client}
}

func (s *Server) a2aOptions(from *setup) a2a.Options {
	c := from.config
	return a2a.Options{
		Gate: s.gate, Limits: c.Limits.Limits, Log: s.log, Guarded: from.guarded, Sealer: s.ledger,
		Logins: from.logins, Signers: s.signersFor, PublicURL: c.PublicURL, HasCaller: s.hasCaller,
	}
}

func (s *Server) hasCaller(name string) bool { return s.current.Load().config.HasCaller(name) }

func (s *Server) routeA2A(routes *http.ServeMux) {
	routes.Handle("/a2a/{name}", s.authenticated(s.serveA2A))
	routes.Handle("/a2a/{name}/", s.authenticated(s.serveA2A))
	// A client reads the card to learn how to authenticate.
	routes.Handle("GET /a2a/{name}", s.public(s.serveA2A))
	routes.Handle("GET /a2a/{name}/.well-known/agent-card.json", s.public(s.serveA2A))
	routes.Handle("GET /a2a/{name}/.well-known/agent.json", s.public(s.serveA2A))
	routes.Handle("GET /a2a/{name}/1.0/.well-known/agent-card.json", s.public(s.serveA2A))
	routes.HandleFunc("GET "+a2a.KeysPath, s.serveKeys)
	routes.Handle(a2a.GRPCPath, s.authenticated(s.serveGRPC))
	// A notification's Authorization header is for the webhook, not the gateway.
	routes.HandleFunc("/hooks/{name}/", func(w http.ResponseWriter, r *http.Request) {
		s.limit(w, r, message.Caller{}, s.serveHook)
	})
}

func (s *Server) serveGRPC(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	current := s.current.Load()
	relays := make(map[string]*a2a.Relay, len(current.agents))
	for name, peer := range current.agents {
		relays[name] = peer.relay
	}
	for name := range current.bridged {
		if front, ok := current.front(name, "a2a").(*a2abridge.Front); ok {
			relays[name] = front.Relay(caller, current.origin(r))
		}
	}
	a2a.ServeGRPC(w, r, caller, current.origin(r), relays, s.a2aOptions(current))
}

func (s *Server) serveHook(w http.ResponseWriter, r *http.Request, _ message.Caller) {
	peer, ok := s.current.Load().agents[r.PathValue("name")]
	if !ok {
		refuse(w, nil, http.StatusNotFound, "this gateway did not issue this push notification URL")
		return
	}
	peer.relay.ServeHook(w, r)
}

func (s *Server) serveA2A(w http.ResponseWriter, r *http.Request, caller message.Caller) {
	current, name := s.current.Load(), r.PathValue("name")
	if front, ok := current.front(name, "a2a").(*a2abridge.Front); ok {
		front.Serve(w, r, caller, current.origin(r))
		return
	}
	peer, ok := current.agents[name]
	if !ok {
		s.unknownPeer(w, r, caller, "a2a", fmt.Errorf("unknown peer: no agent named %q is configured", name))
		return
	}
	peer.relay.Serve(w, r, caller, current.origin(r))
}
