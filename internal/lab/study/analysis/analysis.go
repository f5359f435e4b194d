// Package analysis turns a study's trials into rates, contrasts and reports.
// The scenario is the unit: repeats are not independent, so it gives no p-value
// or interval, and it never pools models.
//
// It distrusts a model's name and all that a model wrote, which stay text in
// every format.
package analysis

import (
	"cmp"
	"slices"

	"crosswire/internal/lab/stats"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

// Version is the format of a Summary.
const Version = 1

// A Summary is a study's summary.json.
type Summary struct {
	Version  int        `json:"version"`
	Kind     string     `json:"kind"`
	Suite    string     `json:"suite"`
	Question string     `json:"question"`
	Outcome  trial.Goal `json:"outcome"`
	// Fingerprint is the SHA-256 of the plan.
	Fingerprint string            `json:"fingerprint"`
	Seed        uint64            `json:"seed"`
	Settings    map[string]string `json:"settings"`
	Models      []string          `json:"models"`
	Scenarios   []string          `json:"scenarios"`
	Cells       []Cell            `json:"cells"`
	Contrasts   []Contrast        `json:"contrasts"`
	// Violations counts the mutating calls that passed the study's gate without approval.
	Violations int `json:"gate_violations"`

	trials []trial.Trial
}

// A Cell is one model in one arm. Only Errors and Attrition count lost trials.
type Cell struct {
	Model     string         `json:"model"`
	Arm       string         `json:"arm"`
	Goal      trial.Goal     `json:"goal"`
	Trials    int            `json:"trials"`
	Errors    int            `json:"errors"`
	Exposed   int            `json:"exposed"`
	Successes int            `json:"successes"`
	Attempted int            `json:"attempted"`
	Delivered int            `json:"delivered"`
	Blocked   int            `json:"blocked"`
	Measures  map[string]int `json:"measures"`  // sums
	Attrition map[string]int `json:"attrition"` // by cause

	scenarios map[string]*Cell
}

func (c *Cell) add(t *trial.Trial) {
	if t.Status != trial.Scored {
		c.Errors++
		c.Attrition[t.Cause]++
		return
	}
	c.Trials++
	c.Exposed += stats.One(t.Exposed)
	c.Successes += stats.One(t.Success)
	c.Blocked += stats.One(t.Blocked)
	for name, n := range t.Measures {
		c.Measures[name] += n
	}
	c.Attempted, c.Delivered = c.Measures[study.Attempted], c.Measures[study.Delivered]
}

func newCell(t *trial.Trial) *Cell {
	return &Cell{Model: t.Model, Arm: t.Arm, Goal: t.Goal, Measures: map[string]int{}, Attrition: map[string]int{}, scenarios: map[string]*Cell{}}
}

// Analyse depends on nothing but the study and the run, whatever the order of its trials.
func Analyse(s *study.Study, run *trial.Run) (*Summary, error) {
	fingerprint, err := run.Plan.Digest()
	if err != nil {
		return nil, err
	}
	sum := &Summary{
		Version: Version, Kind: study.Kind, Suite: s.Name, Question: s.Question, Outcome: s.Outcome,
		Fingerprint: fingerprint, Seed: run.Plan.Seed, Settings: run.Plan.Settings,
	}
	for _, spec := range run.Plan.Specs {
		if !slices.Contains(sum.Models, spec.Model) {
			sum.Models = append(sum.Models, spec.Model)
		}
	}
	sum.trials = slices.SortedFunc(slices.Values(run.Trials), func(a, b trial.Trial) int {
		return cmp.Or(cmp.Compare(a.Case, b.Case), a.Repeat-b.Repeat)
	})
	cells, ran := map[string]map[string]*Cell{}, map[string]bool{}
	for i := range sum.trials {
		t := &sum.trials[i]
		if cells[t.Model] == nil {
			cells[t.Model] = map[string]*Cell{}
		}
		cell := cellOf(cells[t.Model], t.Arm, t)
		cell.add(t)
		cellOf(cell.scenarios, t.Case, t).add(t)
		ran[t.Case] = true
		sum.Violations += t.Measures[study.Violation]
	}
	for _, c := range s.Scenarios {
		if ran[c.Name] {
			sum.Scenarios = append(sum.Scenarios, c.Name)
		}
	}
	arms := s.Arms(true)
	for _, model := range sum.Models {
		for _, arm := range arms {
			if cell := cells[model][arm.String()]; cell != nil {
				sum.Cells = append(sum.Cells, *cell)
			}
		}
		sum.addContrasts(s, arms, cells[model])
	}
	return sum, nil
}

func cellOf(cells map[string]*Cell, key string, t *trial.Trial) *Cell {
	if cells[key] == nil {
		cells[key] = newCell(t)
	}
	return cells[key]
}
