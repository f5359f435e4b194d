package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

const (
	// lookBack is the most events that one request reads from the ledger.
	lookBack = 100_000
	// kept is how many events are remembered of each of two sorts: routine ones, and
	// the rest. In one list, a busy gateway's routine events would push out every
	// refusal within seconds.
	kept = 2_000
)

// recent keeps the ledger's latest events in memory, so that the cost of a page does
// not grow with the ledger.
type recent struct {
	mu               sync.Mutex
	position         int64
	count            int
	routine, notable []numbered
	health           map[string]health
}

type numbered struct {
	n     int
	event *ledger.Event
}

// A snapshot is the state that every page starts from.
type snapshot struct {
	events  []*ledger.Event // newest first
	health  map[string]health
	waiting waiting
}

func (r *recent) read(ctx context.Context, l *ledger.Ledger, c *config.Config, now time.Time) (snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, end, err := l.Latest(ctx, 0, func(ledger.Event) bool { return false })
	if err != nil {
		return snapshot{}, err
	}
	if r.health == nil {
		r.health = map[string]health{}
	}
	r.position, err = l.Events(ctx, max(r.position, end-lookBack), func(e ledger.Event) error {
		r.add(&e, c)
		return nil
	})
	if err != nil {
		return snapshot{}, err
	}
	all := slices.Concat(r.routine, r.notable)
	slices.SortFunc(all, func(a, b numbered) int { return b.n - a.n })
	seen := snapshot{health: maps.Clone(r.health)}
	for _, entry := range all {
		if c.Retention == 0 || now.Sub(entry.event.Time) < c.Retention {
			seen.events = append(seen.events, entry.event)
		}
	}
	return seen, nil
}

func (r *recent) add(e *ledger.Event, c *config.Config) {
	list := &r.notable
	if e.Action == message.Allow && len(e.Losses) == 0 && e.Protocol != ledger.Operator {
		list = &r.routine
	}
	r.count++
	*list = append((*list)[max(0, len(*list)+1-kept):], numbered{r.count, e})

	// A caller may name any peer, so only configured ones get an entry.
	_, server := c.Servers[e.Peer]
	if _, agent := c.Agents[e.Peer]; server || agent {
		r.health[e.Peer] = r.health[e.Peer].with(e)
	}
}
