package engine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"crosswire/internal/engine/flow"
	"crosswire/internal/ledger"
)

// What a process keeps of flows in its own memory. Past these, the copies that have
// gone unused the longest are dropped.
const (
	mostCachedFlows = 1024
	mostCachedBytes = 64 << 20
	// mostUnfiled is how much of one flow's index is kept there before it moves to a file.
	mostUnfiled = 4 << 20
)

// A flowCache holds this process's copies of flows. The ledger is the truth: a
// copy is caught up before each use, and may be dropped at any time.
type flowCache struct {
	ledger *ledger.Ledger
	keys   *flow.Keys
	log    *slog.Logger

	mu     sync.Mutex
	byName map[string]*cachedFlow
	bytes  int

	indexing sync.WaitGroup
}

type cachedFlow struct {
	used     time.Time // guarded by the cache's lock, as are bytes and indexing
	bytes    int
	indexing bool

	mu      sync.Mutex // held to catch up, and never during a decision
	id      ledger.FlowID
	flow    *flow.Flow
	noFiles bool // its index files could not be written, so it stays in memory
}

// latest returns the named flow with every block that any process had committed
// before the call.
func (c *flowCache) latest(ctx context.Context, name string) (*flow.Flow, error) {
	entry := c.entry(name)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	for range maxAttempts {
		id, end, err := c.ledger.FlowEnd(ctx, name)
		if err != nil {
			return nil, err
		}
		if entry.flow == nil || entry.id != id {
			entry.id, entry.flow, entry.noFiles = id, flow.New(c.keys), false
		}
		if entry.flow.Seq == end {
			return entry.flow, nil
		}
		if err := c.catchUp(ctx, entry, end); err != nil {
			return nil, err
		}
		if c.weigh(name, entry); entry.flow.Seq >= end {
			return entry.flow, nil
		}
		entry.flow = nil // it ended while it was being read
	}
	return nil, fmt.Errorf("flow %q lacks some of its blocks", name)
}

// cached returns this process's copy of the named flow, or nil if it has none at hand.
func (c *flowCache) cached(name string) (*flow.Flow, ledger.SeenFlow) {
	entry := c.entry(name)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.flow == nil {
		return nil, ledger.SeenFlow{}
	}
	return entry.flow, ledger.SeenFlow{Name: name, Event: entry.flow.Event}
}

// catchUp reads blocks up to the one numbered end, or as far as there are any.
func (c *flowCache) catchUp(ctx context.Context, entry *cachedFlow, end int64) error {
	files := indexFolder{c.ledger, c.keys, entry.id}
	for entry.flow.Seq < end {
		if entry.flow.Seq == 0 && end > 0 {
			if entry.flow = files.longest(ctx, entry.flow); entry.flow.Seq >= end {
				break
			}
		}
		blocks, err := c.ledger.Blocks(ctx, entry.id, entry.flow.Seq)
		if len(blocks) == 0 || err != nil {
			return err
		}
		next := entry.flow.Extend()
		for _, b := range blocks {
			if err := next.Add(b); err != nil {
				return err
			}
		}
		if entry.flow = next.Flow(); entry.flow.Unfiled() > mostUnfiled && !entry.noFiles {
			if entry.flow, err = files.share(ctx, entry.flow); err != nil {
				entry.noFiles = true
				c.log.WarnContext(ctx, "a flow's index stays in memory", "error", err)
			}
		}
	}
	return nil
}

// index brings a flow's index files up to date in the background, so that the next
// process to need the flow has little to read.
func (c *flowCache) index(ctx context.Context, name string) {
	entry := c.entry(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.indexing {
		return
	}
	entry.indexing = true
	c.indexing.Go(func() {
		_, _ = c.latest(ctx, name) // whoever needs the flow meets the same error
		c.mu.Lock()
		defer c.mu.Unlock()
		entry.indexing = false
	})
}

func (c *flowCache) entry(name string) *cachedFlow {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.byName[name]
	if entry == nil {
		c.makeRoom(name)
		entry = new(cachedFlow)
		c.byName[name] = entry
	}
	entry.used = time.Now()
	return entry
}

// weigh counts a copy that has grown.
func (c *flowCache) weigh(name string, entry *cachedFlow) {
	bytes := entry.flow.Unfiled() + len(entry.flow.Tracked.Heads)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName[name] == entry {
		c.bytes, entry.bytes = c.bytes+bytes-entry.bytes, bytes
		c.makeRoom(name)
	}
}

func (c *flowCache) makeRoom(keep string) {
	for len(c.byName) > 1 && (len(c.byName) >= mostCachedFlows || c.bytes > mostCachedBytes) {
		oldest := keep
		for name, entry := range c.byName {
			if name != keep && (oldest == keep || entry.used.Before(c.byName[oldest].used)) {
				oldest = name
			}
		}
		c.drop(oldest)
	}
}

func (c *flowCache) drop(name string) {
	c.bytes -= c.byName[name].bytes
	delete(c.byName, name)
}

// evict frees the copies of flows that have not been needed for the duration.
func (c *flowCache) evict(unused time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, entry := range c.byName {
		if time.Since(entry.used) >= unused {
			c.drop(name)
		}
	}
}
