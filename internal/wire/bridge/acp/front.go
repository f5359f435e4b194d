package acp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/owner"
)

// The kinds of owned thing, which are stored. Their PeerID is the bridge's task or context.
const (
	runKind     = "acp-run"
	sessionKind = "acp-session"
)

// A Front is the acp.Agent for a peer of another protocol.
type Front struct {
	bridge  *bridge.Bridge
	owners  message.Owners
	log     *slog.Logger
	answers *bridge.Keeper // of a peer that answered without a task, for callers who poll
}

// NewFront returns a Front that keeps the ids of runs and sessions in owners.
func NewFront(b *bridge.Bridge, owners message.Owners, log *slog.Logger) *Front {
	_, model := b.Contract.Models()
	return &Front{b, owners, log, bridge.NewKeeper(model)}
}

// Close forgets the answers that it keeps.
func (f *Front) Close() error { return f.answers.Close() }

// A call is one request, and what is known of its run.
type call struct {
	*Front
	*acp.Request
	view    *owner.View
	run     message.Owned
	session string
	stream
}

func (f *Front) newCall(r *acp.Request) *call {
	return &call{Front: f, Request: r, view: owner.NewView(f.owners, f.bridge.Peer, r.Caller, f.log)}
}

// Holds implements acp.Agent. A session's history stays with the peer, so none can be read.
func (f *Front) Holds(ctx context.Context, r *acp.Request) (bool, error) {
	if r.Op == acp.GetSession || r.Op == acp.GetResource {
		return false, nil
	}
	return f.newCall(r).view.Holds(ctx, runKind, r.ID)
}

// Answer implements acp.Agent.
func (f *Front) Answer(ctx context.Context, r *acp.Request, each func(acp.Reply) error) error {
	c := f.newCall(r)
	c.each = each
	err := c.answer(ctx)
	fault, ok := errors.AsType[*bridge.Fault](err)
	switch {
	case !ok:
		return err
	case fault.Refused:
		return &acp.Error{Status: http.StatusForbidden, Code: fault.Name, Message: fault.Message, Data: bridge.With(fault.Details(), "reason", "refused")}
	}
	return &acp.Error{Status: fault.Code, Code: fault.Name, Message: fault.Message, Data: fault.Details()}
}

func (c *call) answer(ctx context.Context) (err error) {
	if c.Op == acp.GetAgent {
		return c.describe(ctx)
	}
	if c.Op != acp.CreateRun {
		if c.run, err = c.view.Resolve(ctx, runKind, c.ID); err != nil {
			return err
		}
	}
	t, err := c.act(ctx)
	if err == nil {
		err = c.identify(ctx, t)
	}
	switch {
	case err != nil:
		return err
	case c.Op == acp.ListRunEvents:
		return c.listEvents(t)
	case c.Mode() == acp.Stream:
		return c.finish(t)
	case c.Mode() == acp.Async || c.Op == acp.CancelRun:
		return c.reply(http.StatusAccepted, c.writeRun(t))
	}
	return c.reply(http.StatusOK, c.writeRun(t))
}

func (c *call) reply(status int, body any) error {
	return c.each(acp.Reply{Status: status, Body: jsondoc.MustParse(bridge.JSON(body))})
}

func (c *call) describe(ctx context.Context) error {
	d, err := c.bridge.Describe(ctx, c.Caller)
	if err != nil {
		return err
	}
	orAny := func(types []string) []string {
		if len(types) == 0 {
			return []string{"*/*"}
		}
		return types
	}
	about := cmp.Or(d.Prose(), c.bridge.Peer)
	if from, _ := c.bridge.Contract.Models(); from.Has(semantics.Schemas) {
		about += "\n\n" + `To use a skill, send the text {"skill": ID, "arguments": {…}}.`
	}
	return c.reply(http.StatusOK, map[string]any{
		"name": c.bridge.Peer, "description": about, "input_content_types": orAny(d.InputTypes), "output_content_types": orAny(d.OutputTypes),
		"metadata": bridge.WithLosses(bridge.With(nil, bridge.ContractKey, c.Origin+c.bridge.ContractPath()), d.Losses),
	})
}

func (c *call) act(ctx context.Context) (bridge.Task, error) {
	if t, err := c.answers.Get(ctx, c.Caller, c.run.PeerID); err == nil {
		if c.Op == acp.ResumeRun || c.Op == acp.CancelRun {
			return t, c.bridge.Raise(semantics.Unsupported, "the run has already ended")
		}
		return t, nil
	}
	switch c.Op {
	case acp.CreateRun, acp.ResumeRun:
		return c.send(ctx)
	case acp.CancelRun:
		return c.bridge.Cancel(ctx, c.Caller, c.run.PeerID)
	default:
		return c.bridge.Get(ctx, c.Caller, c.run.PeerID)
	}
}

func (c *call) send(ctx context.Context) (t bridge.Task, err error) {
	var r reader
	req := bridge.Request{Task: c.run.PeerID, Detach: c.Mode() == acp.Async}
	r.noteUndefined(c.Body, "agent_name session_id session input mode run_id await_resume")
	if c.Op == acp.ResumeRun {
		req.Parts = r.await(c.Body.Get("await_resume"))
	} else {
		req.Parts = r.messages(c.Body.Get("input"))
	}
	if req.Uses = r.uses; r.err != nil {
		return t, acp.Invalid("%v", r.err)
	}
	if req.Context, err = c.context(ctx); err != nil {
		return t, err
	}
	var watch bridge.Watcher
	if c.Mode() == acp.Stream {
		watch = func(e bridge.Event) error { return c.event(ctx, e) }
	}
	if t, err = c.bridge.Send(ctx, c.Caller, req, watch); err != nil || t.ID != "" {
		return t, err
	}
	return c.answers.Run(context.WithoutCancel(ctx), c.Caller, bridge.Request{Context: t.Context}, func(bridge.Event) error { return nil },
		func(context.Context, bridge.Request, bridge.Watcher) (bridge.Task, bridge.Step, error) {
			return t, nil, nil
		})
}

// context returns the peer's context for the request's session. A new session
// has none until the peer names one.
func (c *call) context(ctx context.Context) (string, error) {
	session := c.Body.Get("session")
	if len(acp.LinksOf(session)) > 0 {
		return "", acp.Invalid("a session's URLs cannot cross a bridge; send their messages as input")
	}
	c.session = strings.ToLower(cmp.Or(c.Body.Get("session_id").Str(), session.Get("id").Str()))
	if c.session == "" || !slices.Contains(c.bridge.Contract.Keeps, semantics.Context) {
		return c.session, nil // for the bridge to record as lost
	}
	o, err := c.view.Resolve(ctx, sessionKind, c.session)
	return o.PeerID, owner.IfNotOwned(err, nil)
}

// identify gives a task and its context the UUIDs that ACP needs. A task's own
// id stays if it is one, so that a token for that task holds on this route too.
func (c *call) identify(ctx context.Context, t bridge.Task) (err error) {
	if c.run.ID == "" {
		o := message.Owned{PeerID: t.ID}
		if acp.IsUUID(t.ID) {
			o.ID = strings.ToLower(t.ID)
		}
		if c.run, err = c.view.Own(ctx, runKind, o, owner.Always()); err != nil {
			return err
		}
		c.run.Made = cmp.Or(c.run.Made, time.Now())
	}
	if t.Context != "" {
		o, err := c.view.Own(ctx, sessionKind, message.Owned{ID: c.session, PeerID: t.Context}, owner.Always())
		c.session = cmp.Or(c.session, o.ID)
		return err
	}
	return nil
}
