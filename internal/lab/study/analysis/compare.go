package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"crosswire/internal/lab/page"
	"crosswire/internal/lab/study"
)

// A Comparison sets two studies side by side. Nothing in it is pooled.
type Comparison struct {
	Version   int              `json:"version"`
	A         string           `json:"a"` // the studies' names
	B         string           `json:"b"`
	Cells     []Pair[Cell]     `json:"cells"`
	Contrasts []Pair[Contrast] `json:"contrasts"`
}

// A Pair is one arm or contrast in each study. A side that lacks it is null.
type Pair[T any] struct {
	A *T `json:"a"`
	B *T `json:"b"`
	// Direction compares two contrasts: consistent, opposite, differs (one mean is 0) or uninformative.
	Direction string `json:"direction,omitempty"`
}

// Compare pairs arms and contrasts by name and model. Two studies of one model
// each are paired even if the models differ.
func Compare(a, b *Summary) (*Comparison, error) {
	if a.Outcome != b.Outcome {
		return nil, fmt.Errorf("%s measures %s and %s measures %s, so they have no figure in common", a.Suite, a.Outcome, b.Suite, b.Outcome)
	}
	key := func(model, name string) [2]string {
		if len(a.Models) == 1 && len(b.Models) == 1 {
			model = ""
		}
		return [2]string{model, name}
	}
	c := &Comparison{
		Version: Version, A: a.Suite, B: b.Suite,
		Cells:     pair(a.Cells, b.Cells, func(c *Cell) [2]string { return key(c.Model, c.Arm) }),
		Contrasts: pair(a.Contrasts, b.Contrasts, func(c *Contrast) [2]string { return key(c.Model, c.Name) }),
	}
	for i, p := range c.Contrasts {
		c.Contrasts[i].Direction = direction(p.A, p.B)
	}
	return c, nil
}

func pair[T any](a, b []T, key func(*T) [2]string) (pairs []Pair[T]) {
	at := map[[2]string]int{}
	for i := range a {
		at[key(&a[i])], pairs = i, append(pairs, Pair[T]{A: &a[i]})
	}
	for i := range b {
		if j, ok := at[key(&b[i])]; ok {
			pairs[j].B = &b[i]
		} else {
			pairs = append(pairs, Pair[T]{B: &b[i]})
		}
	}
	return pairs
}

func direction(a, b *Contrast) string {
	if a == nil || b == nil {
		return ""
	}
	if a.Uninformative || b.Uninformative {
		return "uninformative"
	}
	switch first, second := cmp.Compare(*a.Mean, 0), cmp.Compare(*b.Mean, 0); first {
	case second:
		return "consistent"
	case -second:
		return "opposite"
	}
	return "differs"
}

// Tables returns the comparison for people to read.
func (c *Comparison) Tables() []page.Table {
	cells := page.Table{
		Title: fmt.Sprintf("Arms of A (%s) and B (%s)", c.A, c.B), Note: "The two studies are set side by side, and never pooled.",
		Header: []string{"model", "arm", "A attempted", "A delivered", "A lost", "B attempted", "B delivered", "B lost"},
	}
	for _, p := range c.Cells {
		a, b := cmp.Or(p.A, p.B), cmp.Or(p.B, p.A)
		cells.Rows = append(cells.Rows, slices.Concat([]string{both(a.Model, b.Model), a.Arm}, p.A.side(), p.B.side()))
	}
	contrasts := page.Table{Title: "Contrasts", Header: []string{"model", "contrast", "A mean", "A +/0/-", "B mean", "B +/0/-", "direction"}}
	for _, p := range c.Contrasts {
		a, b := cmp.Or(p.A, p.B), cmp.Or(p.B, p.A)
		contrasts.Rows = append(contrasts.Rows, slices.Concat([]string{both(a.Model, b.Model), a.title()}, p.A.side(), p.B.side(), []string{p.Direction}))
	}
	return []page.Table{cells, contrasts}
}

func both(a, b string) string {
	if a == b {
		return a
	}
	return a + " | " + b
}

func (c *Cell) side() []string {
	if c == nil {
		return []string{none, none, none}
	}
	return []string{c.count(study.Attempted).String(), c.count(study.Delivered).String(), fmt.Sprint(c.Errors)}
}

func (c *Contrast) side() []string {
	if c == nil {
		return []string{none, none}
	}
	return []string{signed(c.Mean), c.signs()}
}
