package acp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/owner"
)

const (
	resource     = "resource" // a kind of owned thing, whose PeerID is its URL
	resourcePath = Path + "/resources/"
	maxHistory   = 4096
)

func (op Op) kind() string {
	switch op {
	case GetSession:
		return owner.Context
	case GetResource:
		return resource
	default:
		return owner.Task
	}
}

// view gives all callers one owner if they share their runs: a run's id must
// still lead to its agent.
func (r *Relay) view(caller message.Caller) *owner.View {
	if r.opts.Shared {
		caller = message.Caller{Name: "*"}
	}
	return owner.NewView(r.opts.Owners, r.to.Name, caller, r.to.Log)
}

// Holds implements Agent.
func (r *Relay) Holds(ctx context.Context, req *Request) (bool, error) {
	_, err := r.view(req.Caller).Resolve(ctx, req.Op.kind(), req.ID)
	if errors.Is(err, message.ErrNotOwned) {
		return false, nil
	}
	return err == nil, err
}

// enter returns the request's body in the agent's ids. A request without a body
// gets one that holds its id, for the record.
func (c *call) enter(ctx context.Context, swapped *owner.Swapped) (jsondoc.Value, error) {
	body := c.Body
	if c.Op == CreateRun {
		swapped.Put(body.Get("agent_name"), c.agent)
		if err := c.enterSession(ctx, swapped); err != nil {
			return body, err
		}
		return body.With(swapped.Edits...)
	}
	var err error
	if c.named, err = c.view.Resolve(ctx, c.Op.kind(), c.ID); errors.Is(err, message.ErrNotOwned) {
		return body, missing("this caller has no run, session or resource with that id")
	} else if err != nil {
		return body, err
	}
	key := "id"
	if c.Op.kind() == owner.Task {
		key = "run_id"
	}
	if !body.Exists() {
		body = jsondoc.MustParse([]byte("{}"))
	}
	swapped.Write(jsondoc.Set(body, key, jsondoc.Quote(c.named.PeerID)), c.named.PeerID)
	return body.With(swapped.Edits...)
}

// enterSession gives the agent a random id for the one that the caller chose, so
// that two callers who choose the same get two sessions.
func (c *call) enterSession(ctx context.Context, swapped *owner.Swapped) error {
	session := c.Body.Get("session")
	for _, leaf := range []jsondoc.Value{c.Body.Get("session_id"), session.Get("id")} {
		if absent(leaf) || c.opts.Shared {
			continue
		}
		id := strings.ToLower(leaf.Str())
		o, err := c.view.Resolve(ctx, owner.Context, id)
		if errors.Is(err, message.ErrNotOwned) {
			o, err = c.view.Own(ctx, owner.Context, message.Owned{ID: id, PeerID: owner.NewID()}, time.Time{})
		}
		if err != nil {
			return err
		}
		swapped.Put(leaf, o.PeerID)
	}
	// The agent would fetch these from inside its network, and read what no check has seen.
	links := LinksOf(session)
	if len(links) > maxHistory {
		return Invalid("a session may have at most %d URLs", maxHistory)
	}
	for _, leaf := range links {
		o, err := c.view.Resolve(ctx, resource, strings.TrimPrefix(leaf.Str(), c.Origin+resourcePath))
		if errors.Is(err, message.ErrNotOwned) {
			return Invalid("a session may hold only URLs that the gateway gave this caller for this agent; send other history as input")
		} else if err != nil {
			return err
		}
		swapped.Put(leaf, o.PeerID)
	}
	return nil
}

// LinksOf returns the URLs of a session's history and state.
func LinksOf(session jsondoc.Value) []jsondoc.Value {
	links := slices.Collect(session.Get("history").Elems())
	if state := session.Get("state"); !absent(state) {
		links = append(links, state)
	}
	return links
}

// leaveRun writes the caller's ids into a run. All runs of one call are the same.
func (c *call) leaveRun(ctx context.Context, run jsondoc.Value, swapped *owner.Swapped) (err error) {
	id := run.Get("run_id")
	if c.named.PeerID == "" {
		if c.named, err = c.own(ctx, owner.Task, id.Str()); err != nil {
			return err
		}
	}
	if !id.Is(c.named.PeerID) {
		return c.to.Blame("answered with another run than the one that was asked for")
	}
	swapped.Put(id, c.named.ID)
	swapped.Put(run.Get("agent_name"), c.to.Name)
	if session := run.Get("session_id"); session.Str() != "" {
		o, err := c.own(ctx, owner.Context, session.Str())
		if err != nil {
			return err
		}
		swapped.Put(session, o.ID)
	}
	swapped.Edits = append(swapped.Edits, c.view.Reword(ctx, run.Get("error"))...)
	return nil
}

// leaveSession puts URLs of the gateway in the place of the agent's.
func (c *call) leaveSession(ctx context.Context, session jsondoc.Value, swapped *owner.Swapped) error {
	links := LinksOf(session)
	if !session.Get("id").Is(c.named.PeerID) || len(links) > maxHistory {
		return c.to.Blame("answered with another session than the one that was asked for, or one of more than %d URLs", maxHistory)
	}
	swapped.Put(session.Get("id"), c.named.ID)
	for _, leaf := range links {
		if u, _ := c.to.Locate(c.base, leaf.Str()); u == nil {
			return c.to.Blame("sent a session that holds something other than URLs")
		}
		o, err := c.own(ctx, resource, leaf.Str())
		if err != nil {
			return err
		}
		swapped.Put(leaf, c.Origin+resourcePath+o.ID)
	}
	return nil
}

// own takes the agent's word that a run is new. Anything else that is another
// caller's stays theirs.
func (c *call) own(ctx context.Context, kind, peerID string) (message.Owned, error) {
	o, asOf := message.Owned{PeerID: peerID}, time.Time{}
	if kind == owner.Task {
		asOf = owner.Always()
	}
	if c.opts.Shared && kind != resource {
		o.ID = strings.ToLower(peerID)
	}
	o, err := c.view.Own(ctx, kind, o, asOf)
	if errors.Is(err, message.ErrNotOwned) {
		err = c.to.Blame("answered with a %s of another caller", kind)
	}
	return o, err
}
