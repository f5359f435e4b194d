package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// handleGrace is how long news of an unknown task waits for the reply that may
// say whose it is. The two can come on different streams.
const handleGrace = 2 * time.Second

// errNoTask stands both for a task that does not exist and for another's.
var errNoTask = jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "task not found")

// A swapped frame has the task ids that its receiver knows.
type swapped struct {
	jsonrpc.Frame
	ids owner.Swapped
}

func holdsTaskID(key string) bool { return key == "taskId" || key == "taskIds" }

func aboutTasks(method string) bool { return strings.HasPrefix(method, "tasks/") }

// namedTasks returns the ids of the server's tasks that a client's request reaches.
func namedTasks(req jsonrpc.Frame) []jsondoc.Value {
	switch method := req.Method(); {
	case method == methodListen:
		return slices.Collect(req.Params().Get("notifications", "taskIds").Elems())
	case aboutTasks(method) && method != methodListTasks:
		return []jsondoc.Value{req.Params().Get("taskId")}
	}
	return nil
}

func relatedTask(f jsonrpc.Frame) jsondoc.Value {
	return cmp.Or(f.Params(), f.Result()).Get("_meta", metaRelatedTask, "taskId")
}

func (l *link) view() *owner.View {
	peer := l.relay.peer.Name
	if !l.relay.remote() {
		peer += "\x00" + l.caller.Name // callers share no child, and each child may count from 1
	}
	return owner.NewView(l.relay.peer.Owners, peer, l.caller, l.relay.log)
}

// swapIn gives a client's frame the server's ids, and fails if it asks for a
// task that is not the caller's. Any other mention of such a task is dropped.
func (l *link) swapIn(ctx context.Context, f jsonrpc.Frame, s subject) (swapped, error) {
	ids, related := namedTasks(f), relatedTask(f)
	if related.Exists() {
		ids = append(ids, related)
	}
	switch {
	case l.relay.peer.Owners == nil || len(ids) == 0, f.IsResponse() && aboutTasks(s.method): // that task is the client's own
		return swapped{Frame: f}, nil
	case len(ids) > maxListens:
		return swapped{}, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: the request names more than %d tasks", maxListens)
	}
	view := l.view()
	return swap(f, ids, related, func(id jsondoc.Value) (string, error) {
		task, err := view.Resolve(ctx, owner.Task, id.Str())
		return task.PeerID, err
	})
}

// swap replaces the ids in f. It drops a mention of another caller's task if that
// is an entry of a list, or the id droppable. Any other mention makes it fail.
func swap(f jsonrpc.Frame, ids []jsondoc.Value, droppable jsondoc.Value, find owner.Lookup) (out swapped, err error) {
	err = out.ids.Swap(ids, find, func(id jsondoc.Value) error {
		switch {
		case id.Exists() && id == droppable || id.Parent().Parent().Key().Is("tasks"):
			out.ids.Remove(id.Parent())
		case id.Parent().Kind() == jsondoc.Array:
			out.ids.Remove(id)
		default:
			return errNoTask
		}
		return nil
	})
	out.Frame = edit(f, out.ids.Edits...)
	return out, err
}

func present(ids []jsondoc.Value) []jsondoc.Value {
	return slices.DeleteFunc(ids, func(id jsondoc.Value) bool { return !id.Exists() || id.Kind() == jsondoc.Null })
}

// swapReply makes a new task the caller's, and takes those of others out of a list.
func (l *link) swapReply(ctx context.Context, c *call, f jsonrpc.Frame) (swapped, error) {
	result, related := f.Result(), relatedTask(f)
	var handle jsondoc.Value
	switch {
	case l.relay.peer.Owners == nil:
		return swapped{Frame: f}, nil
	case f.Err().Exists() && len(c.tasks) > 0:
		view, out := l.view(), new(owner.Swapped)
		_, _ = view.Resolve(ctx, owner.Task, c.tasks[0]) // so that even a short id is reworded
		out.Reword(ctx, view, f.Err())
		return swapped{Frame: edit(f, out.Edits...)}, nil
	case c.method == methodCallTool && result.Get("resultType").Is("task"):
		handle = result.Get("taskId")
	case c.createsTask || c.method == methodCallTool:
		handle = result.Get("task", "taskId")
	}
	ids := []jsondoc.Value{handle, related}
	if aboutTasks(c.method) {
		ids = taskIDs(f, false)
	} else if !handle.Exists() && !related.Exists() {
		return swapped{Frame: f}, nil
	}
	view := l.view()
	return swap(f, present(ids), related, func(id jsondoc.Value) (string, error) {
		if id != handle {
			return view.CallerIDs(ctx, owner.Task)(id)
		}
		task, err := view.Own(ctx, owner.Task, message.Owned{PeerID: string(id.Text())}, owner.Always())
		return task.ID, err
	})
}

// swapEvent fails for a notification or a question about another's task. Origin
// is the call on whose stream it came, if any.
func (l *link) swapEvent(f jsonrpc.Frame, origin *call) (swapped, error) {
	ids := []jsondoc.Value{relatedTask(f)}
	switch method := f.Method(); {
	case l.relay.peer.Owners == nil || f.IsRequest() && aboutTasks(method): // that task is the client's own
		return swapped{Frame: f}, nil
	case strings.HasPrefix(method, notifyTasks) || method == notifyAcknowledged:
		ids = taskIDs(f, false)
	case !ids[0].Exists():
		return swapped{Frame: f}, nil
	}
	view := l.view()
	return swap(f, present(ids), jsondoc.Value{}, func(id jsondoc.Value) (string, error) {
		task, err := l.recognizeEarly(view, string(id.Text()), origin)
		return task.ID, err
	})
}

// recognizeEarly is View.Recognize for news of a task, which can overtake the reply
// that creates the task. The caller gets an unknown task if the news can only be
// theirs: it came from their own child, or on the creating call's stream. Otherwise
// recognizeEarly waits a little for the replies that are still due.
func (l *link) recognizeEarly(view *owner.View, id string, origin *call) (message.Owned, error) {
	creating := l.calls.creating()
	task, err := view.Recognize(l.life, owner.Task, id)
	switch {
	case !errors.Is(err, message.ErrNotOwned) || len(creating) == 0:
		return task, err
	case !l.relay.remote() || origin != nil && origin.createsTask:
		return view.Own(l.life, owner.Task, message.Owned{PeerID: id}, time.Time{})
	}
	waiting, stop := context.WithTimeout(l.life, handleGrace)
	defer stop()
	for _, ended := range creating {
		select {
		case <-ended:
		case <-waiting.Done():
		}
	}
	return view.Recognize(l.life, owner.Task, id)
}

// listTasks answers with the caller's tasks from all the server's pages. The caller
// never sees the server's cursors, which are often the ids of other callers' tasks.
func (l *link) listTasks(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	if req.Params().Get("cursor").Str() != "" {
		return jsonrpc.Frame{}, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: a caller's list of tasks has one page, and no cursor")
	}
	tasks, err := listAll(ctx, pager{l}, req, "tasks", l.relay.limits)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	var listed [][]byte
	for _, task := range tasks {
		if task.Get("taskId").Str() != "" { // without one it is nobody's
			listed = append(listed, task.Raw())
		}
	}
	return newResult(req.Frame, field{"tasks", array(listed...)}), nil
}

// A pager is a link that returns the server's own pages.
type pager struct{ *link }

func (p pager) Call(ctx context.Context, req Request) (jsonrpc.Frame, error) {
	return p.exchange(ctx, req)
}
