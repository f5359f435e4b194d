// Package guard inspects messages and decides what becomes of them. Checks
// produce findings; the user's rules and then the profile turn those into an action.
//
// It distrusts everything in a message. It cannot see a private value that a
// model has put in other words, or anything that does not pass the gateway.
package guard

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"crosswire/internal/detect/track"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// A Guard holds what outlives a policy: the in-memory copies of flows and what
// peers have claimed about their tools. It is safe for concurrent use.
type Guard struct {
	ledger   *ledger.Ledger
	hasher   *track.Hasher
	flows    flowCache
	readOnly sync.Map // ledger.Tool to bool, from annotations
}

// New returns a Guard over the state in l.
func New(l *ledger.Ledger) *Guard {
	hasher := track.NewHasher(l.Digest("fingerprints"))
	return &Guard{ledger: l, hasher: hasher, flows: flowCache{hasher: hasher, byName: map[string]*flow{}}}
}

// A finding is a message.Finding with what is needed to mask it.
type finding struct {
	message.Finding
	leaf jsondoc.Value // where it is, if in one place
	mask masking
	span [2]int // in the leaf's text, for maskSpan
}

// An Inspection is the guard's work on one message. The caller commits Record
// through Commit or calls Release, and then sends Body if the decision allows it.
type Inspection struct {
	Decision
	Body jsondoc.Value // the message's body after masking

	guard    *Guard
	policy   *Policy
	m        *message.Message
	content  message.Content // m's, with more of it known to be framing
	from, to party
	labels   message.Labels // of the peer and the tool
	token    string         // the id of a delegate's token

	flow     *flow // the sender's, if a check needs it; locked until Release
	lastTail sentTail
	nextTail []byte
	// unasked is the called tool, if its pin is left for the commit to ask about.
	unasked  ledger.Tool
	withheld bool // such a commit has found it pending
	findings []finding
	pins     []ledger.Pin
	blocks   []ledger.Block
	secret   map[jsondoc.Value]bool // leaves that must not be quoted in an event
	args     any                    // the arguments, once a rule has read them
}

// Inspect runs every check on m under the policy, and decides. An error means
// that it could not, and that nothing needs releasing. If the commit then fails
// with ledger.ErrWithheld, m must be inspected again with withheld set.
func (g *Guard) Inspect(ctx context.Context, p *Policy, m *message.Message, withheld bool) (*Inspection, error) {
	in := &Inspection{guard: g, policy: p, m: m, content: m.Content, Body: m.Body, withheld: withheld}
	if err := in.run(ctx); err != nil {
		in.Release()
		return nil, err
	}
	// A tail is read, extended and queued under one lock, so that the halves of
	// a value cannot pass each other. Nothing else needs the lock any longer.
	if in.nextTail == nil {
		in.Release()
	}
	return in, nil
}

// Commit returns once r, which Record made, is committed. The sender's next
// message is inspected meanwhile, and may share the commit.
func (in *Inspection) Commit(r *ledger.Record) error {
	commit := in.guard.ledger.Begin(r)
	if r.Tail == nil {
		in.Release()
		return commit.Wait()
	}
	sent := sentTail{r.Tail.Data, commit, cmp.Or(in.lastTail.failed, new(atomic.Bool))}
	in.flow.tails[r.Tail.Receiver] = sent
	in.Release()
	err := commit.Wait()
	if err != nil {
		sent.failed.Store(true)
	}
	return err
}

func (in *Inspection) run(ctx context.Context) error {
	if err := in.recallAnnotations(ctx); err != nil {
		return err
	}
	if err := in.identify(); err != nil {
		return err
	}
	if len(in.m.Losses) > 0 {
		in.judgeLosses()
		return nil
	}
	if err := in.checkAuthority(ctx); err != nil || in.Action == message.Deny {
		return err
	}
	if err := in.checkPins(ctx); err != nil {
		return err
	}
	if err := in.checkAttacks(ctx); err != nil {
		return err
	}
	if err := in.openFlow(ctx); err != nil {
		return err
	}
	in.checkLeaks(in.content, in.searchRecipients())
	in.checkHistory()
	in.checkUntrustedText()

	in.decide()
	if in.Action != message.Deny || in.policy.observe {
		in.applyMasks()
		if err := in.maskPersonal(ctx); err != nil {
			return err
		}
		in.remember()
	}
	return nil
}

// Observed reports whether the decision is only recorded. A token's limits are
// part of who the caller is, and bind in observe mode too.
func (in *Inspection) Observed() bool {
	return in.policy.observe && in.Action != message.Allow && in.Rule != TokenRule
}

func (in *Inspection) report(f finding) { in.findings = append(in.findings, f) }

// Release lets the sender's next message be inspected. It may be called again.
func (in *Inspection) Release() {
	if in.flow != nil {
		in.guard.flows.release(in.flow)
		in.flow = nil
	}
}
