package contract

import (
	"fmt"
	"slices"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
)

// A Criterion is one of the six that a faithful bridge meets.
type Criterion string

// The criteria.
const (
	Compositionality      Criterion = "compositionality"
	Correspondence        Criterion = "operational correspondence"
	DivergenceReflection  Criterion = "divergence reflection"
	SuccessSensitiveness  Criterion = "success sensitiveness"
	AuthorityPreservation Criterion = "authority preservation"
	StateFaithfulness     Criterion = "state faithfulness"
)

// Criteria returns the six, in their published order.
func Criteria() []Criterion {
	return []Criterion{Compositionality, Correspondence, DivergenceReflection, SuccessSensitiveness, AuthorityPreservation, StateFaithfulness}
}

// Standing says how a contract stands with a criterion, or with one finding.
type Standing string

// The standings, from best to worst.
const (
	Holds      Standing = "holds"
	Admitted   Standing = "declared"   // something is lost, and the contract says so
	Undeclared Standing = "undeclared" // something is lost in silence
	Unsafe     Standing = "unsafe"     // the caller is told something false: no declaration excuses it
)

// A Finding is one way in which a bridge is not faithful.
type Finding struct {
	Criterion Criterion        `json:"criterion"`
	Kind      message.LossKind `json:"kind"`
	Feature   string           `json:"feature"`
	Standing  Standing         `json:"standing"`
	Problem   string           `json:"problem"`
	Run       []string         `json:"run"` // a shortest one that shows it
}

// A Result is what Check decided.
type Result struct {
	From     string                 `json:"from"`
	To       string                 `json:"to"`
	Sound    bool                   `json:"sound"` // nothing is undeclared or unsafe
	Criteria map[Criterion]Standing `json:"criteria"`
	Findings []Finding              `json:"findings"`
	// Impossible is set if no bridge between the two models can be faithful.
	Impossible *Separation `json:"impossible"`
}

// Check decides the six criteria on the finite models.
func (c *Contract) Check() Result {
	r := Result{From: c.From, To: c.To, Sound: true, Criteria: map[Criterion]Standing{}, Impossible: Separate(c.from, c.to)}
	r.Findings = slices.Concat(c.sharedTasks(), c.falseStates(), c.impossibleSteps(), c.falseClaims())
	for _, f := range c.losses() {
		if f.Standing = Undeclared; len(c.declared(f.Feature, f.Kind)) > 0 {
			f.Standing = Admitted
		}
		r.Findings = append(r.Findings, f)
	}
	for _, criterion := range Criteria() {
		r.Criteria[criterion] = Holds
	}
	order := []Standing{Holds, Admitted, Undeclared, Unsafe}
	for _, f := range r.Findings {
		if slices.Index(order, f.Standing) > slices.Index(order, r.Criteria[f.Criterion]) {
			r.Criteria[f.Criterion] = f.Standing
		}
		r.Sound = r.Sound && f.Standing == Admitted
	}
	return r
}

func unsafe(criterion Criterion, kind message.LossKind, feature string, run []string, format string, args ...any) Finding {
	return Finding{criterion, kind, feature, Unsafe, fmt.Sprintf(format, args...), run}
}

// image returns the state that a caller sees for s. It reports false for Refuse.
func (c *Contract) image(s semantics.State) (semantics.State, bool) {
	return c.to.State(c.States[s.Name])
}

// sharedTasks finds the shortest run of one task that changes what is seen of another.
func (c *Contract) sharedTasks() []Finding {
	if !c.SharedTasks {
		return nil
	}
	start := c.from.Initial[0]
	var shortest []string
	for _, s := range c.from.States {
		if run := c.from.RunTo(s.Name); c.States[s.Name] != c.States[start] && (shortest == nil || len(run) < len(shortest)) {
			shortest = run
		}
	}
	run := []string{"task 1 " + start}
	for _, state := range shortest {
		run = append(run, "task 2 "+state)
	}
	return []Finding{unsafe(Compositionality, message.StateAliasing, "shared_tasks", run, "the caller of one task sees the state of another")}
}

