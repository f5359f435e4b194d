package guard

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crosswire/internal/detect/track"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// A flow is this process's copy of what one caller has read. The ledger is the
// truth: the copy is caught up before each use, and may be dropped at any time.
type flow struct {
	mu     sync.Mutex
	used   time.Time // guarded by the cache's lock, as is users
	users  int
	hasher *track.Hasher
	at     ledger.Cursor
	tails  map[string]sentTail // this process's latest, by receiver
	memory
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

// queued reports whether t is on its way into the ledger.
func (t sentTail) queued() bool { return t.commit != nil && t.commit.Pending() && !t.failed.Load() }

type memory struct {
	index   *track.Index
	sources []message.Source // what the numbers in index and addresses stand for
	// The latest message that gave the flow each label, or that it had no room for.
	private, untrusted, overflow *message.Source

	addresses   map[mark]sighting
	credentials map[issued]bool
	substrings  map[mark]int // to its source
}

type issued struct {
	by         string
	credential mark
}

// Forget implements ledger.FlowReader.
func (f *flow) Forget() {
	f.memory = memory{index: track.NewIndex(f.hasher), addresses: map[mark]sighting{}, credentials: map[issued]bool{}, substrings: map[mark]int{}}
}

// Add implements ledger.FlowReader.
func (f *flow) Add(b ledger.Block) error {
	source := message.Source{Event: b.Event, Time: b.Time, Peer: b.Sender, Tool: b.Tool}
	if b.Labels != 0 {
		f.sources = append(f.sources, source)
	}
	if b.Labels.Has(message.Private) {
		f.private = &source
	}
	if b.Labels.Has(message.Untrusted) {
		f.untrusted = &source
	}
	if b.Dropped {
		f.overflow = &source
	}
	return note(b.Data).each(func(tag section, data []byte) error {
		switch tag {
		case privateValues:
			return f.index.AddPrivate(data, len(f.sources)-1, b.Sender)
		case ownValues:
			return f.index.AddKnown(data, "")
		case toldValues:
			return f.index.AddKnown(data, b.Sender)
		default:
			return f.addMarks(tag, data, b.Sender)
		}
	})
}

func (f *flow) addMarks(tag section, list []byte, sender string) error {
	if tag < trustedAddresses || tag > privateSubstrings || len(list)%len(mark{}) != 0 {
		return errBadNote
	}
	for m := range slices.Chunk(list, len(mark{})) {
		switch tag {
		case toldCredentials:
			f.credentials[issued{sender, mark(m)}] = true
		case privateSubstrings:
			f.substrings[mark(m)] = len(f.sources) - 1
		default:
			f.addresses[mark(m)] = f.addresses[mark(m)].after(tag, len(f.sources)-1)
		}
	}
	return nil
}

func (f *flow) labels() (labels message.Labels) {
	if f != nil && f.private != nil {
		labels |= message.Private
	}
	if f != nil && f.untrusted != nil {
		labels |= message.Untrusted
	}
	return labels
}

type flowCache struct {
	hasher *track.Hasher
	mu     sync.Mutex
	byName map[string]*flow
}

func (c *flowCache) acquire(name string) *flow {
	c.mu.Lock()
	f := c.byName[name]
	if f == nil {
		f = &flow{hasher: c.hasher, tails: map[string]sentTail{}}
		f.Forget()
		c.byName[name] = f
	}
	f.users++
	c.mu.Unlock()
	f.mu.Lock()
	return f
}

func (c *flowCache) release(f *flow) {
	f.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	f.users--
	f.used = time.Now()
}

// Evict frees the copies of flows that have not been needed for the duration.
func (g *Guard) Evict(unused time.Duration) {
	g.flows.mu.Lock()
	defer g.flows.mu.Unlock()
	for name, f := range g.flows.byName {
		if f.users == 0 && time.Since(f.used) >= unused {
			delete(g.flows.byName, name)
		}
	}
}

// needsFlow reports whether anything depends on what the sender has read.
func (in *Inspection) needsFlow() bool {
	betweenFlows := in.to.flow != "" && in.to.flow != in.from.flow
	return in.from.flow != "" && (in.leavesInside() || in.mutates() || betweenFlows || len(in.policy.rules) > 0)
}

// openFlow catches up with the sender's flow.
func (in *Inspection) openFlow(ctx context.Context) (err error) {
	if !in.needsFlow() {
		return nil
	}
	in.flow = in.guard.flows.acquire(in.from.flow)
	latest := in.flow.tails[in.to.name]
	queued := latest.queued() // asked first, or the read could just miss it
	if in.lastTail.data, err = in.guard.ledger.CatchUp(ctx, in.from.flow, &in.flow.at, in.flow, in.to.name); queued {
		in.lastTail = latest
	}
	return err
}

// checkHistory looks at what the flow has held, whatever this message holds.
func (in *Inspection) checkHistory() {
	if in.flow == nil {
		return
	}
	if in.mutates() && in.flow.untrusted != nil {
		in.report(finding{Finding: message.Finding{Kind: message.MutationAfterUntrusted, Source: in.flow.untrusted}})
	}
	if !in.leavesInside() || !in.written() {
		return
	}
	if in.flow.labels().Has(message.Private | message.Untrusted) {
		in.report(finding{Finding: message.Finding{Kind: message.OutsideAfterMixing, Source: in.flow.untrusted}})
	}
	if in.flow.overflow != nil {
		in.report(finding{Finding: message.Finding{Kind: message.FlowOverflow, Source: in.flow.overflow}})
	}
}

// written reports whether a model may have written the message: it is a call,
// an answer to a peer's question or an agent's reply, and not a poll or a ping.
func (in *Inspection) written() bool {
	m := in.m
	return m.Kind == message.Call || m.Kind == message.Data && (m.Direction == message.Response || m.Arguments.Exists())
}
