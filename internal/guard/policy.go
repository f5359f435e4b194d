package guard

import (
	"fmt"

	"crosswire/internal/config"
	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/screen"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// A Policy is a config made ready for use. It is immutable.
type Policy struct {
	config  *config.Config
	observe bool
	rules   []rule
	// delimits is set if some rule asks about untrusted content as such.
	delimits bool

	detectors []personal.Detector // remote ones
	screener  screen.Screener     // a remote one, or nil
}

// NewPolicy compiles c's rules. Its errors are joined *config.Error values.
func NewPolicy(c *config.Config) (*Policy, error) {
	rules, err := compileRules(c)
	if err != nil {
		return nil, err
	}
	p := &Policy{config: c, observe: c.Mode == config.Observe, rules: rules}
	p.detectors, p.screener = c.Detectors.Personal(), c.Detectors.Screener()
	for _, r := range rules {
		p.delimits = p.delimits || r.namesKind(message.UntrustedContent)
	}
	return p, nil
}

func (p *Policy) peer(name string) (config.Peer, bool) {
	if server, ok := p.config.Servers[name]; ok {
		return server.Peer, true
	}
	agent, ok := p.config.Agents[name]
	return agent.Peer, ok
}

// A party is one end of a message.
type party struct {
	// name is a peer's name, or a caller's after callerPrefix, which no peer's
	// name can hold.
	name   string
	labels message.Labels
	flow   string // what it has read; "" for a peer that is no caller
}

const callerPrefix = "caller:"

// identify finds the message's sender and receiver, and their labels.
func (in *Inspection) identify() error {
	m := in.m
	settings, ok := in.policy.peer(m.Peer)
	if !ok {
		return fmt.Errorf("peer %q is not configured", m.Peer)
	}
	in.labels = settings.Labels | in.toolLabels(in.policy.config.Servers[m.Peer])
	if !in.labels.Has(message.Private) && marked(m) {
		in.labels |= message.Private
	}
	in.from = party{callerPrefix + m.Caller.Name, in.policy.config.Callers[m.Caller.Name].Labels, m.Caller.Flow}
	in.to = party{m.Peer, in.labels, settings.Caller}
	if m.Direction == message.Response {
		in.from, in.to = in.to, in.from
	}
	return nil
}

func (in *Inspection) toolLabels(server config.Server) (labels message.Labels) {
	m := in.m
	if m.AnyTool {
		for _, tool := range server.Tools {
			labels |= tool.Labels
		}
	}
	if m.Tool == "" {
		return labels
	}
	// MCP takes a tool to change state unless it says otherwise, and so is a
	// tool taken whose annotations have not been seen.
	if readOnly, _ := in.guard.readOnly.Load(ledger.Tool{Peer: m.Peer, Name: m.Tool}); server.TrustAnnotations && readOnly != true {
		labels |= message.Mutating
	}
	return labels | server.Tools[m.Tool].Labels
}

func (in *Inspection) leavesInside() bool { return in.to.labels.Has(message.Outside) }

func (in *Inspection) mutates() bool {
	return in.m.Kind == message.Call && in.to.labels.Has(message.Mutating)
}
