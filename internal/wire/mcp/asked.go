package mcp

import (
	"cmp"
	"slices"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// asked returns c's arguments, which are missing once it has ended.
func (c *call) asked() jsondoc.Value {
	if v := c.arguments.Load(); v != nil {
		return *v
	}
	return jsondoc.Value{}
}

// askedFor returns the arguments that a result of c answers. For a task's result they
// are those of the call that created the task.
func (l *link) askedFor(c *call, result jsondoc.Value) jsondoc.Value {
	if aboutTasks(c.method) && len(c.tasks) == 1 {
		return l.relay.taskCalls.find(l.caller, c.tasks[0]).arguments
	}
	if id := cmp.Or(result.Get("task", "taskId"), result.Get("taskId")); c.createsTask && id.Exists() {
		l.relay.taskCalls.add(l.caller, id.Str(), taskCall{c.speaker, c.asked()})
	}
	return c.asked()
}

// taskCalls keeps the calls that created the latest tasks.
// It is safe for concurrent use.
type taskCalls struct {
	mu    sync.Mutex
	calls map[callerTask]taskCall
	order []callerTask
}

type callerTask struct{ caller, id string }

type taskCall struct {
	speaker
	arguments jsondoc.Value // missing unless they are short
}

func (t *taskCalls) add(caller message.Caller, id string, c taskCall) {
	const mostTasks, mostBytes = 1024, 4 << 10
	if len(id) > mostBytes {
		return
	}
	own := taskCall{speaker: c.speaker}
	if raw := c.arguments.Raw(); len(id)+len(raw) <= mostBytes {
		own.arguments, _ = jsondoc.Parse(slices.Clone(raw), jsondoc.DefaultDepth) // missing if the call had none
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.calls == nil {
		t.calls = map[callerTask]taskCall{}
	}
	key := callerTask{caller.Name, id}
	if t.calls[key], t.order = own, append(t.order, key); len(t.order) > mostTasks {
		delete(t.calls, t.order[0])
		t.order = t.order[1:]
	}
}

func (t *taskCalls) find(caller message.Caller, id string) taskCall {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls[callerTask{caller.Name, id}]
}
