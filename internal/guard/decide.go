package guard

import (
	"fmt"
	"slices"

	"crosswire/internal/detect/screen"
	"crosswire/internal/message"
)

// A Decision is what the rules make of a message.
type Decision struct {
	Action message.Action
	Rule   string
	Reason string
}

// severity orders actions. One that is not known counts as the most severe.
func severity(a message.Action) int {
	if i := slices.Index([]message.Action{message.Allow, message.Mask, message.Hold}, a); i >= 0 {
		return i
	}
	return 3
}

// decide judges each finding and then the message itself. The most severe
// outcome stands.
func (in *Inspection) decide() {
	in.Decision = Decision{Action: message.Allow}
	for i := range in.findings {
		in.weigh(in.judge(&in.findings[i]))
	}
	in.weigh(in.judge(&finding{}))
}

func (in *Inspection) weigh(d Decision) {
	if severity(d.Action) > severity(in.Action) || d.Action == in.Action && in.Rule == "" {
		in.Decision = d
	}
}

// judge gives f the action of the first rule that holds for it, or else the
// profile's. A finding with no kind stands for the message itself.
func (in *Inspection) judge(f *finding) Decision {
	if f.Kind == message.BeyondToken { // no rule can widen a token
		return Decision{f.Action, f.Rule, "it lists tools that the token does not cover"}
	}
	d, ok := in.firstRule(f)
	if !ok {
		d = Decision{Action: profileAction(in.policy.config.Profile, f.Finding)}
		if d.Action != message.Allow {
			d.Rule = profileRules[f.Kind].name
		}
	}
	if d.Action == message.Mask {
		switch {
		case f.Kind == "":
			d = Decision{Action: message.Allow} // there is nothing to mask
		case f.mask == cannotMask, f.mask == maskRemove && f.leaf == in.m.Body:
			d.Action = message.Deny
		}
	}
	if d.Action != message.Allow && d.Reason == "" {
		d.Reason = in.reason(f.Finding)
	}
	f.Action, f.Rule = d.Action, d.Rule
	return d
}

func (in *Inspection) firstRule(f *finding) (Decision, bool) {
	for _, r := range in.policy.rules {
		if !r.applies(in.m, f.Kind != "") {
			continue
		}
		holds, err := r.holds(variables{in, f})
		if err != nil {
			return Decision{message.Deny, r.name, "the rule could not be evaluated: " + err.Error()}, true
		}
		if holds {
			return Decision{Action: r.then, Rule: r.name}, true
		}
	}
	return Decision{}, false
}

// reason tells the caller enough to recover. An outside caller is not told
// what lies inside.
func (in *Inspection) reason(f message.Finding) string {
	discreet := in.policy.config.Callers[in.m.Caller.Name].Labels.Has(message.Outside)
	switch f.Kind {
	case message.PrivateValue, message.Credential:
		if discreet {
			return "it holds data that must stay inside"
		}
		return fmt.Sprintf("it holds %s, and %q is outside; leave that out, in any form, and try again", describeSecret(f), in.m.Peer)
	case message.UntrustedRecipient:
		return "it names a recipient or URL that was seen only in untrusted content"
	case message.MutationAfterUntrusted:
		return "it changes state, and follows untrusted content"
	case message.OutsideAfterMixing:
		return "it goes outside, and follows both private and untrusted content"
	case message.FlowOverflow:
		return "it goes outside, and more has been read than can be tracked by value (limits.flow_size)"
	case message.ChangedDefinition:
		return fmt.Sprintf("the %s of %q has changed, and is withheld until a person approves it with `crosswire pins`", describeDefinition(f), in.m.Peer)
	case message.NewDefinition:
		return fmt.Sprintf("the %s of %q is new, and is withheld until a person approves it with `crosswire pins`", describeDefinition(f), in.m.Peer)
	case message.InvisibleText:
		return "it holds invisible text from an untrusted source"
	case message.UntrustedContent:
		return "it comes from an untrusted source"
	case message.Attack:
		if f.Type == string(screen.TooLong) {
			return fmt.Sprintf("it holds a text of more than %d bytes, which is too long to screen (limits.screen_size)", in.policy.config.Limits.ScreenBytes)
		}
		return fmt.Sprintf("it looks like an attack (%s)", f.Type)
	case message.PersonalData:
		return fmt.Sprintf("it holds personal data (%s)", f.Type)
	case message.Uninspectable:
		return "it cannot be fully inspected: " + f.Type
	default:
		return "the operator's rule applies to it"
	}
}

func describeSecret(f message.Finding) string {
	switch {
	case f.Kind == message.Credential:
		return fmt.Sprintf("a credential (%s)", f.Type)
	case f.Field != "":
		return fmt.Sprintf("the private field %q from %q", f.Field, f.Source.Peer)
	default:
		return fmt.Sprintf("private data from %q", f.Source.Peer)
	}
}

// describeDefinition leaves out a name that is not plain, as a peer could use
// the name of a withheld tool to reach the model after all.
func describeDefinition(f message.Finding) string {
	if f.Type == string(message.ToolDefinition) && plainName(f.Field) {
		return fmt.Sprintf("tool %q", f.Field)
	}
	if f.Type == string(message.Instructions) {
		return "instruction text"
	}
	return f.Type
}
