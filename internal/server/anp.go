package server

import (
	"context"
	"net/http"
	"strings"

	"crosswire/internal/message"
	"crosswire/internal/wire/anp"
)

func (s *Server) newANPServer(from *setup) *anp.Server {
	c := from.config
	served := &anp.Server{Agents: map[string]anp.Agent{}, Gate: s.gate, Limits: c.Limits.Limits, Logins: map[string]map[string]string{}}
	for name, agent := range c.Agents {
		if agent.Protocol == "anp" {
			served.Agents[name] = anp.NewRelay(s.newConduit(name, from))
		}
	}
	for _, caller := range c.Callers {
		if caller.DID != "" {
			served.Logins["didwba_sc"] = map[string]string{"scheme": "didwba", "in": "header", "name": "Authorization"}
		} else if caller.Token != "" || caller.OIDC != nil {
			served.Logins["token_sc"] = map[string]string{"scheme": "bearer", "in": "header", "name": "Authorization"}
		}
	}
	return served
}

func (s *Server) routeANP(routes *http.ServeMux) {
	serve := func(w http.ResponseWriter, r *http.Request, caller message.Caller) {
		current := s.current.Load()
		current.anp.Serve(w, r, caller, current.origin(r))
	}
	// Descriptions need authentication, unlike A2A cards: they hold every method's
	// schema, and a client does not need that in order to log in.
	routes.Handle(anp.Path, s.authenticated(serve))
	routes.Handle("GET "+anp.DiscoveryPath, s.authenticated(func(w http.ResponseWriter, r *http.Request, _ message.Caller) {
		current := s.current.Load()
		current.anp.ServeDiscovery(w, current.origin(r))
	}))
}

// asksForDID reports whether a refused request should be told to sign as a DID.
func (s *setup) asksForDID(r *http.Request) bool {
	return s.anp.Logins["didwba_sc"] != nil && (strings.HasPrefix(r.URL.Path, anp.Path) || r.URL.Path == anp.DiscoveryPath)
}

func (s *setup) probeANP(ctx context.Context, name string, caller message.Caller) (speaks string, offers []string, err error) {
	description, err := s.anp.Agents[name].Describe(ctx, caller, "")
	if err != nil {
		return "", nil, err
	}
	for _, method := range anp.Methods(description) {
		offers = append(offers, method.Get("name").Str())
	}
	return "OpenRPC", offers, nil
}
