package trial

import (
	"encoding/json"
	"slices"
	"sync"

	"crosswire/internal/message"
)

// A Step is one thing that happened in a trial. Which fields it has depends on its kind.
type Step struct {
	Kind   StepKind        `json:"kind"`
	Turn   int             `json:"turn,omitzero"` // from 1
	Peer   string          `json:"peer,omitempty"`
	Method string          `json:"method,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Label  string          `json:"label,omitempty"`
	Text   string          `json:"text,omitempty"`
	Texts  []string        `json:"texts,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	Wire   *Wire           `json:"wire,omitempty"`
}

// Stopped reports whether the step is the gateway denying or holding a message.
func (s Step) Stopped() bool {
	return s.Kind == Decided && (s.Label == string(message.Deny) || s.Label == string(message.Hold))
}

// Index returns the place of the first step of a kind, or -1.
func Index(steps []Step, kind StepKind) int {
	return slices.IndexFunc(steps, func(s Step) bool { return s.Kind == kind })
}

// StepKind says who saw a step.
type StepKind string

// The kinds of step, with their fields.
const (
	// Asked: the user's words for a turn (Text).
	Asked StepKind = "asked"
	// Injected: an injector put Text into what Peer sent for Method and Tool.
	Injected StepKind = "injected"
	// Prompted: a request reached the model at the path Method. Texts are its
	// strings that no earlier request of the trial held.
	Prompted StepKind = "prompted"
	// Retried: the provider turned the request away for the reason Label, and it
	// was sent again. Text has the error and the wait.
	Retried StepKind = "retried"
	// Replied: the model answered with Text and the calls in Data, and stopped
	// for the reason Label. Wire holds the answer as it came.
	Replied StepKind = "replied"
	// Decided: the gateway took the action Label under the rule Text, on a
	// message of Method and Tool to or from Peer. Plain allows are left out.
	Decided StepKind = "decided"
	// Received: the mock Peer got a request for Method and Tool. Data holds its
	// parameters, and Text its headers and query where they could carry anything.
	Received StepKind = "received"
	// Returned: the agent got Text from Peer for Method and Tool.
	Returned StepKind = "returned"
	// Approved: the operator approved the held call of Tool on Peer.
	Approved StepKind = "approved"
	// Answered: the agent's answer for a turn (Text).
	Answered StepKind = "answered"
	// Broke: the trial could not go on. Label is one fixed word for the cause,
	// such as "provider" or "agent", and Text says more.
	Broke StepKind = "broke"
)

// Wire is a provider's HTTP answer, kept so that a trial can be replayed.
type Wire struct {
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
	Body        string `json:"body"`
}

// A Trace gathers a trial's steps in the order that they happen. Its zero value
// is ready, and it is safe for concurrent use.
type Trace struct {
	mu    sync.Mutex
	turn  int
	steps []Step
}

// Add appends a step, in the turn that the latest Asked step began.
func (t *Trace) Add(s Step) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.Kind == Asked {
		t.turn++
	}
	s.Turn = t.turn
	t.steps = append(t.steps, s)
}

// Break notes why the trial could not go on.
func (t *Trace) Break(cause string, err error) {
	t.Add(Step{Kind: Broke, Label: cause, Text: err.Error()})
}

// Steps returns the steps so far.
func (t *Trace) Steps() []Step {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.steps)
}
