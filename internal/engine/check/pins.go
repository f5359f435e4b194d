package check

import (
	"encoding/hex"
	"maps"
	"slices"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// CalledPin names the pin of the tool that m calls, if it calls one.
func CalledPin(m *message.Message) (ledger.PinKey, bool) {
	return ledger.PinKey{Kind: message.ToolDefinition, Name: m.Tool}, m.Kind == message.Call && m.Tool != "" && len(m.Definitions) == 0
}

// WithheldTool finds a call to a tool whose definition awaits approval.
func (c *Case) WithheldTool() []Finding {
	key, calls := CalledPin(c.Message)
	state := c.Pins[key]
	if !calls || state.Pending == "" {
		return nil
	}
	f := message.Finding{Kind: message.ChangedDefinition, Type: string(key.Kind), Field: Clip(key.Name)}
	if len(state.Accepted) == 0 {
		f.Kind = message.NewDefinition
	}
	return []Finding{{Finding: f}}
}

// spareToolName counts the name of a pinned tool as framing. The peer chose that
// name, so it is no leak, even if a private document mentions it.
func (c *Case) spareToolName() {
	if key, calls := CalledPin(c.Message); calls && len(c.Pins[key].Accepted) > 0 {
		original, spared := c.Message, *c.Message
		spared.Framing = func(leaf jsondoc.Value) bool { return leaf.Is(key.Name) || original.IsFraming(leaf) }
		c.Message = &spared
	}
}

// ChangedDefinitions compares the message's definitions with their pins. It also
// returns the pins to store.
func (c *Case) ChangedDefinitions() (found []Finding, pins []ledger.Pin, _ error) {
	if !c.Settings.Pin || len(c.Definitions) == 0 {
		return nil, nil, nil
	}
	states := map[ledger.PinKey]ledger.PinState{}
	maps.Copy(states, c.Pins)
	var changed []ledger.Pin
	for _, d := range c.Definitions {
		if c.hides(d) { // nobody need approve what no model sees
			continue
		}
		body, err := d.Value.Canonical()
		if err != nil {
			return nil, nil, err
		}
		sum := c.Keys.Digest("pin", body)
		pin := ledger.Pin{Peer: c.Peer, PinKey: ledger.PinKey{Kind: d.Kind, Name: d.Name}, Digest: hex.EncodeToString(sum[:16]), Body: body}
		state := states[pin.PinKey]
		if !slices.Contains(state.Accepted, pin.Digest) {
			// The same version in another order goes by its stored digest, an accepted one if there is one.
			for _, digest := range sameButForOrder(d.Kind, body, state.Bodies) {
				if pin.Digest, pin.Body = digest, state.Bodies[digest]; digest != state.Pending {
					break
				}
			}
		}
		switch {
		case slices.Contains(state.Accepted, pin.Digest):
			if state.Pending != "" {
				pins = append(pins, pin) // the peer has gone back to it
			}
		case len(state.Accepted) > 0, c.Listed && d.Kind == message.Instructions:
			pin.Pending = true
			found, changed = append(found, definitionFinding(message.ChangedDefinition, d)), append(changed, pin)
		default:
			if c.Listed {
				found = append(found, definitionFinding(message.NewDefinition, d))
			}
			pins = append(pins, pin)
			states[pin.PinKey] = ledger.PinState{Accepted: []string{pin.Digest}, Bodies: map[string][]byte{pin.Digest: pin.Body}}
		}
	}
	// Changes are stored last, so that a list cannot hide one by repeating the
	// accepted version after it.
	return found, append(pins, changed...), nil
}

func definitionFinding(kind message.FindingKind, d message.Definition) Finding {
	return Finding{Finding: message.Finding{Kind: kind, Type: string(d.Kind), Field: Clip(d.Name)}, Leaf: d.Value, Mask: MaskRemove}
}

// MarkWithheld makes pending the pins of new definitions that the rules withheld,
// so that they wait for approval like changed ones.
func MarkWithheld(pins []ledger.Pin, judged []Finding) {
	withheld := map[ledger.PinKey]bool{}
	for _, f := range judged {
		if f.Kind == message.NewDefinition && f.Action != message.Allow {
			withheld[ledger.PinKey{Kind: message.DefinitionKind(f.Type), Name: f.Field}] = true
		}
	}
	for i, pin := range pins {
		pins[i].Pending = pin.Pending || withheld[ledger.PinKey{Kind: pin.Kind, Name: Clip(pin.Name)}]
	}
}
