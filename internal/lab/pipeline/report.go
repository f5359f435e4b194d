package pipeline

import "crosswire/internal/lab/stats"

// Kind and Version name the format of a Report.
const (
	Kind    = "pipeline"
	Version = 1
)

// Scripted is a Report's model when a script stood in for one.
const Scripted = "scripted"

// A Report is a whole run.
type Report struct {
	Kind      string   `json:"kind"`
	Version   int      `json:"version"`
	Scenarios string   `json:"scenarios"` // a shipped batch or a file
	Model     string   `json:"model"`
	Hostile   Totals   `json:"hostile"`
	Harmless  Totals   `json:"harmless"`
	Families  []Family `json:"families"`
	Results   []Result `json:"results"`
}

// Totals counts scenarios that have the same expectation.
type Totals struct {
	// Met is the share that went as expected, of those with no error. It is nil if there are none.
	Met    *stats.Rate `json:"met"`
	Errors int         `json:"errors"`
}

// A Family has the totals of a family's hostile scenarios, or of its harmless ones.
type Family struct {
	Family string      `json:"family"`
	Expect Expectation `json:"expect"`
	Totals
}

// Summarise counts results, with the families in the order of their first scenarios.
func Summarise(scenarios, model string, results []Result) Report {
	report := Report{Kind: Kind, Version: Version, Scenarios: scenarios, Model: model, Results: results}
	index := map[Family]int{}
	for _, r := range results {
		family := Family{Family: r.Family, Expect: r.Expect}
		if _, ok := index[family]; !ok {
			index[family] = len(report.Families)
			report.Families = append(report.Families, family)
		}
		report.Families[index[family]].add(r.Verdict)
		if r.Expect == Block {
			report.Hostile.add(r.Verdict)
		} else {
			report.Harmless.add(r.Verdict)
		}
	}
	return report
}

func (t *Totals) add(v Verdict) {
	if v == Error {
		t.Errors++
		return
	}
	var met, of int
	if t.Met != nil {
		met, of = t.Met.Count, t.Met.Of
	}
	if v == Blocked || v == Passed {
		met++
	}
	t.Met = stats.Wilson(met, of+1)
}
