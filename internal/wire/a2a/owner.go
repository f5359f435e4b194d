package a2a

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// A tenure keeps one call, or one push notification, to what its caller owns. A
// task's Mark is the agent's id of its context, and its Detail is its tenant.
type tenure struct {
	*owner.View
	tenant string
	began  time.Time
	task   message.Owned // the one that the call is about, once that is known
	// creates is set if a reply's task may be new. It then takes the place of any
	// with the same id that was made by the time asOf.
	creates bool
	asOf    time.Time

	request owner.Swapped
	config  string // the push config that the call names, as the caller knows it
	hooks   []hook // set by the call, and not yet bound to a task
	page    *page
}

// newTenure returns nil if ownership is off.
func (r *Relay) newTenure(caller message.Caller, tenant string) *tenure {
	if r.peer.Owners == nil {
		return nil
	}
	return &tenure{View: owner.NewView(r.peer.Owners, r.peer.Name, caller, r.opts.Log), tenant: tenant, began: time.Now()}
}

// notFound gives what is another's the error of what does not exist.
func notFound(err error) error {
	if errors.Is(err, message.ErrNotOwned) {
		return jsonrpc.Errorf(codeTaskNotFound, "task not found")
	}
	return err
}

// enter refuses a call that names what its caller does not own, and otherwise
// gives its body the agent's ids.
func (r *Relay) enter(ctx context.Context, c *call) (err error) {
	params := c.from.params(c.body)
	t := r.newTenure(c.caller, params.Get("tenant").Str())
	if t == nil {
		return nil
	}
	if err := r.checkScoped(c, params); err != nil {
		return err
	}
	c.tenure, t.creates, t.config = t, c.op.sends() || c.op == opUnknown, c.configID().Str()
	if c.op.sends() {
		t.asOf = owner.Always()
		t.request.Edits = append(t.request.Edits, jsondoc.Remove(params.Get("id"))) // 0.1's way to choose a task
	}
	p := c.places()
	for _, id := range p.tasks {
		task, err := t.swapIn(ctx, owner.Task, id)
		if err != nil {
			return err
		}
		if id == field(params, cmp.Or(c.taskKey(), "taskId")) || id == field(params.Get("message"), "taskId") {
			t.task = task
		}
	}
	for _, id := range p.contexts {
		if _, err := t.swapIn(ctx, owner.Context, id); err != nil {
			return err
		}
	}
	if c.op.sends() {
		t.nameContext(params.Get("message"))
	}
	if t.config != "" && t.config == t.task.ID { // agents name a task's default config after it
		t.request.Put(c.configID(), t.task.PeerID)
	}
	c.body = mustEdit(c.body, t.request.Edits)
	if c.op == opListTasks {
		return r.openPage(c)
	}
	return nil
}

// nameContext adds its task's context to a follow-up that has none. The Python
// SDK would make one up, and the task's events would then look like those of
// another task with the same id.
func (t *tenure) nameContext(msg jsondoc.Value) {
	if t.task.Mark != "" && field(msg, "taskId").Str() != "" && field(msg, "contextId").Str() == "" {
		t.request.Write(setField(msg, "contextId", jsondoc.Quote(t.task.Mark)), t.task.Mark)
	}
}

// checkScoped refuses a call of which the gateway cannot tell what it reaches.
func (r *Relay) checkScoped(c *call, params jsondoc.Value) error {
	key := c.taskKey()
	switch {
	case c.op == opUnknown && r.peer.Shared:
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "A2A does not define this method, so the gateway cannot tell "+
			"whose tasks it reaches; agents.%s.ownership: false lets it through", r.peer.Name)
	case c.op == opUnknown:
	case key != "" && field(params, key).Str() == "":
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%q must be a task's id", key)
	case key != "" && (given(params.Get("name")) || given(params.Get("parent"))):
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, `name the task by %q alone, without "name" or "parent"`, key)
	case len(c.places().contexts) > maxContexts:
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the call names more than %d contexts", maxContexts)
	}
	return nil
}

// maxContexts bounds what one call can make the gateway store.
const maxContexts = 8

func (t *tenure) swapIn(ctx context.Context, kind string, id jsondoc.Value) (message.Owned, error) {
	if id.Kind() != jsondoc.String || len(id.Text()) > owner.MaxID {
		return message.Owned{}, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "a %s's id must be a string of at most %d bytes", kind, owner.MaxID)
	}
	o, err := t.Resolve(ctx, kind, id.Str())
	if kind == owner.Context && errors.Is(err, message.ErrNotOwned) {
		// The caller chose this id. The agent gets one that nobody else can name.
		o, err = t.Own(ctx, kind, message.Owned{ID: id.Str(), PeerID: owner.NewID()}, time.Time{})
	}
	if err == nil && o.Detail != t.tenant && (kind == owner.Task || o.Detail != "") {
		err = message.ErrNotOwned // another tenant may count from 1 too
	}
	t.request.Put(id, o.PeerID)
	return o, notFound(err)
}
