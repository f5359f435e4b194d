package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"crosswire/internal/detect/personal"
	"crosswire/internal/engine/check"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
	"crosswire/internal/trust/capability"
)

// lookUp finds p's route and all its facts but those of its flow.
func (g *Gate) lookUp(ctx context.Context, p *passage) (err error) {
	f := &p.facts
	f.Now, f.Keys = time.Now(), g.keys
	if f.ReadOnly, err = g.claimsReadOnly(ctx, p); err != nil {
		return err
	}
	if p.route, err = check.RouteOf(p.m, p.policy.config, f.ReadOnly); err != nil {
		return err
	}
	if f.Grant, err = capability.GrantOf(p.m.Caller); f.Grant != nil {
		f.Revoked, err = g.ledger.Revoked(ctx, f.Grant.IDs())
	}
	if err != nil || !p.route.Settings.Pin {
		return err
	}
	if err := g.lookUpPins(ctx, p); err != nil {
		return fmt.Errorf("check the pins of %q: %w", p.m.Peer, err)
	}
	return nil
}

func (g *Gate) lookUpPins(ctx context.Context, p *passage) (err error) {
	if len(p.m.Definitions) > 0 {
		p.facts.Pins, p.facts.Listed, err = g.ledger.PinStates(ctx, p.m.Peer)
	} else if key, calls := check.CalledPin(p.m); calls {
		seen := ledger.SeenPin{Tool: ledger.Tool{Peer: p.m.Peer, Name: key.Name}}
		seen.State, err = g.tools.pin(seen.Tool, func() (ledger.PinState, error) { return g.ledger.PinState(ctx, p.m.Peer, key) })
		p.facts.Pins, p.record.Relies.Pin = map[ledger.PinKey]ledger.PinState{key: seen.State}, seen
	}
	return err
}

// claimsReadOnly takes a pinned tool's claim from its pins, since another process
// may have listed it. Every stored version must make the claim.
func (g *Gate) claimsReadOnly(ctx context.Context, p *passage) (bool, error) {
	m, c := p.m, p.policy.config
	if m.Tool == "" || m.ClaimsReadOnly == nil || !c.Servers[m.Peer].TrustAnnotations {
		return false, nil
	}
	if c.Servers[m.Peer].Pin {
		bodies, err := g.ledger.PinBodies(ctx, m.Peer, ledger.PinKey{Kind: message.ToolDefinition, Name: m.Tool})
		if len(bodies) > 0 || err != nil {
			return !slices.ContainsFunc(bodies, func(body []byte) bool {
				tool, err := jsondoc.Parse(body, c.Limits.JSONDepth)
				return err != nil || !m.ClaimsReadOnly(tool)
			}), err
		}
	}
	readOnly, _ := g.tools.readOnly.Load(ledger.Tool{Peer: m.Peer, Name: m.Tool})
	return readOnly == true, nil
}

// A toolCache holds what this process has seen of peers' tools.
type toolCache struct {
	readOnly sync.Map // ledger.Tool to bool, from the latest listing

	// pins spares a call a read of the ledger. An entry may be out of date: the
	// call's commit checks it.
	mu   sync.Mutex
	pins map[ledger.Tool]ledger.PinState
}

func (c *toolCache) pin(tool ledger.Tool, read func() (ledger.PinState, error)) (ledger.PinState, error) {
	const mostTools, longestName = 4096, 256 // a caller chooses the names
	c.mu.Lock()
	state, ok := c.pins[tool]
	c.mu.Unlock()
	if ok {
		return state, nil
	}
	state, err := read()
	if err != nil || len(tool.Name) > longestName {
		return state, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pins == nil || len(c.pins) == mostTools {
		c.pins = map[ledger.Tool]ledger.PinState{}
	}
	c.pins[tool] = state
	return state, nil
}

func (c *toolCache) forgetPin(seen ledger.SeenPin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pins, seen.Tool)
}

// noteClaims remembers which of a listing's tools claim to change nothing.
func (c *toolCache) noteClaims(p *passage) {
	for _, d := range p.m.Definitions {
		if d.Kind == message.ToolDefinition && p.policy.config.Servers[p.m.Peer].TrustAnnotations {
			c.readOnly.Store(ledger.Tool{Peer: p.m.Peer, Name: d.Name}, d.ReadOnly)
		}
	}
}

var errDetector = errors.New(check.DetectorFailed)

// ask puts a check's question to the remote detectors. Their failure stops the
// message, except in observe mode.
func (p *Policy) ask(ctx context.Context, q *check.Question) (_ *check.Answer, err error) {
	answer := &check.Answer{Text: q.Text}
	if q.Types == nil {
		answer.Attacks, err = p.screener.Screen(ctx, q.Text)
	} else {
		answer.Personal, err = personal.Search{Types: q.Types, Remote: p.detectors}.Ask(ctx, q.Text)
	}
	if answer.Failed = err != nil; answer.Failed && !p.observes() {
		return nil, fmt.Errorf("%w: %w", errDetector, err)
	}
	return answer, nil
}
