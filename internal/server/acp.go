package server

import (
	"context"
	"net/http"
	"net/url"

	"crosswire/internal/config"
	"crosswire/internal/message"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/conduit"
)

func (s *Server) newConduit(name string, from *setup) *conduit.Conduit {
	agent := from.config.Agents[name]
	home, _ := url.Parse(agent.URL) // the config has checked it
	return &conduit.Conduit{
		Name: name, Protocol: agent.Protocol, Home: home, Headers: agent.Headers, Client: from.clients[name].Client, Guarded: from.guarded,
		Gate: s.gate, Limits: from.config.Limits.Limits, Log: s.log,
	}
}

func (s *Server) newACPServer(from *setup) *acp.Server {
	c := from.config
	served := &acp.Server{Agents: map[string]acp.Agent{}, Gate: s.gate, Limits: c.Limits.Limits}
	for name, agent := range c.Agents {
		if agent.Protocol == "acp" {
			served.Agents[name] = acp.NewRelay(s.newConduit(name, from),
				acp.Options{Owners: s.ledger, Shared: !agent.Ownership, Masked: len(agent.Mask) > 0 && c.Mode == config.Enforce})
		}
	}
	return served
}

func (s *Server) routeACP(routes *http.ServeMux) {
	routes.Handle(acp.Path+"/", s.authenticated(func(w http.ResponseWriter, r *http.Request, caller message.Caller) {
		current := s.current.Load()
		current.acp.Serve(w, r, caller, current.origin(r))
	}))
}

func (s *setup) probeACP(ctx context.Context, name string, caller message.Caller) (speaks string, offers []string, err error) {
	agent, err := s.acp.Agents[name].(*acp.Relay).Probe(ctx, caller)
	if err != nil {
		return "", nil, err
	}
	return "ACP 0.2", []string{agent}, nil
}
