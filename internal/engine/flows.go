package engine

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"crosswire/internal/engine/flow"
	"crosswire/internal/ledger"
)

// A flowCache holds this process's copies of flows. The ledger is the truth: a
// copy is caught up before each use, and may be dropped at any time.
type flowCache struct {
	mu     sync.Mutex
	byName map[string]*cachedFlow
}

type cachedFlow struct {
	used  time.Time // guarded by the cache's lock, as is users
	users int

	mu    sync.Mutex
	flow  *flow.Flow
	at    ledger.Cursor
	tails map[string]sentTail // this process's latest, by receiver
}

// A sentTail is the end of what a receiver was sent. While it has a commit, the
// ledger may still hold an older one.
type sentTail struct {
	data   []byte
	commit *ledger.Commit
	// failed is shared by tails that build on one another. Once one of their
	// commits has failed, those still queued will too.
	failed *atomic.Bool
}

func (t sentTail) queued() bool { return t.commit != nil && t.commit.Pending() && !t.failed.Load() }

// commit calls decide with the sender's flow, and commits p's record. The sender's
// next message is decided during that commit, and may share it.
func (c *flowCache) commit(ctx context.Context, l *ledger.Ledger, keys *flow.Keys, p *passage, decide func(*flow.Flow) error) error {
	f := c.acquire(p.route.From.Flow, keys)
	sent, err := f.begin(ctx, l, p, decide)
	c.release(f)
	if err != nil {
		return err
	}
	if err = sent.commit.Wait(); err != nil && sent.failed != nil {
		sent.failed.Store(true)
	}
	return recorded(err)
}

// begin reads, extends and queues the receiver's tail under one lock, so that the
// halves of a value cannot pass each other.
func (f *cachedFlow) begin(ctx context.Context, l *ledger.Ledger, p *passage, decide func(*flow.Flow) error) (sent sentTail, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	receiver := p.route.To.Name
	last := f.tails[receiver]
	queued := last.queued() // asked first, or the read could just miss it
	stored, err := l.CatchUp(ctx, p.route.From.Flow, &f.at, f.flow, receiver)
	if err != nil {
		return sent, err
	}
	if !queued {
		last = sentTail{data: stored}
	}
	p.facts.Tail = last.data
	if err := decide(f.flow); err != nil {
		return sent, err
	}
	if leaves(&p.record.Event) {
		p.record.After = last.commit
	}
	tail := p.record.Tail
	if sent.commit = l.Begin(p.record); tail != nil {
		sent.data, sent.failed = tail.Data, cmp.Or(last.failed, new(atomic.Bool))
		f.tails[receiver] = sent
	}
	return sent, nil
}

func (c *flowCache) acquire(name string, keys *flow.Keys) *cachedFlow {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]*cachedFlow{}
	}
	if c.byName[name] == nil {
		c.byName[name] = &cachedFlow{flow: flow.New(keys), tails: map[string]sentTail{}}
	}
	c.byName[name].users++
	return c.byName[name]
}

func (c *flowCache) release(f *cachedFlow) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f.users--
	f.used = time.Now()
}

// evict frees the copies of flows that have not been needed for the duration.
func (c *flowCache) evict(unused time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, f := range c.byName {
		if f.users == 0 && time.Since(f.used) >= unused {
			delete(c.byName, name)
		}
	}
}
