// Package gateway is the one path that every message takes, on every protocol
// and in both directions: inspect, decide, record, and only then send.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"crosswire/internal/guard"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// A Gateway implements message.Gate.
type Gateway struct {
	ledger *ledger.Ledger
	guard  *guard.Guard
	policy atomic.Pointer[guard.Policy]
	log    *slog.Logger
	watch  Watcher
}

// A Watcher is told of each message before it leaves: its event, or nil if that
// could not be committed, and when the gateway began on it. It must not block.
type Watcher func(ctx context.Context, m *message.Message, e *ledger.Event, began time.Time)

// New returns a Gateway that records in l and decides by p.
func New(l *ledger.Ledger, p *guard.Policy, log *slog.Logger, watch Watcher) *Gateway {
	g := &Gateway{ledger: l, guard: guard.New(l), log: log, watch: watch}
	g.SetPolicy(p)
	return g
}

// SetPolicy replaces the policy. Each message is judged by one policy alone.
func (g *Gateway) SetPolicy(p *guard.Policy) { g.policy.Store(p) }

// Pass implements message.Gate.
func (g *Gateway) Pass(ctx context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	// A reply that has arrived is recorded even if its caller has just gone.
	refusal, body, err := g.decide(context.WithoutCancel(ctx), m, false)
	if err != nil {
		g.log.ErrorContext(ctx, "message not forwarded", "peer", m.Peer, "error", err)
		return undecided(err)
	}
	if refusal.Action != message.Allow && refusal.Action != message.Mask {
		return &refusal
	}
	return send(body)
}

var errNotRecorded = errors.New("the ledger cannot be written")

func undecided(err error) error {
	if _, ok := errors.AsType[*guard.DetectorError](err); ok {
		return &message.Undecided{Reason: guard.DetectorFailed + "; the gateway's log has the cause"}
	}
	if errors.Is(err, errNotRecorded) {
		return &message.Undecided{Reason: errNotRecorded.Error() + "; the gateway's log has the cause"}
	}
	return &message.Undecided{Reason: "it could not be checked against the ledger; the gateway's log has the cause"}
}

// decide returns once the message's event is committed.
func (g *Gateway) decide(ctx context.Context, m *message.Message, withheld bool) (message.Refusal, jsondoc.Value, error) {
	began := time.Now()
	if m.Unsigned != "" {
		verdict, err := g.refuseUnsigned(ctx, m)
		return verdict, jsondoc.Value{}, err
	}
	in, err := g.guard.Inspect(ctx, g.policy.Load(), m, withheld)
	if err != nil {
		g.Fault(ctx, m, undecided(err))
		return message.Refusal{}, jsondoc.Value{}, err
	}
	defer in.Release()

	record, err := g.settle(ctx, in)
	if err == nil {
		if err = in.Commit(record); errors.Is(err, ledger.ErrWithheld) {
			return g.decide(ctx, m, true)
		}
		g.report(ctx, m, record, began, err)
	}
	if err != nil {
		return message.Refusal{}, jsondoc.Value{}, fmt.Errorf("%w: %w", errNotRecorded, err)
	}
	e := &record.Event
	if e.Action != message.Allow {
		g.log.InfoContext(ctx, outcome(e), "event", e.ID, "rule", e.Rule, "caller", e.Caller, "peer", e.Peer)
	}
	verdict := message.Refusal{Action: e.Action, Rule: e.Rule, Reason: e.Reason, Event: e.ID}
	if e.Observed {
		verdict.Action = message.Allow
	}
	if m.Direction == message.Response && m.Kind != message.Control {
		verdict.Reason += "; only the reply was stopped, so the call may have taken effect"
	}
	return verdict, in.Body, nil
}

// commit records a message that was not inspected.
func (g *Gateway) commit(ctx context.Context, m *message.Message, record *ledger.Record) error {
	began := time.Now()
	err := g.ledger.Append(record)
	g.report(ctx, m, record, began, err)
	return err
}

// report tells the watcher how a record's commit ended.
func (g *Gateway) report(ctx context.Context, m *message.Message, record *ledger.Record, began time.Time, err error) {
	if err != nil {
		g.watch(ctx, m, nil, began)
	} else {
		g.watch(ctx, m, &record.Event, began)
	}
}

func (g *Gateway) refuseUnsigned(ctx context.Context, m *message.Message) (message.Refusal, error) {
	record := &ledger.Record{Event: guard.Describe(m)}
	e := &record.Event
	e.Action, e.Rule, e.Reason = message.Deny, "card-signature", m.Unsigned
	if err := g.commit(ctx, m, record); err != nil {
		return message.Refusal{}, fmt.Errorf("%w: %w", errNotRecorded, err)
	}
	g.log.InfoContext(ctx, outcome(e), "event", e.ID, "rule", e.Rule, "caller", e.Caller, "peer", e.Peer)
	return message.Refusal{Action: e.Action, Rule: e.Rule, Reason: e.Reason, Event: e.ID}, nil
}

// settle returns the message's record. A held message that a person has
// approved uses up its approval and leaves.
func (g *Gateway) settle(ctx context.Context, in *guard.Inspection) (*ledger.Record, error) {
	if in.Observed() || in.Action != message.Hold {
		return in.Record(in.Observed() || in.Action == message.Allow || in.Action == message.Mask), nil
	}
	hold, err := in.Hold()
	if err != nil {
		return nil, err
	}
	approval, err := g.ledger.Claim(ctx, hold.Digest)
	if err != nil {
		return nil, err
	}
	record := in.Record(approval != "")
	if approval == "" {
		record.Hold = hold
	} else {
		record.Event.Action, record.Event.Approval, record.Event.Reason = message.Allow, approval, "a person approved it"
	}
	return record, nil
}

func outcome(e *ledger.Event) string {
	done := map[message.Action]string{message.Mask: "masked", message.Hold: "held", message.Deny: "refused"}[e.Action]
	if e.Observed {
		return "would have " + done
	}
	return done
}

// Fault implements message.Gate.
func (g *Gateway) Fault(ctx context.Context, m *message.Message, cause error) {
	record := &ledger.Record{Event: guard.Describe(m)}
	record.Event.Action, record.Event.Reason = message.Failed, cause.Error()
	if err := g.commit(ctx, m, record); err != nil {
		g.log.ErrorContext(ctx, "fault not recorded", "peer", m.Peer, "fault", cause, "error", err)
	}
}

// Tidy applies retention and frees the memory of flows that are not in use.
func (g *Gateway) Tidy(ctx context.Context, retention time.Duration) {
	g.guard.Evict(10 * time.Minute)
	if err := g.ledger.Tidy(ctx, retention); err != nil && ctx.Err() == nil {
		g.log.ErrorContext(ctx, "retention not applied", "error", err)
	}
}
