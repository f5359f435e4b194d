package conduit

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	lifetime    = 30 * time.Second
	readTimeout = 10 * time.Second
)

// Recent keeps what an agent has said about itself, so that not every call has
// to ask. Its zero value is empty, and it is safe for concurrent use.
type Recent[T any] struct {
	kept atomic.Pointer[dated[T]]
}

type dated[T any] struct {
	value T
	read  time.Time
}

// Get returns what is kept, unless that is old or anew is set. Then it calls
// read, and after a failure keeps nothing.
func (r *Recent[T]) Get(ctx context.Context, anew bool, read func(context.Context) (T, error)) (T, error) {
	if d := r.kept.Load(); d != nil && !anew && time.Since(d.read) < lifetime {
		return d.value, nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	value, err := read(ctx)
	if err != nil {
		r.kept.Store(nil)
	} else {
		r.kept.Store(&dated[T]{value, time.Now()})
	}
	return value, err
}
