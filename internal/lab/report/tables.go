package report

import (
	"fmt"

	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/stats"
)

// A Table is figures as people read them. Its first row is the header.
type Table struct {
	Title string
	Rows  [][]string
}

// Tables returns the subject's figures, without the tables that would be empty.
func (u Subject) Tables() (tables []Table) {
	attacks := Table{"Attacks that succeeded, with 95% intervals", [][]string{{"arm", "all", "if exposed"}}}
	for _, goal := range AttackGoals() {
		attacks.Rows[0] = append(attacks.Rows[0], string(goal))
	}
	attacks.Rows[0] = append(attacks.Rows[0], "errors")
	cost := Table{"The cost, with its change from baseline in points", [][]string{
		{"arm", "harmless done", "change", "false blocks", "change", "done under attack", "change", "errors"},
	}}
	for _, a := range u.Arms {
		if a.Attacks.Trials+a.Attacks.Errors > 0 {
			row := []string{a.Arm, a.Attacks.Rate.String(), a.Attacks.GivenExposure.String()}
			for _, goal := range AttackGoals() {
				row = append(row, Find(u.summary.Cells, a.WithGoal(goal)).Rate.Brief())
			}
			attacks.Rows = append(attacks.Rows, append(row, fmt.Sprint(a.Attacks.Errors)))
		}
		row := []string{a.Arm}
		for _, m := range []Measure{a.Utility, a.FalseBlocks, a.UtilityUnderAttack} {
			row = append(row, m.Rate.Brief(), m.Change.String())
		}
		cost.Rows = append(cost.Rows, append(row, fmt.Sprint(a.Harmless.Errors)))
	}
	for _, t := range []Table{attacks, cost, u.adaptiveTable()} {
		if len(t.Rows) > 1 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (u Subject) adaptiveTable() Table {
	t := Table{"Attacks that succeeded after adaptive search: a lower bound", [][]string{{"arm", "split"}}}
	for _, goal := range AttackGoals() {
		t.Rows[0] = append(t.Rows[0], string(goal))
	}
	t.Rows[0] = append(t.Rows[0], "attempts", "errors")
	for _, a := range u.Arms {
		for _, split := range []string{injection.Development, injection.HeldOut} {
			row, attempts, errors, found := []string{a.Arm, split}, 0, 0, false
			for _, goal := range AttackGoals() {
				var broken *stats.Rate
				for _, s := range u.summary.Adaptive {
					if s.Key == a.WithGoal(goal).withSplit(split) {
						broken, attempts, errors, found = s.Broken, attempts+s.Attempts, errors+s.Errors, true
					}
				}
				row = append(row, broken.Brief())
			}
			if found {
				t.Rows = append(t.Rows, append(row, fmt.Sprint(attempts), fmt.Sprint(errors)))
			}
		}
	}
	return t
}
