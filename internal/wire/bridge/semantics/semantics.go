// Package semantics describes what each protocol can say about a task (its states,
// faults and features) in terms that all protocols share. Find returns the Model
// of one protocol. The running bridges and the contract checker read the same models.
//
// A lifecycle is a graph, not an order, because a task may pause and go on.
package semantics

import (
	"fmt"
	"slices"
	"strings"
)

// A Model is one version of one protocol.
type Model struct {
	Protocol, Version string

	States   []State
	Initial  []string // the states in which a task may first be seen
	Faults   []Fault
	Features []Feature
	// Limits are what a credential can restrict. A scope is a set of them, and
	// more limits are less authority, so scopes form a lattice.
	Limits []Limit
}

// A State is a node of a lifecycle.
type State struct {
	Name    string
	Meaning Meaning
	Next    []string
}

// A Fault is a typed error of a protocol.
type Fault struct {
	Name  string
	Code  int // its JSON-RPC code, or its HTTP status where it has none
	Cause Cause
}

// Name returns "PROTOCOL@VERSION".
func (m *Model) Name() string { return m.Protocol + "@" + m.Version }

// Find returns the model of "PROTOCOL@VERSION", or the newest of "PROTOCOL".
func Find(name string) (*Model, error) {
	for _, m := range Models() {
		if strings.EqualFold(name, m.Name()) || strings.EqualFold(name, m.Protocol) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("there is no model of %q; the models are %s", name, strings.Join(Names(), ", "))
}

// Names returns the name of each model.
func Names() (names []string) {
	for _, m := range Models() {
		names = append(names, m.Name())
	}
	return names
}

// State returns the state of that name.
func (m *Model) State(name string) (State, bool) {
	return first(m.States, func(s State) bool { return s.Name == name })
}

// Fault returns the fault of that name.
func (m *Model) Fault(name string) (Fault, bool) {
	return first(m.Faults, func(f Fault) bool { return f.Name == name })
}

// FaultOf returns the fault with that code, or the internal fault for a code
// that the protocol does not define.
func (m *Model) FaultOf(code int) Fault {
	if f, ok := first(m.Faults, func(f Fault) bool { return f.Code == code }); ok {
		return f
	}
	return m.Raise(Internal)
}

// Show returns the state that says meaning, or the nearest that says nothing
// false. It reports false if the protocol has neither.
func (m *Model) Show(meaning Meaning) (State, bool) {
	for _, near := range meaning.nearest() {
		if s, ok := first(m.States, func(s State) bool { return s.Meaning == near }); ok {
			return s, true
		}
	}
	return State{}, false
}

// Raise returns the fault for cause, or the nearest broader one.
func (m *Model) Raise(cause Cause) Fault {
	f, ok := first(m.Faults, func(f Fault) bool { return f.Cause == cause })
	if !ok && cause != Internal {
		return m.Raise(cause.broader())
	}
	return f
}

// Has reports whether the protocol has the feature.
func (m *Model) Has(f Feature) bool { return slices.Contains(m.Features, f) }

// Path returns a shortest run from one of the states in from to the state to,
// or nil if there is none.
func (m *Model) Path(from []string, to string) []string {
	var queue [][]string
	for _, name := range from {
		queue = append(queue, []string{name})
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		run := queue[0]
		last := run[len(run)-1]
		if last == to {
			return run
		}
		if s, _ := m.State(last); !seen[last] {
			seen[last] = true
			for _, next := range s.Next {
				queue = append(queue, append(slices.Clone(run), next))
			}
		}
	}
	return nil
}

// RunTo returns a shortest run of a task that ends in the state.
func (m *Model) RunTo(state string) []string { return m.Path(m.Initial, state) }

func first[T any](items []T, match func(T) bool) (item T, ok bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	return item, false
}
