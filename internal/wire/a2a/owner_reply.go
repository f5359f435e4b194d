package a2a

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/owner"
)

// leave gives m, a reply in the caller's dialect, the caller's ids.
func (r *Relay) leave(ctx context.Context, c *call, m *message.Message, failed bool) (err error) {
	t, result := c.tenure, c.from.result(m.Body)
	var out owner.Swapped
	switch {
	case t == nil:
		return nil
	case failed:
		out.Edits = t.Reword(ctx, m.Body.Get("error"))
	case c.op.configuresPush():
		err = r.swapConfigs(ctx, c, result, &out)
	case c.op == opListTasks:
		err = t.swapListed(ctx, result, &out)
	case c.op == opGetTask || c.op == opCancelTask:
		task, context := subjectOf(result)
		err = t.swapOut(ctx, result, cmp.Or(task, result.Get("id")), context, &out)
	default:
		task, context := subjectOf(result)
		if err = t.swapOut(ctx, result, task, context, &out); err == nil {
			err = t.bindSentHooks(ctx)
		}
	}
	m.Body, m.Framing = mustEdit(m.Body, out.Edits), out.Framing(isFraming, holdsID)
	return notFound(err)
}

// swapOut swaps the ids in v, which is about the given task and context.
func (t *tenure) swapOut(ctx context.Context, v, taskID, contextID jsondoc.Value, out *owner.Swapped) error {
	task := message.Owned{PeerID: string(taskID.Text()), Mark: string(contextID.Text()), Detail: t.tenant}
	if task.PeerID != "" {
		own, err := t.takeTask(ctx, task)
		if err != nil {
			return err
		}
		t.task = own
		out.Put(taskID, own.ID)
	}
	if task.Mark != "" {
		_, err := t.Own(ctx, owner.Context, message.Owned{PeerID: task.Mark, Detail: t.tenant}, t.asOf)
		if unlessUnowned(err) != nil {
			return err
		}
	}
	return t.swapMentions(ctx, v, out)
}

// takeTask returns the caller's entry for the task that a reply is about.
func (t *tenure) takeTask(ctx context.Context, task message.Owned) (message.Owned, error) {
	if t.creates && task.PeerID != t.task.PeerID {
		return t.Own(ctx, owner.Task, task, t.asOf)
	}
	own, err := t.Recognize(ctx, owner.Task, task.PeerID)
	if err == nil && !t.creates && !own.Fits(task.Mark) {
		err = message.ErrNotOwned // the agent has used the id again, in another context
	}
	return own, err
}

// swapMentions swaps the ids that are the caller's. A reference to another's
// task is dropped, and any other id becomes one that leads nowhere.
func (t *tenure) swapMentions(ctx context.Context, v jsondoc.Value, out *owner.Swapped) error {
	var p places
	p.find(v)
	for kind, ids := range map[string][]jsondoc.Value{owner.Task: p.tasks, owner.Context: p.contexts} {
		for _, id := range ids {
			switch own, err := t.Recognize(ctx, kind, string(id.Text())); {
			case err == nil:
				out.Put(id, own.ID)
			case !errors.Is(err, message.ErrNotOwned):
				return err
			case id.Parent().Kind() == jsondoc.Array:
				out.Edits = append(out.Edits, jsondoc.Remove(id))
			default:
				out.Put(id, owner.NewID())
			}
		}
	}
	return nil
}

// leaveByHook gives a push notification the ids of the hook's owner. It fails
// if the task is not theirs, or the hook's config has been deleted.
func (r *Relay) leaveByHook(ctx context.Context, h hook, m *message.Message) error {
	t := r.newTenure(m.Caller, h.Tenant)
	if t == nil {
		return nil
	}
	err := t.checkHook(ctx, h)
	if err == nil && h.Task != "" {
		t.task, err = t.Resolve(ctx, owner.Task, h.Task)
	}
	if err != nil {
		return notFound(err)
	}
	// A hook that was set inside a send may hear of the task before the sender does.
	t.creates, t.asOf = h.Task == "", time.UnixMicro(h.Set)
	var out owner.Swapped
	task, context := subjectOf(m.Body)
	if err := t.swapOut(ctx, m.Body, task, context, &out); err != nil {
		return notFound(err)
	}
	if h.Task != "" && h.Task != t.task.ID {
		return notFound(message.ErrNotOwned)
	}
	m.Body, m.Framing = mustEdit(m.Body, out.Edits), out.Framing(isFraming, holdsID)
	return nil
}
