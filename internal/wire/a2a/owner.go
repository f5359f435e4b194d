package a2a

import (
	"cmp"
	"context"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// An ownerCheck confines one call, or one push notification, to what its caller owns.
//
// In the stored entry of a task, Mark is the agent's id of the task's context, and
// Detail is the tenant that the task was created under.
type ownerCheck struct {
	*owner.View
	tenant string
	began  time.Time
	task   message.Owned // the one that the call is about, once that is known
	// creates is set if the task in a reply may be a new one. The caller then gets
	// it, and any entry for the same id that was made by the time asOf is dropped.
	creates bool
	asOf    time.Time

	request owner.Swapped // the ids that were swapped in the call
	config  string        // the push config that the call names, as the caller knows it
	hooks   []hook        // set by the call, and not yet bound to a task
	page    *page
}

// newOwnerCheck returns nil if ownership is off.
func (r *Relay) newOwnerCheck(caller message.Caller, tenant string) *ownerCheck {
	if r.peer.Owners == nil {
		return nil
	}
	return &ownerCheck{View: owner.NewView(r.peer.Owners, r.peer.Name, caller, r.opts.Log), tenant: tenant, began: time.Now()}
}

// notFound makes another caller's task look like one that does not exist.
func notFound(err error) error {
	return owner.IfNotOwned(err, jsonrpc.Errorf(codeTaskNotFound, "task not found"))
}

// enter refuses a call that names what its caller does not own, and otherwise
// gives its body the agent's ids.
func (r *Relay) enter(ctx context.Context, c *call) (err error) {
	params := c.from.params(c.body)
	oc := r.newOwnerCheck(c.caller, params.Get("tenant").Str())
	if oc == nil {
		return nil
	}
	if err := r.checkScoped(c, params); err != nil {
		return err
	}
	c.ownership, oc.creates, oc.config = oc, c.op.sends() || c.op == opUnknown, c.configID().Str()
	if c.op.sends() {
		oc.asOf = owner.Always()
		oc.request.Remove(params.Get("id")) // 0.1's way to choose a task
	}
	p := c.places()
	for _, id := range p.tasks {
		task, err := oc.swapIn(ctx, owner.Task, id)
		if err != nil {
			return err
		}
		if id == field(params, cmp.Or(c.taskKey(), "taskId")) || id == field(params.Get("message"), "taskId") {
			oc.task = task
		}
	}
	for _, id := range p.contexts {
		if _, err := oc.swapIn(ctx, owner.Context, id); err != nil {
			return err
		}
	}
	if c.op.sends() {
		oc.nameContext(params.Get("message"))
	}
	if oc.config != "" && oc.config == oc.task.ID { // agents name a task's default config after it
		oc.request.Put(c.configID(), oc.task.PeerID)
	}
	c.body = mustEdit(c.body, oc.request.Edits)
	if c.op == opListTasks {
		return r.openPage(c)
	}
	return nil
}

// nameContext adds its task's context to a follow-up that has none. The Python
// SDK would make one up, and the task's events would then look like those of
// another task with the same id.
func (oc *ownerCheck) nameContext(msg jsondoc.Value) {
	if oc.task.Mark != "" && field(msg, "taskId").Str() != "" && field(msg, "contextId").Str() == "" {
		oc.request.Write(setField(msg, "contextId", jsondoc.Quote(oc.task.Mark)), oc.task.Mark)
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

func (oc *ownerCheck) swapIn(ctx context.Context, kind string, id jsondoc.Value) (o message.Owned, err error) {
	if id.Kind() != jsondoc.String || len(id.Text()) > owner.MaxID {
		return message.Owned{}, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "a %s's id must be a string of at most %d bytes", kind, owner.MaxID)
	}
	if kind == owner.Context {
		o, err = oc.ChosenContext(ctx, id.Str())
	} else {
		o, err = oc.Resolve(ctx, kind, id.Str())
	}
	if err == nil && o.Detail != oc.tenant && (kind == owner.Task || o.Detail != "") {
		err = message.ErrNotOwned // another tenant may count from 1 too
	}
	oc.request.Put(id, o.PeerID)
	return o, notFound(err)
}
