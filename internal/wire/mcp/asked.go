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
		return l.relay.taskCalls.find(l.caller, c.tasks[0])
	}
	if id := cmp.Or(result.Get("task", "taskId"), result.Get("taskId")); c.createsTask && id.Exists() {
		l.relay.taskCalls.add(l.caller, id.Str(), c.asked())
	}
	return c.asked()
}

// taskCalls keeps the arguments of the calls that created the latest tasks, if they are
// short. It is safe for concurrent use.
type taskCalls struct {
	mu        sync.Mutex
	arguments map[callerTask]jsondoc.Value
	order     []callerTask
}

type callerTask struct{ caller, id string }

func (t *taskCalls) add(caller message.Caller, id string, arguments jsondoc.Value) {
	const mostTasks, mostBytes = 1024, 4 << 10
	if len(id)+len(arguments.Raw()) > mostBytes {
		return
	}
	own, err := jsondoc.Parse(slices.Clone(arguments.Raw()), jsondoc.DefaultDepth)
	if err != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.arguments == nil {
		t.arguments = map[callerTask]jsondoc.Value{}
	}
	key := callerTask{caller.Name, id}
	if t.arguments[key], t.order = own, append(t.order, key); len(t.order) > mostTasks {
		delete(t.arguments, t.order[0])
		t.order = t.order[1:]
	}
}

func (t *taskCalls) find(caller message.Caller, id string) jsondoc.Value {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.arguments[callerTask{caller.Name, id}]
}
