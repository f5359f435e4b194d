package contract

import (
	"fmt"
	"slices"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
)

// losses lists what the contract's mappings of states, faults and features lose,
// whether or not the contract declares it.
func (c *Contract) losses() (found []Finding) {
	add := func(criterion Criterion, kind message.LossKind, feature string, run []string, format string, args ...any) {
		found = append(found, Finding{Criterion: criterion, Kind: kind, Feature: feature, Problem: fmt.Sprintf(format, args...), Run: run})
	}
	for _, s := range c.from.States {
		shown, ok := c.image(s)
		if !ok {
			add(StateFaithfulness, message.StateAliasing, s.Name, c.from.RunTo(s.Name), "%s has no state for %s, so the caller gets an error", c.To, s.Name)
			continue
		}
		twin := owner(c.from.States, func(o semantics.State) bool { return c.States[o.Name] == shown.Name }, func(o semantics.State) bool { return o.Meaning == shown.Meaning },
			func(o semantics.State) bool { return c.StateLoss(o.Name) == nil })
		if twin.Name != s.Name {
			add(StateFaithfulness, message.StateAliasing, s.Name, c.from.RunTo(s.Name), "%s and %s are both shown as %s", s.Name, twin.Name, shown.Name)
		}
	}
	for _, f := range c.from.Faults {
		shown, ok := c.to.Fault(c.Faults[f.Name])
		twin := owner(c.from.Faults, func(o semantics.Fault) bool { return c.Faults[o.Name] == shown.Name }, func(o semantics.Fault) bool { return o.Cause == shown.Cause },
			func(o semantics.Fault) bool { return c.FaultLoss(o.Name) == nil })
		if ok && twin.Name != f.Name {
			add(Correspondence, message.FaultMasking, f.Name, raises(f), "%s and %s are both raised as %s", f.Name, twin.Name, shown.Name)
		}
	}
	for _, f := range semantics.Features() {
		if run := use(f, c.from, c.to); run != nil && !slices.Contains(c.Keeps, f.Feature) {
			kind := message.CapabilityLoss
			if f.Timing {
				kind = message.AsynchronyMismatch
			}
			add(Correspondence, kind, string(f.Feature), run, "not carried: %s", f.About)
		}
	}
	return found
}

// owner picks, among the states or faults that are all shown as the same one, the one
// that counts as shown faithfully. The others are then losses. Each preference narrows
// the choice if any item meets it, and a later preference weighs more.
func owner[T any](all []T, sameImage func(T) bool, preferences ...func(T) bool) (item T) {
	those := func(items []T, keep func(T) bool) []T {
		return slices.DeleteFunc(slices.Clone(items), func(each T) bool { return !keep(each) })
	}
	alike := those(all, sameImage)
	for _, prefer := range slices.Backward(preferences) {
		if better := those(alike, prefer); len(better) > 0 {
			alike = better
		}
	}
	if len(alike) > 0 {
		item = alike[0]
	}
	return item
}

// use returns a run in which a peer of from or a caller of to uses f, or nil if neither can.
func use(f semantics.FeatureInfo, from, to *semantics.Model) []string {
	switch {
	case f.ByCaller && to.Has(f.Feature):
		return []string{"the caller uses " + string(f.Feature)}
	case f.ByPeer && from.Has(f.Feature):
		return []string{from.Initial[0], "the peer uses " + string(f.Feature)}
	}
	return nil
}

// A Separation is a pair of runs that one side tells apart and the other cannot.
type Separation struct {
	Reason string      `json:"reason"`
	Runs   [2][]string `json:"runs"`
}

// Separate says why no bridge between two models is faithful, or returns nil if one is.
func Separate(from, to *semantics.Model) *Separation {
	for _, phase := range []semantics.Phase{semantics.Paused, semantics.Failure, semantics.Running, semantics.Success} {
		own, other := inPhase(from, phase), inPhase(to, phase)
		if len(own) <= len(other) {
			continue
		}
		// A state may only be shown in its own phase, so two must share one.
		odd := own[max(0, slices.IndexFunc(own, func(s semantics.State) bool { shown, _ := to.Show(s.Meaning); return shown.Meaning != s.Meaning }))]
		twin := from.Initial[0]
		if shown, ok := to.Show(odd.Meaning); ok {
			twin = owner(own, func(s semantics.State) bool { return s.Name != odd.Name }, func(s semantics.State) bool { return s.Meaning == shown.Meaning }).Name
		}
		return &Separation{
			fmt.Sprintf("%s has %d %s states and %s has %d", from.Name(), len(own), phase, to.Name(), len(other)),
			[2][]string{from.RunTo(odd.Name), from.RunTo(twin)},
		}
	}
	for i, f := range from.Faults {
		if j := slices.IndexFunc(from.Faults[:i], func(o semantics.Fault) bool { return to.Raise(o.Cause) == to.Raise(f.Cause) }); j >= 0 {
			return &Separation{
				fmt.Sprintf("%s has one fault that is true of both %s and %s", to.Name(), f.Name, from.Faults[j].Name),
				[2][]string{raises(f), raises(from.Faults[j])},
			}
		}
	}
	for _, f := range semantics.Features() {
		if run := use(f, from, to); run != nil && from.Has(f.Feature) != to.Has(f.Feature) {
			return &Separation{"only one of the two has " + string(f.Feature), [2][]string{run, append(slices.Clone(run[:len(run)-1]), "the same message without it")}}
		}
	}
	return nil
}

func inPhase(m *semantics.Model, phase semantics.Phase) []semantics.State {
	return slices.DeleteFunc(slices.Clone(m.States), func(s semantics.State) bool { return s.Meaning.Phase() != phase })
}
