package a2a

import (
	"cmp"
	"context"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/owner"
)

// leave gives m, a reply in the caller's dialect, the caller's ids.
func (r *Relay) leave(ctx context.Context, c *call, m *message.Message, failed bool) (err error) {
	oc, result := c.ownership, c.from.result(m.Body)
	var out owner.Swapped
	switch {
	case oc == nil:
		return nil
	case failed:
		out.Reword(ctx, oc.View, m.Body.Get("error"))
	case c.op.configuresPush():
		err = r.swapConfigs(ctx, c, result, &out)
	case c.op == opListTasks:
		err = oc.swapListed(ctx, result, &out)
	case c.op == opGetTask || c.op == opCancelTask:
		task, context := subjectOf(result)
		err = oc.swapOut(ctx, result, cmp.Or(task, result.Get("id")), context, &out)
	default:
		task, context := subjectOf(result)
		if err = oc.swapOut(ctx, result, task, context, &out); err == nil {
			err = oc.bindSentHooks(ctx)
		}
	}
	return cmp.Or(notFound(err), out.Apply(&m.Content, holdsID))
}

// swapOut swaps the ids in v, which is about the given task and context.
func (oc *ownerCheck) swapOut(ctx context.Context, v, taskID, contextID jsondoc.Value, out *owner.Swapped) error {
	task := message.Owned{PeerID: string(taskID.Text()), Mark: string(contextID.Text()), Detail: oc.tenant}
	if task.PeerID != "" {
		own, err := oc.takeTask(ctx, task)
		if err != nil {
			return err
		}
		oc.task = own
		out.Put(taskID, own.ID)
	}
	if task.Mark != "" {
		_, err := oc.Own(ctx, owner.Context, message.Owned{PeerID: task.Mark, Detail: oc.tenant}, oc.asOf)
		if owner.IfNotOwned(err, nil) != nil {
			return err
		}
	}
	return oc.swapMentions(ctx, v, out)
}

// takeTask returns the caller's entry for the task that a reply is about.
func (oc *ownerCheck) takeTask(ctx context.Context, task message.Owned) (message.Owned, error) {
	if oc.creates && task.PeerID != oc.task.PeerID {
		return oc.Own(ctx, owner.Task, task, oc.asOf)
	}
	own, err := oc.Recognize(ctx, owner.Task, task.PeerID)
	if err == nil && !oc.creates && !own.Fits(task.Mark) {
		err = message.ErrNotOwned // the agent has used the id again, in another context
	}
	return own, err
}

// swapMentions gives the caller's ids to every task and context that v mentions. An
// id that is not the caller's is dropped from a list, and elsewhere made random.
func (oc *ownerCheck) swapMentions(ctx context.Context, v jsondoc.Value, out *owner.Swapped) error {
	var p places
	p.find(v)
	hide := func(id jsondoc.Value) error {
		if id.Parent().Kind() == jsondoc.Array {
			out.Remove(id)
		} else {
			out.Put(id, owner.NewID())
		}
		return nil
	}
	return cmp.Or(out.Swap(p.tasks, oc.CallerIDs(ctx, owner.Task), hide), out.Swap(p.contexts, oc.CallerIDs(ctx, owner.Context), hide))
}

// leaveByHook gives a push notification the ids of the hook's owner. It fails
// if the task is not theirs, or the hook's config has been deleted.
func (r *Relay) leaveByHook(ctx context.Context, h hook, m *message.Message) error {
	oc := r.newOwnerCheck(m.Caller, h.Tenant)
	if oc == nil {
		return nil
	}
	err := oc.checkHook(ctx, h)
	if err == nil && h.Task != "" {
		oc.task, err = oc.Resolve(ctx, owner.Task, h.Task)
	}
	if err != nil {
		return notFound(err)
	}
	// A hook that was set inside a send may hear of the task before the sender does.
	oc.creates, oc.asOf = h.Task == "", time.UnixMicro(h.Set)
	var out owner.Swapped
	task, context := subjectOf(m.Body)
	if err := oc.swapOut(ctx, m.Body, task, context, &out); err != nil || h.Task != "" && h.Task != oc.task.ID {
		return notFound(cmp.Or(err, message.ErrNotOwned))
	}
	return out.Apply(&m.Content, holdsID)
}
