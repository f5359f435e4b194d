package server

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"crosswire/internal/config"
	"crosswire/internal/message"
)

// A Reach is the outcome of contacting one peer.
type Reach struct {
	Peer     string   `json:"peer"`
	Protocol string   `json:"protocol"`
	Labels   []string `json:"labels"`
	OK       bool     `json:"ok"`
	Error    string   `json:"error,omitempty"`
	Speaks   string   `json:"speaks,omitempty"` // the revision or bindings that it offers
	Offers   []string `json:"offers"`           // its tools or skills
}

// Probe contacts every peer at once, as the local caller.
func (s *Server) Probe(ctx context.Context) []Reach { return s.probe(ctx, config.LocalCaller) }

// reachable is the console's Probe. It runs in a flow of its own, so that what the
// peers say about themselves is added to no caller's flow.
func (s *Server) reachable(ctx context.Context) map[string]bool {
	found := map[string]bool{}
	for _, reach := range s.probe(ctx, "console check") {
		found[reach.Peer] = reach.OK
	}
	return found
}

func (s *Server) probe(ctx context.Context, flow string) []Reach {
	caller := message.Caller{Name: config.LocalCaller, Flow: flow, Probe: true}
	current := s.current.Load()
	reaches := make([]Reach, 0, len(current.servers)+len(current.config.Agents))
	var probing sync.WaitGroup
	probe := func(name, protocol string, labels message.Labels, contact func() (string, []string, error)) {
		reaches = append(reaches, Reach{Peer: name, Protocol: protocol, Labels: labels.Names()})
		reach := &reaches[len(reaches)-1]
		probing.Go(func() {
			var err error
			if reach.Speaks, reach.Offers, err = contact(); err != nil {
				reach.Error = cmp.Or(context.Cause(ctx), err).Error()
			}
			reach.OK = err == nil
		})
	}
	for name, peer := range current.servers {
		probe(name, "mcp", current.config.Servers[name].Labels, func() (string, []string, error) {
			info, err := peer.relay.Probe(ctx, caller)
			return info.Protocol, info.Tools, err
		})
	}
	for name, peer := range current.agents {
		probe(name, "a2a", current.config.Agents[name].Labels, func() (string, []string, error) {
			info, err := peer.relay.Probe(ctx, caller)
			return strings.Join(info.Interfaces, ", "), info.Skills, err
		})
	}
	for name, agent := range current.config.Agents {
		switch agent.Protocol {
		case "acp":
			probe(name, "acp", agent.Labels, func() (string, []string, error) { return current.probeACP(ctx, name, caller) })
		case "anp":
			probe(name, "anp", agent.Labels, func() (string, []string, error) { return current.probeANP(ctx, name, caller) })
		}
	}
	probing.Wait()
	slices.SortFunc(reaches, func(a, b Reach) int { return cmp.Compare(a.Peer, b.Peer) })
	return reaches
}
