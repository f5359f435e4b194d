package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"crosswire/internal/lab/trial"
)

// A Worker plays the trials of one run at a time, the oldest that it can.
type Worker struct {
	Parallel int
	// Once makes Work return when a run has ended, or has been declined.
	Once bool
	// Prepare reads an order, which it must distrust. An error declines the run.
	Prepare func(order []byte) (trial.Experiment, error)
}

// Work plays trials until ctx ends, and then hands back those under way.
func (q *Queue) Work(ctx context.Context, w Worker) error {
	declined := []string{}
	for ctx.Err() == nil {
		s := &shift{Queue: q}
		var order []byte
		if q.every(ctx, 2*poll, func(ctx context.Context) (bool, error) {
			err := q.pool.QueryRow(ctx, `SELECT queue, run, body FROM orders WHERE seen > now() - $1::interval AND queue <> ALL($2) ORDER BY made LIMIT 1`,
				q.lease, declined).Scan(&s.queue, &s.run, &order)
			if errors.Is(err, pgx.ErrNoRows) {
				return false, nil
			}
			return true, err
		}) != nil {
			break
		}
		var err error
		if s.experiment, err = w.Prepare(order); err != nil {
			declined = append(declined, s.queue)
			// If this fails, the worker's own output still has the reason.
			_, _ = q.pool.Exec(ctx, `UPDATE orders SET refusal = $2 WHERE queue = $1`, s.queue, fmt.Appendf(nil, "%s declined the run: %v", workerName(), err))
			if w.Once {
				return err
			}
			q.note("declined a run: %v", err)
			continue
		}
		if withdrawn, err := s.serve(ctx, w.Parallel); err != nil || withdrawn && w.Once {
			return err
		}
	}
	return nil //nolint:nilerr // the wait for a run ends only when ctx does, which is how a worker is stopped
}

func workerName() string {
	host, _ := os.Hostname() // it only helps a person to find the worker
	return "the worker on " + host
}

// A shift is a worker's part in one run.
type shift struct {
	*Queue
	river.WorkerDefaults[job]
	run, queue string
	experiment trial.Experiment
}

// serve works until ctx ends, the order is withdrawn or nobody waits for it any
// more. In the last two cases the trials under way are finished and stored.
func (s *shift) serve(ctx context.Context, parallel int) (withdrawn bool, err error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, s)
	client, err := s.client(&river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{s.queue: {MaxWorkers: parallel}},
		JobTimeout:             -1,   // a trial has its own
		LeaderElectionDisabled: true, // the run rescues and removes its own jobs
		PollOnly:               true, FetchCooldown: poll / 10, FetchPollInterval: poll,
	})
	if err != nil {
		return false, err
	}
	if s.every(ctx, poll, func(context.Context) (bool, error) { return true, client.Start(ctx) }) == nil {
		_ = s.every(ctx, 2*poll, func(ctx context.Context) (abandoned bool, err error) { // it fails only when ctx ends
			err = s.pool.QueryRow(ctx, `SELECT count(*) = 0, count(*) FILTER (WHERE seen > now() - $2::interval) = 0 FROM orders WHERE queue = $1`,
				s.queue, s.lease).Scan(&withdrawn, &abandoned)
			return abandoned, err
		})
	}
	return withdrawn, client.Stop(context.WithoutCancel(ctx))
}

// Work implements river.Worker. A trial's first result is the one that is kept.
func (s *shift) Work(ctx context.Context, j *river.Job[job]) error {
	beating, stop := context.WithCancel(ctx)
	var heart sync.WaitGroup
	defer heart.Wait()
	defer stop()
	heart.Go(func() { s.beat(beating, j.ID) })

	var played bool
	err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM results WHERE run = $1 AND trial = $2)`, s.run, j.Args.Trial).Scan(&played)
	if err != nil {
		return river.JobSnooze(0)
	} else if played {
		return nil
	}
	steps, failure := s.experiment.Play(ctx, j.Args.Spec, nil)
	if ctx.Err() != nil { // what a trial saw while it was being stopped is no result
		return river.JobSnooze(0)
	}
	var body []byte
	if failure == nil {
		body, failure = trial.EncodeSteps(steps)
	}
	if failure != nil {
		s.note("trial %s stops its run: %v", j.Args.Trial, failure)
		body = fmt.Appendf(nil, "%s: %v", workerName(), failure)
	}
	if s.every(ctx, poll, func(ctx context.Context) (bool, error) {
		_, err := s.pool.Exec(ctx, `INSERT INTO results (run, trial, failed, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, s.run, j.Args.Trial, failure != nil, body)
		return true, err
	}) != nil {
		return river.JobSnooze(0)
	}
	return nil
}

// beat keeps a job from being rescued until ctx ends.
func (s *shift) beat(ctx context.Context, id int64) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.lease / beatsInLease):
			// At worst a missed beat has the trial played twice.
			_, _ = s.pool.Exec(ctx, `UPDATE river_job SET attempted_at = now() WHERE id = $1 AND state = 'running'`, id)
		}
	}
}
