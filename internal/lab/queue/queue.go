// Package queue spreads the trials of a run over workers, through River on
// PostgreSQL. The run's folder stays the record: the queue holds only the trials
// that are under way, and their results until the run has ended.
//
// A worker takes data from the queue, never a command or a policy. Nothing here
// can tell whether a worker reported what really happened.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"crosswire/internal/lab/trial"
	"crosswire/internal/transport/postgres"
)

const (
	schema  = "crosswire_lab"
	version = 1
	// migrateLock is the advisory lock under which the tables are made.
	migrateLock int64 = 0x63726f73736c6162

	defaultLease = 15 * time.Second
	beatsInLease = 5
	poll         = 100 * time.Millisecond
	answerWait   = 30 * time.Second
)

const tables = `
CREATE TABLE IF NOT EXISTS format (version bigint NOT NULL);
-- One for each command that waits for trials. Its name is that of a River queue.
CREATE TABLE IF NOT EXISTS orders (
	queue   text PRIMARY KEY,
	run     text NOT NULL,
	body    bytea NOT NULL,
	made    timestamptz NOT NULL DEFAULT now(),
	seen    timestamptz NOT NULL DEFAULT now(),
	refusal bytea NOT NULL DEFAULT '' -- why a worker last declined it
);
CREATE TABLE IF NOT EXISTS results (
	run    text NOT NULL,
	trial  text NOT NULL,
	failed boolean NOT NULL,
	body   bytea NOT NULL, -- the steps, or the error
	made   timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (run, trial)
)`

// A Queue is an open database. It is safe for concurrent use.
type Queue struct {
	pool *pgxpool.Pool
	note func(format string, args ...any)
	// lease is how long a worker or a run may be silent before it counts as gone.
	lease time.Duration
}

// A job is one trial to play.
type job struct {
	Trial string     `json:"trial"`
	Spec  trial.Spec `json:"spec"`
}

func (job) Kind() string { return "trial" }

// Open connects to url, and makes the tables if need be. Note is told, from any
// goroutine, what a person who waits would want to know.
func Open(ctx context.Context, url string, note func(format string, args ...any)) (*Queue, error) {
	c, err := postgres.Parse(url)
	if err != nil {
		return nil, err
	}
	c.MaxConns = max(c.MaxConns, 4)
	c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET search_path = `+schema)
		return err
	}
	q := &Queue{note: note, lease: defaultLease}
	if q.pool, err = pgxpool.NewWithConfig(ctx, c); err == nil {
		if err = q.migrate(ctx); err != nil {
			q.Close()
		}
	}
	if err != nil {
		name, _ := postgres.Name(url) // Parse has checked it
		return nil, fmt.Errorf("open queue %q: %w", name, err)
	}
	return q, nil
}

// Close ends the connections.
func (q *Queue) Close() { q.pool.Close() }

func (q *Queue) migrate(ctx context.Context) error {
	// River commits each of its migrations, so this transaction only holds the lock.
	return pgx.BeginFunc(ctx, q.pool, func(lock pgx.Tx) error {
		if _, err := lock.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, migrateLock); err != nil {
			return err
		}
		if err := q.createTables(ctx); err != nil {
			return err
		}
		migrator, err := rivermigrate.New(riverpgxv5.New(q.pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	})
}

func (q *Queue) createTables(ctx context.Context) error {
	script, found := tables, 0
	err := q.pool.QueryRow(ctx, `SELECT 1 FROM pg_namespace WHERE nspname = $1`, schema).Scan(&found)
	if errors.Is(err, pgx.ErrNoRows) {
		script = `CREATE SCHEMA ` + schema + `;` + script
	} else if err != nil {
		return err
	}
	if _, err := q.pool.Exec(ctx, fmt.Sprintf(`%s; INSERT INTO format SELECT %d WHERE NOT EXISTS (SELECT FROM format)`, script, version)); err != nil {
		return err
	}
	if err := q.pool.QueryRow(ctx, `SELECT version FROM format`).Scan(&found); err != nil || found == version {
		return err
	}
	return fmt.Errorf("its format is version %d and this build reads %d: upgrade crosswire", found, version)
}

func (q *Queue) client(c *river.Config) (*river.Client[pgx.Tx], error) {
	c.Schema, c.Logger = schema, slog.New(slog.DiscardHandler)
	return river.NewClient(riverpgxv5.New(q.pool), c)
}

// every calls step until it reports that it is done, or ctx ends. An error is
// noted when it begins, and step is tried again: the database may be restarting.
func (q *Queue) every(ctx context.Context, interval time.Duration, step func(context.Context) (done bool, err error)) error {
	for failing := false; ; {
		bounded, cancel := context.WithTimeout(ctx, answerWait)
		done, err := step(bounded)
		cancel()
		if done && err == nil {
			return nil
		}
		if err != nil && !failing && ctx.Err() == nil {
			q.note("the queue cannot be used, and is tried again: %v", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
}
