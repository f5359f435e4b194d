package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

// cancelTimeout bounds a cancellation that nobody waits for.
const cancelTimeout = 10 * time.Second

// A Bridge is a Back in the terms of another protocol. Every error that it
// returns is a *Fault of that protocol. It is safe for concurrent use.
type Bridge struct {
	Peer     string
	Contract *contract.Contract

	back     Back
	gate     message.Gate
	from, to *semantics.Model
}

// New returns a bridge for a peer. From is the model of the peer's protocol, and to is
// that of the callers'.
func New(peer string, back Back, from, to *semantics.Model, gate message.Gate) *Bridge {
	return &Bridge{Peer: peer, Contract: contract.Between(from, to), back: back, gate: gate, from: from, to: to}
}

// ContractPath returns the path at which the gateway publishes the contract.
func (b *Bridge) ContractPath() string {
	return "/contracts/" + url.PathEscape(b.Peer) + "/" + b.to.Protocol
}

// A bridgedCall is one call over a bridge.
type bridgedCall struct {
	*Bridge
	caller message.Caller
	method string

	task     string         // its id, once that is known
	suffered []message.Loss // all of the call's losses so far, which its last message lists
	passed   []message.Loss // the losses of the peer's messages that the gate has already allowed
	chunks   int
}

func (b *Bridge) newCall(caller message.Caller, method, task string) *bridgedCall {
	return &bridgedCall{Bridge: b, caller: caller, method: method, task: task}
}

// Describe returns what the peer says about itself.
func (b *Bridge) Describe(ctx context.Context, caller message.Caller) (Description, error) {
	c := b.newCall(caller, "describe", "")
	d, err := b.back.Describe(ctx, caller)
	if err == nil {
		s := sieve{contract: b.Contract}
		d = s.description(d)
		d.Losses = Join(d.Losses, s.losses(d.Uses...)...)
		err = c.judge(ctx, message.Response, message.Control, d.Losses)
	}
	if err != nil {
		return Description{}, c.fault(ctx, err)
	}
	return d, nil
}

// Send is Back.Send, but watch may be nil.
func (b *Bridge) Send(ctx context.Context, caller message.Caller, req Request, watch Watcher) (Task, error) {
	c, s := b.newCall(caller, "send", req.Task), sieve{contract: b.Contract}
	req = s.request(req)
	lost := s.losses(req.Uses...)
	if err := c.judge(ctx, message.Request, message.Data, lost); err != nil {
		return Task{}, c.fault(ctx, err)
	}
	c.suffered = lost
	t, err := b.back.Send(ctx, caller, req, func(e Event) error { return c.event(ctx, e, req.Blocking, watch) })
	if err != nil && req.Blocking && c.task != "" && ctx.Err() != nil {
		// The caller has left and knows no task id, so cancel the task for it. A failure is
		// recorded on the way.
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		_, _ = b.Cancel(ctx, caller, c.task)
	}
	return c.finish(ctx, t, err)
}

// Get returns a task as it is now.
func (b *Bridge) Get(ctx context.Context, caller message.Caller, task string) (Task, error) {
	t, err := b.back.Get(ctx, caller, task)
	return b.newCall(caller, "get", "").finish(ctx, t, err)
}

// Cancel asks the peer to stop a task. It fails if the peer's protocol cannot.
func (b *Bridge) Cancel(ctx context.Context, caller message.Caller, task string) (Task, error) {
	c := b.newCall(caller, "cancel", "")
	if b.from.Has(semantics.Cancel) {
		t, err := b.back.Cancel(ctx, caller, task)
		return c.finish(ctx, t, err)
	}
	if _, err := b.back.Get(ctx, caller, task); err != nil {
		return Task{}, c.fault(ctx, err)
	}
	return Task{}, b.Lack(ctx, caller, semantics.Cancel, semantics.NotCancelable)
}

// Lack answers a call whose only purpose is a feature that the bridge does not carry.
// It records the loss, and returns the fault for the caller.
func (b *Bridge) Lack(ctx context.Context, caller message.Caller, feature semantics.Feature, cause semantics.Cause) *Fault {
	c := b.newCall(caller, string(feature), "")
	c.suffered = b.Contract.FeatureLoss(feature)
	return c.fault(ctx, cmp.Or[error](c.judge(ctx, message.Request, message.Data, c.suffered),
		Faultf(cause, "%q speaks %s, and its bridge does not carry %s", b.Peer, b.from.Protocol, feature)))
}

// Raise returns a front's own fault in the terms of its protocol.
func (b *Bridge) Raise(cause semantics.Cause, format string, args ...any) *Fault {
	return &Fault{Fault: b.to.Raise(cause), Message: fmt.Sprintf(format, args...), origin: cause}
}

