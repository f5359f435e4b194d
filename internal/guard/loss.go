package guard

import (
	"slices"

	"crosswire/internal/config"
	"crosswire/internal/message"
)

// LossRule is the rule that events name when a peer's on_loss refused.
const LossRule = "on-loss"

// judgeLosses decides on what a bridge would lose. A loss can be neither masked
// nor approved, so a rule that does not allow it denies. on_loss spares a
// description, or it would take the whole bridge away.
func (in *Inspection) judgeLosses() {
	in.Decision = Decision{Action: message.Allow}
	peer, _ := in.policy.peer(in.m.Peer)
	for _, loss := range in.m.Losses {
		f := finding{Finding: message.Finding{Kind: message.FindingKind(loss.Kind), Type: loss.Hop, Field: loss.Feature}}
		d, ruled := in.firstRule(&f)
		if !ruled && peer.OnLoss == config.RefuseLoss && in.m.Kind != message.Control {
			d, ruled = Decision{Action: message.Deny, Rule: LossRule}, true
		}
		if !ruled || d.Action == message.Allow {
			continue
		}
		if d.Action = message.Deny; d.Reason == "" {
			d.Reason = "the bridge would lose part of its meaning (" + loss.String() + ")"
		}
		f.Action, f.Rule = d.Action, d.Rule
		in.report(f)
		in.weigh(d)
	}
}

// findingKinds returns the kinds that a rule may name, in order.
func findingKinds() (kinds []string) {
	for kind := range profileRules {
		kinds = append(kinds, string(kind))
	}
	for _, kind := range message.LossKinds() {
		kinds = append(kinds, string(kind))
	}
	slices.Sort(kinds)
	return kinds
}
