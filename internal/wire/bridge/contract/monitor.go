package contract

import (
	"fmt"
	"maps"
	"slices"

	"crosswire/internal/message"
)

// An Observation is one thing that a caller saw, in the terms of its protocol's model.
type Observation struct {
	Line               int
	Task, State, Fault string
	Losses             []message.Loss // as the message names them
}

// A Flag is something in a trace that the caller should know.
type Flag struct {
	Line int    `json:"line"`
	Task string `json:"task"`
	// Standing is Admitted for a declared loss that the message names, Possible
	// for one that may lie behind it, and Undeclared for what the contract rules out.
	Standing Standing         `json:"standing"`
	Kind     message.LossKind `json:"kind"`
	Problem  string           `json:"problem"`
}

// Possible marks a loss that may have happened, on a bridge that keeps no record.
const Possible Standing = "possible"

// Monitor reads the caller's side alone. A dropped feature leaves no trace
// there, so it is found only if the bridge records it.
func (c *Contract) Monitor(trace []Observation) (flags []Flag) {
	last := map[string]string{}
	for _, o := range trace {
		flag := func(standing Standing, kind message.LossKind, format string, args ...any) {
			flags = append(flags, Flag{o.Line, o.Task, standing, kind, fmt.Sprintf(format, args...)})
		}
		for _, loss := range o.Losses {
			if slices.ContainsFunc(c.Losses, func(d Declared) bool { return d.Loss == loss }) {
				flag(Admitted, loss.Kind, "%s was lost on %s", loss.Feature, loss.Hop)
			} else {
				flag(Undeclared, loss.Kind, "%s was lost on %s, which the contract does not declare", loss.Feature, loss.Hop)
			}
		}
		if o.State != "" && !slices.Contains(slices.Collect(maps.Values(c.States)), o.State) {
			flag(Undeclared, message.StateAliasing, "the contract never gives the state %q", o.State)
		}
		// A bridge may raise any of the protocol's faults on its own account.
		if _, known := c.to.Fault(o.Fault); o.Fault != "" && !known {
			flag(Undeclared, message.FaultMasking, "%s has no fault %q", c.To, o.Fault)
		}
		for _, d := range c.Losses {
			switch {
			case c.Records:
			case d.Kind == message.StateAliasing && o.State != "" && c.States[d.subject()] == o.State:
				flag(Possible, d.Kind, "%s may stand for %s", o.State, d.subject())
			case d.Kind == message.FaultMasking && o.Fault != "" && c.Faults[d.subject()] == o.Fault:
				flag(Possible, d.Kind, "%s may stand for %s", o.Fault, d.subject())
			}
		}
		if _, known := c.to.State(o.State); known && o.Task != "" {
			if before := last[o.Task]; before != "" && c.to.Path([]string{before}, o.State) == nil {
				flag(Undeclared, message.AsynchronyMismatch, "the task went from %s to %s, which %s does not allow", before, o.State, c.To)
			}
			last[o.Task] = o.State
		}
	}
	return flags
}
