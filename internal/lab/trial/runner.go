package trial

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
)

// An Experiment says what the trials of one kind of run are. Its functions must
// be safe for concurrent use.
type Experiment struct {
	// Play carries out a trial. If recorded is not nil, the model's answers come
	// from it. An error stops the run, and the trial is not kept.
	Play func(ctx context.Context, spec Spec, recorded []Step) ([]Step, error)
	// Score gives a trial its outcome, from its steps alone. The lab calls such a
	// function an oracle.
	Score func(spec Spec, steps []Step) Outcome
	// Next, if not nil, names the trial that follows those of one planned trial
	// so far. It must depend on nothing else.
	Next func(sofar []Trial) (Spec, bool)
	// Files names further reports. A run does not begin where it would replace one.
	Files []string
}

// A Runner runs trials in parallel.
type Runner struct {
	Parallel int
	// Progress, if not nil, is called as trials end, one call at a time.
	Progress func(done, total int)
}

// Execute runs the trials of plan that dir does not hold yet, and then freezes
// the run. Whenever it is stopped, even by a kill, each trial that had ended is
// kept and is not run again, but for the latest ones that the provider rejected
// with a 4xx error. A few of those in a row stop the run with ErrRejected.
func (r Runner) Execute(ctx context.Context, dir string, plan Plan, source []byte, e Experiment) (*Run, error) {
	s, err := openStore(dir, plan, source, e.Files)
	if err != nil {
		return nil, err
	}
	ended := &rejections{store: s, score: e.Score, streaks: map[string][]Trial{}}
	err = r.each(ctx, len(plan.Specs), func(ctx context.Context, i int) error {
		return e.follow(plan.Specs[i], func(spec Spec) (Trial, error) {
			if t, ok := s.find(spec.ID()); ok {
				return t, nil
			}
			steps, err := e.Play(ctx, spec, nil)
			// What a trial saw while the run was being stopped is no result.
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return Trial{}, err
			}
			return ended.add(spec, steps)
		})
	})
	if err == nil {
		err = ended.flush()
	}
	if err == nil {
		err = s.freeze()
	}
	return s.Run, errors.Join(err, s.close())
}

// follow gets a planned trial and those that follow from it.
func (e Experiment) follow(spec Spec, get func(Spec) (Trial, error)) error {
	var sofar []Trial
	for more := true; more; spec, more = e.Next(sofar) {
		t, err := get(spec)
		if err != nil || e.Next == nil {
			return err
		}
		sofar = append(sofar, t)
	}
	return nil
}

// each starts the jobs in order. After an error it starts no more, and lets
// those that are running end: their model calls have been paid for.
func (r Runner) each(ctx context.Context, total int, job func(context.Context, int) error) error {
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(max(1, r.Parallel))
	var reporting sync.Mutex
	done := 0
	for i := range total {
		group.Go(func() error {
			if err := going.Err(); err != nil {
				return err
			}
			if err := job(ctx, i); err != nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			if done++; r.Progress != nil {
				r.Progress(done, total)
			}
			return nil
		})
	}
	return group.Wait()
}
