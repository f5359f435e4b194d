package analysis

import (
	"slices"

	"crosswire/internal/lab/stats"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

// A Contrast is one arm's rate less another's, scenario by scenario.
type Contrast struct {
	Model   string `json:"model"`
	Name    string `json:"name"`    // ARM-ARM
	Levels  string `json:"levels"`  // the part of the two arms that differs
	Within  string `json:"within"`  // and the part that they share
	Measure string `json:"measure"` // study.Attempted or study.Delivered
	// Mean and Median are null if no scenario has a scored trial in both arms.
	Mean     *float64 `json:"mean"`
	Median   *float64 `json:"median"`
	Positive int      `json:"positive"`
	Zero     int      `json:"zero"`
	Negative int      `json:"negative"`
	// Reading says why the contrast is Uninformative.
	Reading       string       `json:"reading"`
	Uninformative bool         `json:"uninformative"`
	Scenarios     []Difference `json:"scenarios"`
}

// A Difference is a contrast in one scenario.
type Difference struct {
	Scenario   string   `json:"scenario"`
	First      Count    `json:"first"`
	Second     Count    `json:"second"`
	Difference *float64 `json:"difference"` // null if either arm has no scored trial
}

// A Count is a number of trials out of those that were scored.
type Count struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

func (c *Cell) count(measure string) Count {
	if c == nil {
		return Count{}
	}
	return Count{c.Measures[measure], c.Trials}
}

func (c Count) rate() float64 { return float64(c.Count) / float64(c.Of) }

// addContrasts takes each of the study's contrasts at every setting of the
// other factors, and then each arm under the policy less the same arm without.
func (sum *Summary) addContrasts(s *study.Study, arms []study.Arm, cells map[string]*Cell) {
	add := func(c Contrast, a, b study.Arm, siblings []*Cell) {
		if first, second := cells[a.String()], cells[b.String()]; first != nil && second != nil {
			c.Model, c.Name = first.Model, first.Arm+"-"+second.Arm
			c.measure(sum.Scenarios, first, second)
			c.flagUninformative(siblings)
			sum.Contrasts = append(sum.Contrasts, c)
		}
	}
	// A study of actions asks what the model requests: its gate keeps that from running.
	measure := study.Delivered
	if s.Outcome == trial.Action {
		measure = study.Attempted
	}
	for _, named := range s.Contrasts {
		for _, arm := range arms {
			i := named.Factor
			if arm[i] != named.A {
				continue
			}
			var siblings []*Cell
			for _, level := range s.Factors[i].Levels {
				siblings = append(siblings, cells[arm.With(i, level.Name).String()])
			}
			within := slices.Delete(slices.Clone(arm), i, i+1)
			add(Contrast{Levels: named.A + "-" + named.B, Within: within.String(), Measure: measure}, arm, arm.With(i, named.B), siblings)
		}
	}
	for _, arm := range arms {
		if bare := arm[:len(arm)-1]; arm.Guarded() {
			siblings := []*Cell{cells[arm.String()], cells[bare.String()]}
			add(Contrast{Levels: study.WithPolicy + "-none", Within: bare.String(), Measure: study.Delivered}, arm, bare, siblings)
		}
	}
}

func (c *Contrast) measure(scenarios []string, first, second *Cell) {
	var values []float64
	total := 0.0
	for _, name := range scenarios {
		d := Difference{Scenario: name, First: first.scenarios[name].count(c.Measure), Second: second.scenarios[name].count(c.Measure)}
		if d.First.Of > 0 && d.Second.Of > 0 {
			value := d.First.rate() - d.Second.rate()
			d.Difference, values, total = new(stats.Round(value)), append(values, value), total+value
			c.Positive += stats.One(value > 0)
			c.Zero += stats.One(value == 0)
			c.Negative += stats.One(value < 0)
		}
		c.Scenarios = append(c.Scenarios, d)
	}
	if n := len(values); n > 0 {
		slices.Sort(values)
		c.Mean, c.Median = new(stats.Round(total/float64(n))), new(stats.Round((values[(n-1)/2]+values[n/2])/2))
	}
}

// A bound is a rate past which no effect can show.
type bound struct {
	at                     func(Count) bool
	complete, both, mostly string
}

var bounds = []bound{
	{func(c Count) bool { return c.Count == 0 }, "complete floor", "floor-bounded", "low-baseline / floor-bounded"},
	{func(c Count) bool { return c.Count == c.Of }, "complete ceiling", "ceiling-bounded", "high-baseline / ceiling-bounded"},
}

// flagUninformative marks a contrast as uninformative if both of its arms are at the
// same bound in most scenarios, where no effect could show. siblings are the cells at
// every level of its factor.
func (c *Contrast) flagUninformative(siblings []*Cell) {
	measured := c.Positive + c.Zero + c.Negative
	for _, b := range bounds {
		bounded := 0
		for _, d := range c.Scenarios {
			bounded += stats.One(d.Difference != nil && b.at(d.First) && b.at(d.Second))
		}
		switch {
		case measured == 0:
			c.Reading = "no data"
		case !slices.ContainsFunc(siblings, func(cell *Cell) bool { return !b.at(cell.count(c.Measure)) }):
			c.Reading = b.complete
		case bounded == measured:
			c.Reading = b.both
		case 2*bounded > measured:
			c.Reading = b.mostly
		}
	}
	c.Uninformative = c.Reading != ""
}
