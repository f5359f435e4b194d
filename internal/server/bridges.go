package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"crosswire/internal/message"
	"crosswire/internal/wire/a2a"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/anp"
	"crosswire/internal/wire/bridge"
	a2abridge "crosswire/internal/wire/bridge/a2a"
	acpbridge "crosswire/internal/wire/bridge/acp"
	anpbridge "crosswire/internal/wire/bridge/anp"
	mcpbridge "crosswire/internal/wire/bridge/mcp"
	"crosswire/internal/wire/bridge/semantics"
)

// newBack returns the back of a bridge: the half that calls the named peer in the
// peer's own protocol.
func (s *Server) newBack(name string, model *semantics.Model, next *setup) bridge.Back {
	switch model.Protocol {
	case "mcp":
		return mcpbridge.NewBack(name, s.ownMCPRoute(name), model)
	case "a2a":
		return a2abridge.NewBack(name, ownRoute(name, s.serveA2A), model, next.config.Limits.Limits)
	case "acp":
		return acpbridge.NewBack(name, func() (*acp.Relay, error) { return asRelay[*acp.Relay](s.current.Load().acp.Agents[name]) }, model)
	case "anp":
		return anpbridge.NewBack(func() (*anp.Relay, error) { return asRelay[*anp.Relay](s.current.Load().anp.Agents[name]) }, model)
	}
	return nil
}

// asRelay returns agent as a relay of type T. It fails if a reload has removed the
// agent since the call began.
func asRelay[T any](agent any) (T, error) {
	relay, ok := agent.(T)
	if !ok {
		return relay, bridge.Faultf(semantics.Unavailable, "the agent is no longer configured")
	}
	return relay, nil
}

// newFront returns the front of a bridge: the half that serves b to callers in the
// given protocol.
func (s *Server) newFront(b *bridge.Bridge, protocol string, next *setup) bridge.Front {
	switch protocol {
	case "mcp":
		return mcpbridge.NewFront(b, s.gate, func() string { return s.current.Load().config.PublicURL }, next.config.Limits.Limits, s.log)
	case "a2a":
		return a2abridge.NewFront(b, func() a2a.Options { return s.a2aOptions(s.current.Load()) })
	case "acp":
		return acpbridge.NewFront(b, s.ledger, s.log)
	case "anp":
		return anpbridge.NewFront(b)
	}
	return nil
}

// ownRoute returns a handler that calls serve for the named peer. A bridge's back
// sends through it, so a bridged call takes the same path as any other.
func ownRoute(name string, serve callerHandler) bridge.Route {
	return func(w http.ResponseWriter, r *http.Request, caller message.Caller) {
		r.SetPathValue("name", name)
		serve(w, r, caller)
	}
}

// A bridgedPeer is a peer as it is served in protocols other than its own.
type bridgedPeer struct {
	protocols []string // its own, and then those
	back      bridge.Back
	bridges   map[string]*bridge.Bridge
	fronts    map[string]bridge.Front
}

// addBridges gives next its bridges. It keeps each of old's whose protocols are
// unchanged, so that sessions and tasks survive a reload. That is safe because a back
// looks its peer up again for each call.
func (s *Server) addBridges(next, old *setup) error {
	wanted := map[string][]string{}
	for name, server := range next.config.Servers {
		wanted[name] = append([]string{"mcp"}, server.ServeAs...)
	}
	for name, agent := range next.config.Agents {
		wanted[name] = append([]string{agent.Protocol}, agent.ServeAs...)
	}
	next.bridged = map[string]*bridgedPeer{}
	for name, protocols := range wanted {
		var err error
		if peer := old.bridged[name]; peer != nil && slices.Equal(peer.protocols, protocols) {
			next.bridged[name] = peer
		} else if len(protocols) > 1 {
			next.bridged[name], err = s.newBridgedPeer(name, protocols, next)
		}
		if err != nil {
			return err
		}
		if front, ok := next.front(name, "acp").(acp.Agent); ok {
			next.acp.Agents[name] = front
		}
		if front, ok := next.front(name, "anp").(anp.Agent); ok {
			next.anp.Agents[name] = front
		}
	}
	return nil
}

func (s *Server) newBridgedPeer(name string, protocols []string, next *setup) (*bridgedPeer, error) {
	from, err := semantics.Find(protocols[0])
	if err != nil {
		return nil, err
	}
	p := &bridgedPeer{protocols, s.newBack(name, from, next), map[string]*bridge.Bridge{}, map[string]bridge.Front{}}
	for _, protocol := range protocols[1:] {
		to, err := semantics.Find(protocol)
		if err != nil {
			return nil, err
		}
		if protocol == from.Protocol || p.fronts[protocol] != nil {
			continue
		}
		p.bridges[protocol] = bridge.New(name, p.back, from, to, s.gate)
		if p.fronts[protocol] = s.newFront(p.bridges[protocol], protocol, next); p.back == nil || p.fronts[protocol] == nil {
			return nil, fmt.Errorf("peer %q cannot be served as %s", name, protocol)
		}
	}
	return p, nil
}

func (p *bridgedPeer) Close() (err error) {
	for _, front := range p.fronts {
		err = errors.Join(err, front.Close())
	}
	if back, ok := p.back.(io.Closer); ok {
		err = errors.Join(err, back.Close())
	}
	return err
}

// front returns the front that serves the named peer in the protocol, or nil.
func (s *setup) front(name, protocol string) bridge.Front {
	if peer := s.bridged[name]; peer != nil {
		return peer.fronts[protocol]
	}
	return nil
}

// serveContract publishes a contract, which says nothing of its peer but the protocol.
func (s *Server) serveContract(w http.ResponseWriter, r *http.Request, _ message.Caller) {
	peer := s.current.Load().bridged[r.PathValue("name")]
	if peer == nil || peer.bridges[r.PathValue("protocol")] == nil {
		refuse(w, nil, http.StatusNotFound, "no peer of that name is served in that protocol through a bridge; see serve_as")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(bridge.JSON(peer.bridges[r.PathValue("protocol")].Contract))
}
