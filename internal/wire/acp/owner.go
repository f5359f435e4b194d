package acp

import (
	"context"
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
	return r.view(req.Caller).Holds(ctx, req.Op.kind(), req.ID)
}

// enter lists the edits that give the request the agent's ids, and returns the body
// that they apply to. A request without a body gets one that holds its id, so that
// the gate sees the id.
func (c *call) enter(ctx context.Context, swapped *owner.Swapped) (body jsondoc.Value, err error) {
	if body = c.Body; c.Op == CreateRun {
		swapped.Put(body.Get("agent_name"), c.agent)
		return body, c.enterSession(ctx, swapped)
	}
	if c.named, err = c.view.Resolve(ctx, c.Op.kind(), c.ID); err != nil {
		return body, owner.IfNotOwned(err, missing("this caller has no run, session or resource with that id"))
	}
	key := "id"
	if c.Op.kind() == owner.Task {
		key = "run_id"
	}
	if !body.Exists() {
		body = jsondoc.MustParse([]byte("{}"))
	}
	swapped.Write(jsondoc.Set(body, key, jsondoc.Quote(c.named.PeerID)), c.named.PeerID)
	return body, nil
}

// enterSession gives a new run's session the agent's id and URLs.
func (c *call) enterSession(ctx context.Context, swapped *owner.Swapped) error {
	session := c.Body.Get("session")
	for _, leaf := range []jsondoc.Value{c.Body.Get("session_id"), session.Get("id")} {
		if absent(leaf) || c.opts.Shared {
			continue
		}
		o, err := c.view.ChosenContext(ctx, strings.ToLower(leaf.Str()))
		if err != nil {
			return err
		}
		swapped.Put(leaf, o.PeerID)
	}
	links := LinksOf(session)
	if len(links) > maxHistory {
		return Invalid("a session may have at most %d URLs", maxHistory)
	}
	return swapped.Swap(links, func(link jsondoc.Value) (string, error) {
		o, err := c.view.Resolve(ctx, resource, strings.TrimPrefix(link.Str(), c.Origin+resourcePath))
		return o.PeerID, err
	}, func(jsondoc.Value) error {
		// The agent would fetch it from inside its network, and read what no check has seen.
		return Invalid("a session may hold only URLs that the gateway gave this caller for this agent; send other history as input")
	})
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
	swapped.Reword(ctx, c.view, run.Get("error"))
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

// own gives the caller something that the agent has named. A run is taken to be new,
// even if its id was used before. Another caller's session or resource is an error.
func (c *call) own(ctx context.Context, kind, peerID string) (message.Owned, error) {
	o, asOf := message.Owned{PeerID: peerID}, time.Time{}
	if kind == owner.Task {
		asOf = owner.Always()
	}
	if c.opts.Shared && kind != resource {
		o.ID = strings.ToLower(peerID)
	}
	o, err := c.view.Own(ctx, kind, o, asOf)
	return o, owner.IfNotOwned(err, c.to.Blame("answered with a %s of another caller", kind))
}
