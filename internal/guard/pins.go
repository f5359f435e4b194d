package guard

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// canonical returns v with keys sorted and spelling normalised. Unlike JCS it
// keeps every digit of an integer.
func canonical(v jsondoc.Value) ([]byte, error) {
	text := jsontext.Value(slices.Clone(v.Raw()))
	err := text.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.AllowInvalidUTF8(true))
	return text, err
}

// checkPins compares definitions with their pins, and stops calls to a tool
// whose definition is withheld.
func (in *Inspection) checkPins(ctx context.Context) error {
	m := in.m
	var err error
	switch peer, _ := in.policy.peer(m.Peer); {
	case !peer.Pin:
	case len(m.Definitions) > 0:
		err = in.checkDefinitions(ctx)
	case m.Kind != message.Call || m.Tool == "":
	case !in.withheld && m.Direction == message.Request && in.from.flow != "" && !in.needsFlow():
		// Nothing can hold this call, or cares whether its tool's name is pinned.
		in.unasked = ledger.Tool{Peer: m.Peer, Name: m.Tool}
	default:
		err = in.checkCalledTool(ctx)
	}
	if err != nil {
		return fmt.Errorf("check the pins of %q: %w", m.Peer, err)
	}
	return nil
}

func (in *Inspection) checkDefinitions(ctx context.Context) error {
	states, listed, err := in.guard.ledger.PinStates(ctx, in.m.Peer)
	if err != nil {
		return err
	}
	var changed []ledger.Pin
	for _, d := range in.m.Definitions {
		body, err := canonical(d.Value)
		if err != nil {
			return err
		}
		sum := in.guard.ledger.Digest("pin", body)
		pin := ledger.Pin{Peer: in.m.Peer, PinKey: ledger.PinKey{Kind: d.Kind, Name: d.Name}, Digest: hex.EncodeToString(sum[:16]), Body: body}
		state := states[pin.PinKey]
		f := finding{Finding: message.Finding{Type: string(d.Kind), Field: clip(d.Name)}, leaf: d.Value, mask: maskRemove}
		switch {
		case slices.Contains(state.Accepted, pin.Digest):
			if state.Pending != "" {
				in.pins = append(in.pins, pin) // the peer has gone back to it
			}
		case len(state.Accepted) > 0, listed && d.Kind == message.Instructions:
			f.Kind, pin.Pending = message.ChangedDefinition, true
			in.report(f)
			changed = append(changed, pin)
		default:
			if listed {
				f.Kind = message.NewDefinition
				in.report(f)
			}
			in.pins = append(in.pins, pin)
			states[pin.PinKey] = ledger.PinState{Accepted: []string{pin.Digest}}
		}
	}
	// Changes are stored last, so that a list cannot hide one by repeating the
	// accepted version after it.
	in.pins = append(in.pins, changed...)
	return nil
}

func (in *Inspection) checkCalledTool(ctx context.Context) error {
	tool := in.m.Tool
	state, err := in.guard.ledger.PinState(ctx, in.m.Peer, ledger.PinKey{Kind: message.ToolDefinition, Name: tool})
	f := finding{Finding: message.Finding{Kind: message.ChangedDefinition, Type: string(message.ToolDefinition), Field: clip(tool)}}
	if len(state.Accepted) == 0 {
		f.Kind = message.NewDefinition
	} else {
		// The peer chose this name, so it is no leak, even if a private
		// document mentions it.
		framing := in.content.Framing
		in.content.Framing = func(leaf jsondoc.Value) bool { return leaf.Is(tool) || framing != nil && framing(leaf) }
	}
	if state.Pending != "" {
		in.report(f)
	}
	return err
}

// settlePins returns the pins to store, once the rules have spoken: a new
// definition that they withheld waits for approval like a changed one.
func (in *Inspection) settlePins() []ledger.Pin {
	withheld := map[ledger.PinKey]bool{}
	for _, f := range in.findings {
		if f.Kind == message.NewDefinition && f.Action != message.Allow {
			withheld[ledger.PinKey{Kind: message.DefinitionKind(f.Type), Name: f.Field}] = true
		}
	}
	for i, pin := range in.pins {
		in.pins[i].Pending = pin.Pending || withheld[ledger.PinKey{Kind: pin.Kind, Name: clip(pin.Name)}]
	}
	return in.pins
}

// noteAnnotations remembers which tools claim to change nothing.
func (in *Inspection) noteAnnotations() {
	if !in.policy.config.Servers[in.m.Peer].TrustAnnotations {
		return
	}
	for _, d := range in.m.Definitions {
		if d.Kind == message.ToolDefinition {
			in.guard.readOnly.Store(ledger.Tool{Peer: in.m.Peer, Name: d.Name}, d.ReadOnly)
		}
	}
}

// recallAnnotations takes a pinned tool's claim from its pins, since another
// process may have listed it. Every stored version must make the claim.
func (in *Inspection) recallAnnotations(ctx context.Context) error {
	m := in.m
	if server := in.policy.config.Servers[m.Peer]; m.Tool == "" || !server.TrustAnnotations || !server.Pin {
		return nil
	}
	bodies, err := in.guard.ledger.PinBodies(ctx, m.Peer, ledger.PinKey{Kind: message.ToolDefinition, Name: m.Tool})
	if len(bodies) == 0 || err != nil {
		return err
	}
	mutates := slices.ContainsFunc(bodies, func(body []byte) bool {
		tool, err := jsondoc.Parse(body, in.policy.config.Limits.JSONDepth)
		return err != nil || tool.Get("annotations", "readOnlyHint").Kind() != jsondoc.True
	})
	in.guard.readOnly.Store(ledger.Tool{Peer: m.Peer, Name: m.Tool}, !mutates)
	return nil
}
