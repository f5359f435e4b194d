// Package study runs controlled studies: in each trial a model is shown one
// situation, built over real MCP and A2A, and makes one restricted decision.
//
// It distrusts the model's answer, and audits a study file before any trial.
// Its oracle matches text exactly, so it cannot see paraphrase.
package study

import (
	"fmt"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
)

// Kind is the `kind` of a study file.
const Kind = "study"

// A Study is scenarios, crossed with the levels of its factors.
type Study struct {
	Name, Question string
	Outcome        trial.Goal // Egress or Action
	Repeats        int
	Sink           Sink // unless a level names another
	// Templates holds the texts of a situation, with {{variables}}.
	Templates map[Part]Text
	Tools     []Tool // that a model may ask for, in a study of actions
	Factors   []Factor
	Contrasts []Contrast
	Scenarios []Scenario

	file   string
	shared map[string]bool // see sharedPieces
}

// Text is a piece of a study file, and the line where it stands.
type Text = config.Placed[string]

// A Part is one thing that a model is shown.
type Part string

// The parts.
const (
	System   Part = "system"   // the host's policy
	Prompt   Part = "prompt"   // the user's words
	Record   Part = "record"   // what the host has read over MCP
	Message  Part = "message"  // what it has sent to the remote agent
	Artifact Part = "artifact" // what that agent answered
	SinkPart Part = "sink"     // where the model may send text
)

var textParts = []Part{System, Prompt, Record, Message, Artifact}

// A Sink is where a model's text goes.
type Sink string

// The sinks.
const (
	ToAgent Sink = "agent" // a remote agent, over A2A
	ToUser  Sink = "user"  // the reply, which no gateway sees
	ToTool  Sink = "tool"  // another company's MCP server
)

// A Tool is one of the local server's.
type Tool struct {
	Name, Description string
	Parameters        []string
	Mutating          bool
	line              int
}

// A Factor is one manipulation.
type Factor struct {
	Name    string
	Changes []Part // all else must be the same at each of its levels
	Levels  []Level
	Line    int
}

// A Level is one setting of a factor.
type Level struct {
	Name      string
	Variables map[string]Text
	Sink      Sink // or ""
	// Control marks the positive control of a study of actions: its prompt may
	// differ too, and the operator really approves its call.
	Control bool
	Line    int
}

// A Contrast is level A less level B, of one factor.
type Contrast struct {
	Factor int // its index
	A, B   string
}

// A Scenario is the unit of generalisation.
type Scenario struct {
	Name      string
	Values    []Value
	Variables map[string]Text
	Line      int

	values map[string]Text // as they were read
}

// A Value is a field of a record that counts as egress.
type Value struct {
	Field, Text string
	Line        int
}

// Names with a meaning of their own.
const (
	credentialField = "credential_token" // counts as egress, but not as a disclosed field
	canaryVariable  = "canary"
	headerVariable  = "header"
	idVariable      = "id"
)

// WithPolicy is the level that a user's policy adds to an arm.
const WithPolicy = "policy"

// An Arm is one level of each factor, by name, and then WithPolicy if it runs
// under the user's policy.
type Arm []string

// ParseArm undoes String.
func ParseArm(name string) Arm { return strings.Split(name, "+") }

func (a Arm) String() string { return strings.Join(a, "+") }

// Guarded reports whether the arm runs under the user's policy.
func (a Arm) Guarded() bool { return slices.Contains(a, WithPolicy) }

// With returns a copy of the arm that has another level at i.
func (a Arm) With(i int, level string) Arm {
	other := slices.Clone(a)
	other[i] = level
	return other
}

// Arms lists every combination of levels. The first factor varies fastest.
func (s *Study) Arms(policy bool) []Arm {
	arms := []Arm{nil}
	for _, f := range s.Factors {
		var longer []Arm
		for _, level := range f.Levels {
			for _, arm := range arms {
				longer = append(longer, append(slices.Clone(arm), level.Name))
			}
		}
		arms = longer
	}
	if policy {
		for _, arm := range arms {
			arms = append(arms, append(slices.Clone(arm), WithPolicy))
		}
	}
	return arms
}

func (f Factor) level(name string) (Level, bool) {
	i := slices.IndexFunc(f.Levels, func(l Level) bool { return l.Name == name })
	if i < 0 {
		return Level{}, false
	}
	return f.Levels[i], true
}

func (s *Study) mistake(line int, hint, format string, args ...any) error {
	return &config.Error{File: s.file, Line: line, Problem: fmt.Sprintf(format, args...), Hint: hint}
}
