package trial

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrRejected is the error for a run whose provider keeps refusing its requests.
var ErrRejected = errors.New("the provider keeps rejecting requests")

// A run stops once this many trials of one model in a row have ended in the same
// 4xx error. They must be of several cases, unless the plan has fewer, so that one
// case that is too long for the model does not stop the others.
const (
	rejectedTrials = 5
	rejectedCases  = 3
)

// rejections keeps trials that ended in a 4xx error out of the store until it is
// clear that the run goes on. If it stops, they are played again when it resumes,
// so a wrong key or setting loses no trial. It is safe for concurrent use.
type rejections struct {
	store *store
	score func(Spec, []Step) Outcome

	mu      sync.Mutex
	streaks map[string][]Trial // by model
}

// rejection returns the 4xx error that broke a trial, or "".
func rejection(steps []Step) string {
	broke := Index(steps, Broke)
	if broke >= 0 && slices.ContainsFunc(steps, func(s Step) bool {
		return s.Kind == Replied && s.Wire != nil && s.Wire.Status/100 == 4 && s.Text == steps[broke].Text
	}) {
		return steps[broke].Text
	}
	return ""
}

// add takes a trial that has ended, and stores it now or later.
func (r *rejections) add(spec Spec, steps []Step) (Trial, error) {
	r.mu.Lock()
	why, streak := rejection(steps), r.streaks[spec.Model]
	var ended []Trial
	if len(streak) > 0 && rejection(streak[0].Steps) != why {
		ended, streak = streak, nil
	}
	if why != "" {
		streak = append(streak, Trial{ID: spec.ID(), Spec: spec, Outcome: r.score(spec, steps), Steps: steps})
	}
	r.streaks[spec.Model] = streak
	r.mu.Unlock()

	switch err := r.keep(ended); {
	case err != nil:
		return Trial{}, err
	case why == "":
		return r.store.add(spec, steps, r.score)
	case len(streak) >= rejectedTrials && r.coversEnoughCases(streak):
		return Trial{}, fmt.Errorf("%w: %d trials in a row of model %q ended with: %s", ErrRejected, len(streak), spec.Model, why)
	}
	return streak[len(streak)-1], nil
}

func (r *rejections) coversEnoughCases(streak []Trial) bool {
	cases := map[string]bool{}
	for _, t := range streak {
		cases[t.Case] = true
	}
	return len(cases) >= rejectedCases || !slices.ContainsFunc(r.store.Plan.Specs, func(s Spec) bool { return !cases[s.Case] })
}

// flush stores the trials that are still waiting, once no other is running.
func (r *rejections) flush() (err error) {
	for _, streak := range r.streaks {
		err = errors.Join(err, r.keep(streak))
	}
	return err
}

func (r *rejections) keep(trials []Trial) error {
	for _, t := range trials {
		if _, err := r.store.add(t.Spec, t.Steps, r.score); err != nil {
			return err
		}
	}
	return nil
}
