package ledger

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"crosswire/internal/message"
)

// maxBatch is how many records share one commit.
const maxBatch = 256

// A Record is an event and all that its message adds to the state. It is
// committed whole or not at all.
type Record struct {
	Event Event

	Active   []string // flows that the message keeps from going idle
	Blocks   []Block
	Tail     *Tail
	FlowIdle time.Duration
	FlowSize int64 // the limit on the sum of Size in one flow

	Hold *Hold

	Pins   []Pin
	Listed bool // the peer's tools have now been listed to the end
}

type queued struct {
	*Record
	body []byte
	done chan error
}

// Append gives r.Event its id and time, and returns once r is committed.
// Concurrent records share a commit. A failure leaves no trace of r, and does
// not keep later records from being tried.
func (l *Ledger) Append(r *Record) error {
	l.stamp(&r.Event)
	body, err := r.Event.JSON()
	if err != nil {
		return err
	}
	for i := range r.Blocks {
		r.Blocks[i].fingerprint()
	}
	q := &queued{r, body, make(chan error, 1)}
	l.closing.RLock()
	if l.closed {
		q.done <- errClosed
	} else {
		l.queue <- q
	}
	l.closing.RUnlock()
	if err := <-q.done; err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	return nil
}

func (l *Ledger) commitLoop() {
	defer close(l.done)
	for first := range l.queue {
		runtime.Gosched() // so that messages about to be recorded share this commit
		batch := []*queued{first}
		for len(batch) < maxBatch && len(l.queue) > 0 {
			batch = append(batch, <-l.queue)
		}
		err := l.db.write(context.Background(), func(tx *session) error { return l.store(tx, batch) })
		for _, q := range batch {
			if err == nil && l.appended != nil {
				l.appended(q.Event)
			}
			q.done <- err
		}
	}
}

func (l *Ledger) store(tx *session, batch []*queued) error {
	c, err := l.loadChain(tx)
	if err != nil {
		return err
	}
	flows := flowWriter{tx: tx, secret: l.Secret, now: l.now(), rows: map[string]*flowRow{}}
	for _, q := range batch {
		if err := c.add(q.Event.ID, q.body); err != nil {
			return err
		}
		if err := flows.add(q.Record); err != nil {
			return err
		}
		if err := l.storeHold(tx, q.Record); err != nil {
			return err
		}
		if err := storePins(tx, q.Record); err != nil {
			return err
		}
	}
	if err := flows.save(); err != nil {
		return err
	}
	return c.save()
}

// operate runs a person's command and records it in the same commit. The
// command fills in what the event is about.
func (l *Ledger) operate(ctx context.Context, method string, command func(*session, *Event) error) error {
	return l.db.write(ctx, func(tx *session) error {
		r := &Record{Event: Event{Protocol: Operator, Method: method, Direction: message.Request, Action: message.Allow}}
		if err := command(tx, &r.Event); err != nil {
			return err
		}
		l.stamp(&r.Event)
		body, err := r.Event.JSON()
		if err != nil {
			return err
		}
		return l.store(tx, []*queued{{Record: r, body: body}})
	})
}
