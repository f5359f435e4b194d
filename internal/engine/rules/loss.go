package rules

import (
	"crosswire/internal/config"
	"crosswire/internal/engine/check"
	"crosswire/internal/message"
)

// lossRule is the rule that events name when a peer's on_loss refused.
const lossRule = "on-loss"

// WeighLosses judges what a bridge would lose, and returns the losses that are
// refused. A loss can be neither masked nor approved, so a rule that does not allow
// it denies. on_loss spares a description, or it would take the whole bridge away.
func (j *Judge) WeighLosses() (refused []check.Finding) {
	for _, loss := range j.c.Losses {
		f := check.Finding{Finding: message.Finding{Kind: message.FindingKind(loss.Kind), Type: loss.Hop, Field: loss.Feature}}
		v, ruled := j.firstRule(&f)
		if !ruled && j.c.Settings.OnLoss == config.RefuseLoss && j.c.Kind != message.Control {
			v, ruled = message.Verdict{Action: message.Deny, Rule: lossRule}, true
		}
		if !ruled || v.Action == message.Allow {
			continue
		}
		if v.Action = message.Deny; v.Reason == "" {
			v.Reason = "the bridge would lose part of its meaning (" + loss.String() + ")"
		}
		f.Action, f.Rule = v.Action, v.Rule
		refused = append(refused, f)
		j.add(v)
	}
	return refused
}