// judge puts losses before the gate, and returns its refusal if there is one.
func (c *bridgedCall) judge(ctx context.Context, direction message.Direction, kind message.Kind, losses []message.Loss) error {
	if len(losses) == 0 {
		return nil
	}
	m := c.message(direction)
	m.Kind, m.Losses = kind, losses
	err := c.gate.Pass(ctx, m, func(jsondoc.Value) error { return nil })
	if _, refused := errors.AsType[*message.Refusal](err); refused {
		f := AsFault(err)
		f.Task = c.task
		return f
	}
	return err
}

func (c *bridgedCall) message(direction message.Direction) *message.Message {
	return &message.Message{Caller: c.caller, Peer: c.Peer, Protocol: c.to.Protocol, Method: "bridge/" + c.method, Direction: direction}
}

// suffer puts before the gate those losses of a peer's message that this call has not
// had yet, and adds them to the call's losses.
func (c *bridgedCall) suffer(ctx context.Context, losses []message.Loss) error {
	fresh := slices.DeleteFunc(Join(losses), func(l message.Loss) bool { return slices.Contains(c.passed, l) })
	if err := c.judge(ctx, message.Response, message.Data, fresh); err != nil {
		return err
	}
	c.passed, c.suffered = Join(c.passed, fresh...), Join(c.suffered, fresh...)
	return nil
}

// state renames t's state to the caller's protocol, and returns what that loses. The
// new name is contract.Refuse if that protocol cannot show the state.
func (c *bridgedCall) state(t *Task) ([]message.Loss, error) {
	state, ok := c.from.State(t.State)
	if !ok {
		return nil, Faultf(semantics.BadReply, "%q gave its task a state that %s does not define", c.Peer, c.from.Name())
	}
	c.task = cmp.Or(t.ID, c.task)
	t.State, t.Meaning = c.Contract.States[state.Name], state.Meaning
	return c.Contract.StateLoss(state.Name), nil
}

// event translates e and gives it to watch. A running state that the caller's protocol
// cannot show counts as lost only if the caller asked to see running states.
func (c *bridgedCall) event(ctx context.Context, e Event, blocking bool, watch Watcher) error {
	lost, err := c.state(&e.Task)
	if err != nil {
		return err
	}
	if blocking || watch == nil {
		lost = nil
	}
	s := sieve{contract: c.Contract}
	if e.Chunk != nil && e.Append {
		s.drops(semantics.Chunks)
	}
	if len(e.Status) > 0 && s.drops(semantics.StatusUpdates) {
		e.Status = nil
	}
	if watch == nil || e.Chunk != nil && !s.keeps(semantics.Chunks) {
		return c.suffer(ctx, Join(e.Losses, s.losses()...))
	}
	if e.Chunk != nil {
		e.Chunk = &s.artifacts([]Artifact{*e.Chunk})[0]
		if c.chunks++; !s.keeps(semantics.Artifacts) {
			e.Append, e.Last = c.chunks > 1, false
		}
	}
	e.Status, e.Metadata = s.parts(e.Status), s.metadata(e.Metadata)
	e.Losses = Join(e.Losses, append(lost, s.losses(e.Uses...)...)...)
	if err := c.suffer(ctx, e.Losses); err != nil {
		return err
	}
	return watch(e)
}

// finish returns the last message of a call, which names all of the call's losses.
func (c *bridgedCall) finish(ctx context.Context, t Task, err error) (Task, error) {
	var lost []message.Loss
	if err == nil {
		lost, err = c.state(&t)
	}
	if err == nil {
		s := sieve{contract: c.Contract}
		t.Status, t.Artifacts, t.Metadata = s.parts(t.Status), s.artifacts(t.Artifacts), s.metadata(t.Metadata)
		err = c.suffer(ctx, slices.Concat(t.Losses, lost, s.losses(t.Uses...)))
	}
	if err == nil && t.State == contract.Refuse {
		f := Faultf(semantics.Conflict, "the task has not ended: it is paused (%s), which %s cannot express. %s", t.Meaning, c.to.Protocol, Words(t.Status))
		f.Task, err = t.ID, f
	}
	if err != nil {
		return Task{}, c.fault(ctx, err)
	}
	t.Losses = c.suffered
	return t, nil
}

// fault returns err in the caller's terms.
func (c *bridgedCall) fault(ctx context.Context, err error) *Fault {
	f := *AsFault(err)
	if f.Cause == semantics.BadReply && f.Name == "" {
		c.gate.Fault(context.WithoutCancel(ctx), c.message(message.Response), err)
	}
	if !f.Refused {
		if err := c.suffer(ctx, Join(f.Losses, c.Contract.FaultLoss(f.Name)...)); err != nil {
			f = *AsFault(err)
		}
	}
	if f.Refused {
		f.Cause = semantics.Forbidden
	}
	f.origin, f.Fault, f.Losses = f.Cause, c.to.Raise(f.Cause), c.suffered
	return &f
}
