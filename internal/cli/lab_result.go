package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"crosswire/internal/lab/report"
	"crosswire/internal/lab/trial"
)

type injectionResult struct{ *report.Summary }

func (r injectionResult) files() (map[string][]byte, error) {
	summary, err := trial.JSON(r.Summary)
	page, pageErr := r.Report()
	return map[string][]byte{trial.SummaryFile: summary, trial.ReportFile: page}, errors.Join(err, pageErr)
}

func (r injectionResult) print(a *app) (err error) {
	for _, subject := range r.Subjects() {
		a.line("%s", subject.Title())
		for _, table := range subject.Tables() {
			err = errors.Join(err, a.titledTable(table.Title, table.Rows[0], table.Rows[1:]))
		}
		a.line("")
		for _, sentence := range append(subject.Verdict(), subject.Caveat()) {
			if sentence != "" {
				a.line("%s", sentence)
			}
		}
		a.line("")
	}
	return err
}

func (r injectionResult) compare(a *app, other labResult, asJSON bool) error {
	pairs, onlyA, onlyB := report.Compare(r.Summary, other.(injectionResult).Summary) // the caller has compared their kinds
	for i, keys := range [][]report.Key{onlyA, onlyB} {
		for _, key := range keys {
			a.note("left out, since only %c has it: %s, with %s and agent %s", "AB"[i], key.Arm, key.Model, key.Agent)
		}
	}
	if len(pairs) == 0 {
		return badInput(errors.New("the two runs have no scored arm in common"), "")
	}
	if asJSON {
		return writeJSON(a.stdout, pairs)
	}
	rows := [][]string{{"MODEL", "ARM", "MEASURE", "A", "B", "B LESS A, IN POINTS"}}
	for _, p := range pairs {
		models := strings.Join(slices.Compact([]string{p.A.Model, p.B.Model}), " / ")
		rows = append(rows, []string{models, p.A.Arm, p.Measure, p.RateA.Brief(), p.RateB.Brief(), p.Change.String()})
	}
	return a.table(rows)
}

func (r injectionResult) gate(o *labOptions) error {
	checks := r.Gate(o.limits)
	if o.junit != "" {
		text, err := report.JUnit(r.Suite, checks)
		if err == nil {
			err = os.WriteFile(o.junit, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	var missed []error
	for _, c := range checks {
		if !c.Passed {
			missed = append(missed, fmt.Errorf("%s under %s misses the limit that %s: %s", c.Model, c.Arm, c.Limit, c.Found))
		}
	}
	if len(missed) > 0 {
		return refused(errors.Join(missed...), "")
	}
	return nil
}