// falseStates finds the states that are shown in another phase.
func (c *Contract) falseStates() (found []Finding) {
	for _, s := range c.from.States {
		shown, ok := c.image(s)
		was, is := s.Meaning.Phase(), shown.Meaning.Phase()
		add := func(criterion Criterion, kind message.LossKind, effect string) {
			found = append(found, unsafe(criterion, kind, s.Name, c.from.RunTo(s.Name), "%s is shown as %s: %s", s.Name, c.States[s.Name], effect))
		}
		switch {
		case !ok && was == semantics.Success:
			add(SuccessSensitiveness, message.StateAliasing, "a success never arrives")
		case !ok || was == is:
		case is == semantics.Success && was == semantics.Failure:
			add(SuccessSensitiveness, message.FaultMasking, "a failure becomes a success")
		case is == semantics.Success:
			add(SuccessSensitiveness, message.AsynchronyMismatch, "success is reported before the work is done")
		case is == semantics.Running:
			add(DivergenceReflection, message.AsynchronyMismatch, "the caller waits for ever for a task that will not move")
		case was == semantics.Success:
			add(SuccessSensitiveness, message.StateAliasing, "a success is lost")
		case is == semantics.Failure:
			add(StateFaithfulness, message.StateAliasing, "a task that has not ended looks ended")
		default:
			add(StateFaithfulness, message.StateAliasing, "the caller is asked for an answer that the peer will not take")
		}
	}
	return found
}

// impossibleSteps finds the peer's steps that no run of the caller's protocol matches.
func (c *Contract) impossibleSteps() (found []Finding) {
	for _, s := range c.from.States {
		for _, next := range s.Next {
			before, after := c.States[s.Name], c.States[next]
			if before != Refuse && after != Refuse && c.to.Path([]string{before}, after) == nil && !c.cannotReturn(before, after) {
				found = append(found, unsafe(Correspondence, message.AsynchronyMismatch, s.Name, append(c.from.RunTo(s.Name), next),
					"%s has no way from %s to %s", c.To, before, after))
				break
			}
		}
	}
	return found
}

// cannotReturn reports whether the peer steps back to an earlier running state that
// the caller's protocol cannot return to. That is no fault of the bridge, which shows
// no change.
func (c *Contract) cannotReturn(before, after string) bool {
	a, _ := c.to.State(before)
	b, _ := c.to.State(after)
	return a.Meaning.Phase() == semantics.Running && b.Meaning.Phase() == semantics.Running && c.to.Path([]string{after}, before) != nil
}

// falseClaims finds hidden faults, widened scopes, and features said to be kept that cannot be.
func (c *Contract) falseClaims() (found []Finding) {
	for _, f := range c.from.Faults {
		if c.Faults[f.Name] == AsSuccess {
			found = append(found, unsafe(SuccessSensitiveness, message.FaultMasking, f.Name, raises(f), "the fault %s becomes a success", f.Name))
		}
	}
	for _, limit := range semantics.Limits() {
		run := []string{fmt.Sprintf("the caller's credential has a limit on %s", limit), "it asks for something past that limit", "the peer accepts"}
		switch handling := c.Scopes[limit]; {
		case handling == Dropped:
			found = append(found, unsafe(AuthorityPreservation, message.AuthorityDistortion, string(limit), run, "the limit on %s is dropped, which widens the scope", limit))
		case handling == Carried && !slices.Contains(c.from.Limits, limit):
			found = append(found, unsafe(AuthorityPreservation, message.AuthorityDistortion, string(limit), run, "no credential of %s can carry a limit on %s", c.From, limit))
		}
	}
	for _, f := range c.Keeps {
		for _, m := range []*semantics.Model{c.from, c.to} {
			if !m.Has(f) {
				found = append(found, unsafe(Correspondence, message.CapabilityLoss, string(f), []string{"a message uses " + string(f)}, "%s is said to be kept, but %s has no such thing", f, m.Name()))
			}
		}
	}
	return found
}

func raises(f semantics.Fault) []string {
	return []string{"the caller sends", "the peer raises " + f.Name}
}
