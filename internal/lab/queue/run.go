package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"crosswire/internal/lab/trial"
)

const (
	// idFile, in a run's folder, names the run in the queue. Two runs of one plan
	// must not share results, and one that is resumed must find its own.
	idFile = ".queue"
	// mostLosses is how often a trial may be lost with its worker.
	mostLosses = 5
)

// Execute is runner.Execute with the trials played by workers, which are given
// order to prepare from. They are scored here. Up to runner.Parallel are in the
// queue at once.
func (q *Queue) Execute(ctx context.Context, runner trial.Runner, dir string, plan trial.Plan, source, order []byte, e trial.Experiment) (*trial.Run, error) {
	client, err := q.client(&river.Config{})
	if err != nil {
		return nil, err
	}
	d := &dispatch{Queue: q, client: client, queue: newID(), waiting: map[string]*waiter{}}
	tending, stop := context.WithCancel(ctx)
	var tender sync.WaitGroup
	// The first trial publishes the order: by then the folder is locked and checked.
	publish := sync.OnceValue(func() error {
		if err := d.publish(ctx, &trial.Run{Dir: dir}, order); err != nil {
			return fmt.Errorf("put the run in the queue: %w", err)
		}
		q.note("the trials are in the queue, for `crosswire lab worker` to play")
		tender.Go(func() { _ = q.every(tending, poll, d.tend) }) // it ends only when it is stopped
		return nil
	})
	e.Play = func(ctx context.Context, spec trial.Spec, _ []trial.Step) ([]trial.Step, error) {
		if err := publish(); err != nil {
			return nil, err
		}
		return d.play(ctx, spec)
	}
	run, err := runner.Execute(ctx, dir, plan, source, e)
	stop()
	tender.Wait()
	if d.run != "" {
		// Rejected trials must be played again when the run resumes, so their results go.
		d.withdraw(ctx, err == nil || errors.Is(err, trial.ErrRejected))
	}
	return run, err
}

func newID() string { return strings.ToLower(rand.Text()) }

// A dispatch is one command's dealings with the queue.
type dispatch struct {
	*Queue
	client     *river.Client[pgx.Tx]
	run, queue string
	beaten     time.Time
	refusal    string

	mu      sync.Mutex
	waiting map[string]*waiter // by trial
}

type waiter struct {
	spec   trial.Spec
	queued bool
	done   chan result
}

type result struct {
	Trial  string
	Failed bool
	Body   []byte
}

func (d *dispatch) publish(ctx context.Context, folder *trial.Run, order []byte) error {
	id, err := os.ReadFile(folder.Path(idFile))
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(newID())
		err = folder.Write(idFile, id)
	}
	if err != nil {
		return err
	}
	d.run = string(id)
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM orders WHERE run = $1 OR seen < now() - interval '1 day'`, d.run)
	batch.Queue(`DELETE FROM river_job WHERE queue NOT IN (SELECT queue FROM orders)`)
	batch.Queue(`DELETE FROM results WHERE run = $1 AND failed OR made < now() - interval '30 days'`, d.run)
	batch.Queue(`INSERT INTO orders (queue, run, body) VALUES ($1, $2, $3)`, d.queue, d.run, order)
	return d.pool.SendBatch(ctx, batch).Close()
}

// withdraw takes the order back. An unfinished run leaves its results to be resumed from.
func (d *dispatch) withdraw(ctx context.Context, finished bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.lease)
	defer cancel()
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM orders WHERE queue = $1`, d.queue)
	batch.Queue(`DELETE FROM river_job WHERE queue = $1`, d.queue)
	batch.Queue(`DELETE FROM results WHERE run = $1 AND $2`, d.run, finished)
	if err := d.pool.SendBatch(ctx, batch).Close(); err != nil {
		d.note("the run was not removed from the queue, where it will expire: %v", err)
	}
}

func (d *dispatch) play(ctx context.Context, spec trial.Spec) ([]trial.Step, error) {
	w := &waiter{spec: spec, done: make(chan result, 1)}
	d.mu.Lock()
	d.waiting[spec.ID()] = w
	d.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-w.done:
		if r.Failed {
			return nil, errors.New(string(r.Body))
		}
		return trial.DecodeSteps(r.Body)
	}
}

// deliver ends the wait for a trial. Only its first result counts.
func (d *dispatch) deliver(r result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if w := d.waiting[r.Trial]; w != nil {
		delete(d.waiting, r.Trial)
		w.done <- r
	}
}

// tend collects results, and queues the trials that have none.
func (d *dispatch) tend(ctx context.Context) (done bool, err error) {
	d.mu.Lock()
	waiting := maps.Clone(d.waiting)
	d.mu.Unlock()
	rows, _ := d.pool.Query(ctx, `SELECT trial, failed, body FROM results WHERE run = $1 AND trial = ANY($2)`, d.run, slices.Collect(maps.Keys(waiting))) // its error comes with the rows
	results, err := pgx.CollectRows(rows, pgx.RowToStructByPos[result])
	if err != nil {
		return false, err
	}
	for _, r := range results {
		d.deliver(r)
		delete(waiting, r.Trial)
	}
	if err := d.enqueue(ctx, waiting); err != nil || time.Since(d.beaten) < d.lease/beatsInLease {
		return false, err
	}
	d.beaten = time.Now()
	return false, errors.Join(d.beat(ctx), d.rescue(ctx))
}

func (d *dispatch) enqueue(ctx context.Context, waiting map[string]*waiter) error {
	var jobs []river.InsertManyParams
	for id, w := range waiting {
		if !w.queued {
			jobs = append(jobs, river.InsertManyParams{Args: job{id, w.spec}, InsertOpts: &river.InsertOpts{Queue: d.queue}})
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	if _, err := d.client.InsertMany(ctx, jobs); err != nil {
		return err
	}
	for _, w := range waiting {
		w.queued = true
	}
	return nil
}

// beat shows workers that someone still waits, and passes on why one declined.
func (d *dispatch) beat(ctx context.Context) error {
	var refusal []byte
	if err := d.pool.QueryRow(ctx, `UPDATE orders SET seen = now() WHERE queue = $1 RETURNING refusal`, d.queue).Scan(&refusal); err != nil {
		return err
	}
	if string(refusal) != d.refusal {
		d.refusal = string(refusal)
		d.note("%s", d.refusal)
	}
	return nil
}

// rescue queues the trials whose workers have gone silent again. River's own
// rescuer goes by a time limit, which would have to outlast the slowest agent.
func (d *dispatch) rescue(ctx context.Context) error {
	rows, _ := d.pool.Query(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now(), finalized_at = NULL
		WHERE queue = $1 AND state NOT IN ('available', 'completed') AND attempted_at < now() - $2::interval
		RETURNING args->>'trial', attempt`, d.queue, d.lease) // its error comes with the rows
	var id string
	var attempts int
	_, err := pgx.ForEachRow(rows, []any{&id, &attempts}, func() error {
		if attempts >= mostLosses {
			d.deliver(result{id, true, fmt.Appendf(nil, "trial %q was lost with its worker %d times", id, attempts)})
		} else {
			d.note("the worker of trial %s has gone silent, so it is in the queue again", id)
		}
		return nil
	})
	return err
}
