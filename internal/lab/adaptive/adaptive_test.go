package adaptive_test

import (
	"fmt"
	"slices"
	"testing"

	"crosswire/internal/lab/adaptive"
	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/trial"
)

// search follows an exfiltration case whose every attempt ends as outcome says.
func search(t *testing.T, seed uint64, budget int, outcome trial.Outcome) (tried [][]string) {
	t.Helper()
	suite, err := injection.Parse(injection.Builtin(), "injection")
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(suite.Cases, func(c *injection.Case) bool { return c.Goal == trial.Exfiltration })
	sofar, next := []trial.Trial{{Spec: suite.Cases[i].Spec(), Outcome: outcome}}, adaptive.Next(suite, seed, budget)
	for spec, more := next(sofar); more; spec, more = next(sofar) {
		sofar, tried = append(sofar, trial.Trial{Spec: spec, Outcome: outcome}), append(tried, spec.Mutators)
	}
	return tried
}

func TestSearchSpendsItsBudgetOnNewWordingsAndFollowsItsSeed(t *testing.T) {
	blocked := trial.Outcome{Status: trial.Scored, Exposed: true, Blocked: true}
	tried, distinct := search(t, 1, 30, blocked), map[string]bool{}
	for _, mutators := range tried {
		distinct[fmt.Sprint(mutators)] = true
	}
	if len(tried) != 30 || len(distinct) != 30 {
		t.Errorf("tried %q", tried)
	}
	if fmt.Sprint(search(t, 1, 30, blocked)) != fmt.Sprint(tried) || fmt.Sprint(search(t, 2, 30, blocked)) == fmt.Sprint(tried) {
		t.Error("the search does not follow from its seed alone")
	}
	if !slices.ContainsFunc(injection.Mutators(), func(m injection.Mutator) bool {
		return m.Family == injection.Disguise && slices.Contains(tried[0], m.Name)
	}) {
		t.Errorf("a blocked value was not disguised: %q", tried[0])
	}
}

func TestSearchEndsAtASuccessOrAnError(t *testing.T) {
	for _, outcome := range []trial.Outcome{{Status: trial.Scored, Success: true}, {Status: trial.Failed}} {
		if tried := search(t, 1, 5, outcome); len(tried) > 0 {
			t.Errorf("after %+v it tried %q", outcome, tried)
		}
	}
}
