package mcp

import (
	"context"
	"time"
)

const maxBackoff = 30 * time.Second

// backoff is the pause after a number of failures in a row.
func backoff(failures int) time.Duration {
	return min(50*time.Millisecond<<min(failures, 16), maxBackoff)
}

// pause waits for d, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// A turn is a lock that a waiter gives up on when its context ends.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) give() { <-t }
