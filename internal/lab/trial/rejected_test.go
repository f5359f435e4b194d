package trial

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// answering is an experiment whose provider ends the trials in turn as the letters
// say: '.' answers, 'f' filters, '5' is a server error, and any other is its own 400.
func answering(letters string) Experiment {
	return Experiment{
		Play: func(_ context.Context, spec Spec, _ []Step) ([]Step, error) {
			letter := letters[spec.Repeat : spec.Repeat+1]
			replied := Step{Kind: Replied, Text: "error " + letter, Wire: &Wire{Status: 400}}
			switch letter {
			case ".":
				return nil, nil
			case "f":
				return []Step{replied}, nil
			case "5":
				replied.Wire.Status = 500
			}
			return []Step{replied, {Kind: Broke, Text: replied.Text}}, nil
		},
		Score: func(Spec, []Step) Outcome { return Outcome{} },
	}
}

func planOf(cases string) (plan Plan) {
	for i, name := range strings.Split(cases, "") {
		plan.Specs = append(plan.Specs, Spec{Case: name, Repeat: i})
	}
	return plan
}

func TestIdenticalRejectionsStopARunAndLoseNoTrial(t *testing.T) {
	for _, c := range []struct {
		cases, answers string
		kept           int
	}{
		{"12345678", "aaaaaaaa", 0},
		{"11111111", "aaaaaaaa", 0},
		{"12345678", ".baaaaa.", 2},
		{"12345678", "aaaa.aaa", 8},
		{"12345678", "abababab", 8},
		{"11111123", "aaaaaa..", 8},
		{"12345678", "ffffffff", 8},
		{"12345678", "55555555", 8},
	} {
		dir, plan := t.TempDir(), planOf(c.cases)
		run, err := Runner{}.Execute(t.Context(), dir, plan, nil, answering(c.answers))
		if stopped := errors.Is(err, ErrRejected) && strings.Contains(fmt.Sprint(err), "error a"); stopped != (c.kept < 8) || len(run.Trials) != c.kept {
			t.Errorf("%+v: %d trials are kept, %v", c, len(run.Trials), err)
		}
		mended := answering("........")
		if run, err = (Runner{}).Execute(t.Context(), dir, plan, nil, mended); err != nil || run.Rescore(mended) != nil {
			t.Errorf("%+v: the resumed run has %d trials, %v", c, len(run.Trials), err)
		}
	}
}
