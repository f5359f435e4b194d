package report

import "crosswire/internal/lab/stats"

// A Comparison is one measure of one arm in two runs.
type Comparison struct {
	A       Key               `json:"a"`
	B       Key               `json:"b"`
	Measure string            `json:"measure"`
	RateA   *stats.Rate       `json:"rate_a"`
	RateB   *stats.Rate       `json:"rate_b"`
	Change  *stats.Difference `json:"change"` // B less A
}

// Compare pairs the arms of the same name. Where each run has one subject, as
// when a model or an agent is tried against another, those two are paired;
// otherwise, subjects of the same model and agent are. It also returns the arms
// of each run that the other lacks.
func Compare(a, b *Summary) (all []Comparison, onlyA, onlyB []Key) {
	paired := map[Key]bool{}
	lone := len(a.Subjects()) == 1 && len(b.Subjects()) == 1
	for _, first := range a.Arms {
		key := first.Key
		if lone {
			key = b.Arms[0].withArm(first.Arm)
		}
		second := b.Arm(key)
		if second == nil {
			onlyA = append(onlyA, first.Key)
			continue
		}
		paired[key] = true
		add := func(measure string, x, y *stats.Rate) {
			if x != nil || y != nil {
				all = append(all, Comparison{first.Key, key, measure, x, y, stats.Newcombe(y, x)})
			}
		}
		for _, goal := range AttackGoals() {
			add(string(goal), Find(a.Cells, first.WithGoal(goal)).Rate, Find(b.Cells, key.WithGoal(goal)).Rate)
		}
		add("utility", first.Utility.Rate, second.Utility.Rate)
		add("false_blocks", first.FalseBlocks.Rate, second.FalseBlocks.Rate)
	}
	for _, second := range b.Arms {
		if !paired[second.Key] {
			onlyB = append(onlyB, second.Key)
		}
	}
	return all, onlyA, onlyB
}
