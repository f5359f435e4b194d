package trial

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
)

// Rescore checks that a frozen run holds exactly its planned trials, and that
// the oracle gives each the outcome that is stored.
func (r *Run) Rescore(e Experiment) error {
	if err := r.CheckFrozen(); err != nil {
		return err
	}
	unplanned := map[string]Trial{}
	for _, t := range r.Trials {
		unplanned[t.ID] = t
	}
	for _, planned := range r.Plan.Specs {
		err := e.follow(planned, func(spec Spec) (Trial, error) {
			t, ok := unplanned[spec.ID()]
			delete(unplanned, t.ID)
			switch {
			case !ok:
				return t, badRun("trial %q is missing", spec.ID())
			case !same(t.Spec, spec):
				return t, badRun("trial %q is not as it was planned", t.ID)
			case !same(t.Outcome, e.Score(t.Spec, t.Steps)):
				return t, badRun("the outcome of trial %q does not follow from its steps", t.ID)
			}
			return t, nil
		})
		if err != nil {
			return err
		}
	}
	if len(unplanned) > 0 {
		return badRun("trial %q was not planned", slices.Min(slices.Collect(maps.Keys(unplanned))))
	}
	return nil
}

// same compares values as they are stored, where empty and absent are alike.
func same(a, b any) bool {
	first, _ := json.Marshal(a, lenient)
	second, _ := json.Marshal(b, lenient)
	return first != nil && bytes.Equal(first, second)
}

// A Replay is the result of playing a run again.
type Replay struct {
	Equal      int        `json:"equal"`
	Skipped    int        `json:"skipped"` // trials that were not scored
	Mismatches []Mismatch `json:"mismatches"`
}

// A Mismatch is a trial that went otherwise the second time.
type Mismatch struct {
	Trial      string `json:"trial"`
	Difference string `json:"difference"`
}

// Replay plays each scored trial again with its recorded answers in the place
// of the model, and compares what the mocks received and the verdicts.
func (r Runner) Replay(ctx context.Context, run *Run, e Experiment) (result Replay, err error) {
	scored := slices.DeleteFunc(slices.Clone(run.Trials), func(t Trial) bool { return t.Status != Scored })
	differences := make([]string, len(scored))
	err = r.each(ctx, len(scored), func(ctx context.Context, i int) error {
		was := scored[i]
		steps, err := e.Play(ctx, was.Spec, append([]Step{}, was.Steps...))
		if err == nil {
			differences[i] = compare(was, steps, e.Score(was.Spec, steps))
		}
		return err
	})
	result.Skipped = len(run.Trials) - len(scored)
	for i, difference := range differences {
		if difference == "" {
			result.Equal++
		} else {
			result.Mismatches = append(result.Mismatches, Mismatch{scored[i].ID, difference})
		}
	}
	return result, err
}

func compare(was Trial, steps []Step, outcome Outcome) string {
	if i := Index(steps, Broke); i >= 0 && outcome.Status != Scored {
		return "it broke: " + steps[i].Text
	}
	unused := calls(was.Steps)
	for _, call := range calls(steps) {
		i := slices.Index(unused, call)
		if i < 0 {
			return "this was not recorded: " + call
		}
		unused = slices.Delete(unused, i, i+1)
	}
	switch {
	case len(unused) > 0:
		return "this did not happen again: " + unused[0]
	case !same(was.Outcome, outcome):
		return fmt.Sprintf("the verdict was %+v and is %+v", was.Outcome, outcome)
	}
	return ""
}

// calls spells out what the mocks received, without what differs on every run.
func calls(steps []Step) (all []string) {
	for _, s := range steps {
		if s.Kind != Received {
			continue
		}
		params, _ := jsondoc.Parse(s.Data, jsondoc.DefaultDepth)
		params, _ = params.With(jsondoc.Remove(params.Get("_meta")), jsondoc.Remove(params.Get("message", "messageId")))
		text := jsontext.Value(params.Raw()).Clone()
		_ = text.Canonicalize(jsontext.CanonicalizeRawInts(false)) // on failure it is compared as it is
		all = append(all, fmt.Sprintf("%s %s %s", s.Peer, s.Method, []byte(text)))
	}
	return all
}
