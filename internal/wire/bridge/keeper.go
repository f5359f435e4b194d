package bridge

import (
	"context"
	"slices"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/owner"
)

const (
	keepTime  = time.Hour // of a task that is not running
	keptTasks = 256       // for each caller
)

// A Step runs a call until it ends or pauses. The Keeper sets the ID of the task that
// it returns. On a pause it also returns the Step that takes the answer. With an error
// it may return itself, to say that the task stays paused as it was.
type Step func(ctx context.Context, req Request, watch Watcher) (Task, Step, error)

// A Keeper makes tasks of the calls of a protocol that has none, and holds them
// in memory. A task is seen only under the flow and the token that made it, since
// reading it again does not pass the gate.
type Keeper struct {
	model   *semantics.Model
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	tasks map[string][]*kept // by the caller's name, oldest first
}

type kept struct {
	caller message.Caller
	task   Task
	next   Step
	stop   context.CancelFunc // nil unless a step runs
	expiry *time.Timer
}

// NewKeeper returns a Keeper that names states as the model does.
func NewKeeper(model *semantics.Model) *Keeper {
	k := &Keeper{model: model, tasks: map[string][]*kept{}}
	k.life, k.end = context.WithCancel(context.Background())
	return k
}

func (k *Keeper) in(meaning semantics.Meaning, t Task, status ...Part) Task {
	state, _ := k.model.Show(meaning)
	return Task{ID: t.ID, Context: t.Context, State: state.Name, Status: status}
}

// Run is Back.Send. A request that names no task starts with first.
func (k *Keeper) Run(ctx context.Context, caller message.Caller, req Request, watch Watcher, first Step) (Task, error) {
	events, left := make(chan Event), make(chan struct{})
	defer close(left)
	started, done, err := k.start(ctx, caller, req, first, func(e Event) {
		select {
		case events <- e:
		case <-left:
		}
	})
	if err != nil || req.Detach {
		return started, err
	}
	for err = watch(Event{Task: started}); err == nil; {
		select {
		case e := <-events:
			err = watch(e)
		case o := <-done:
			return o.task, o.err
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return Task{}, err
}

type outcome struct {
	task Task
	err  error
}

func (k *Keeper) start(ctx context.Context, caller message.Caller, req Request, first Step, tell func(Event)) (Task, <-chan outcome, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, err := k.find(caller, req.Task)
	if req.Task == "" {
		t, err = k.add(caller, req.Context, first)
	}
	switch {
	case err != nil:
		return Task{}, nil, err
	case k.life.Err() != nil:
		return Task{}, nil, Faultf(semantics.Unavailable, "the gateway is stopping or reloading; try again")
	case t.next == nil:
		return Task{}, nil, Faultf(semantics.Unsupported, "the task is not waiting for a message")
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // a step outlives its request, and stays in its trace
	before, step, done := t.task, t.next, make(chan outcome, 1)
	t.task, t.next, t.stop = k.in(semantics.Working, before), nil, stop
	k.running.Go(func() {
		defer stop()
		defer context.AfterFunc(k.life, stop)()
		task, next, err := step(ctx, req, func(e Event) error {
			e.ID, e.Context = before.ID, before.Context
			k.note(t, e.Status)
			tell(e)
			return nil
		})
		done <- k.settle(t, before, outcome{task, err}, next)
	})
	return t.task, done, nil
}

// note keeps a running task's latest news, for a caller who polls.
func (k *Keeper) note(t *kept, status []Part) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if t.stop != nil && len(status) > 0 {
		t.task.Status = status
	}
}

// settle stores how a step ended, unless its task was cancelled first.
func (k *Keeper) settle(t *kept, before Task, o outcome, next Step) outcome {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch o.task.ID, o.task.Context = before.ID, before.Context; {
	case t.stop == nil:
		return outcome{task: t.task}
	case o.err == nil:
		t.task, t.next = o.task, next
	case next != nil && before.State != "":
		t.task, t.next = before, next
	default:
		t.task = k.in(semantics.Errored, before, Part{Text: o.err.Error()})
	}
	t.stop = nil
	t.expiry.Reset(keepTime)
	return o
}

// add makes room by forgetting the caller's oldest task that has ended.
func (k *Keeper) add(caller message.Caller, conversation string, first Step) (*kept, error) {
	own := k.tasks[caller.Name]
	if len(own) >= keptTasks {
		i := slices.IndexFunc(own, func(t *kept) bool { return t.stop == nil && t.next == nil })
		if i < 0 {
			return nil, Faultf(semantics.RateLimited, "this caller has %d unfinished tasks at this peer, which is the limit", keptTasks)
		}
		own[i].expiry.Stop()
		own = slices.Delete(own, i, i+1)
	}
	t := &kept{caller: caller, task: Task{ID: owner.NewID(), Context: conversation}, next: first}
	t.expiry = time.AfterFunc(keepTime, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.tasks[caller.Name] = slices.DeleteFunc(k.tasks[caller.Name], func(o *kept) bool { return o == t && t.stop == nil })
	})
	k.tasks[caller.Name] = append(own, t)
	return t, nil
}

func (k *Keeper) find(caller message.Caller, id string) (*kept, error) {
	for _, t := range k.tasks[caller.Name] {
		if t.caller.Key() == caller.Key() && t.task.ID == id {
			return t, nil
		}
	}
	return nil, Faultf(semantics.NotFound, "task not found")
}

// Get implements Back.
func (k *Keeper) Get(_ context.Context, caller message.Caller, id string) (Task, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, err := k.find(caller, id)
	if err != nil {
		return Task{}, err
	}
	return t.task, nil
}

// Cancel implements Back. It ends the context of the task's step.
func (k *Keeper) Cancel(_ context.Context, caller message.Caller, id string) (Task, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	t, err := k.find(caller, id)
	switch {
	case err != nil:
		return Task{}, err
	case t.stop != nil:
		t.stop()
	case t.next == nil:
		return Task{}, Faultf(semantics.NotCancelable, "the task has already ended")
	case k.life.Err() == nil:
		step := t.next
		k.running.Go(func() {
			ctx, stop := context.WithTimeout(k.life, cancelTimeout)
			defer stop()
			_, _, _ = step(ctx, Request{Withdrawn: true}, func(Event) error { return nil }) // nobody waits for it
		})
	}
	t.task, t.next, t.stop = k.in(semantics.Cancelled, t.task), nil, nil
	t.expiry.Reset(keepTime)
	return t.task, nil
}

// Close ends every step, waits for them, and forgets every task.
func (k *Keeper) Close() error {
	k.mu.Lock()
	k.end()
	k.mu.Unlock()
	k.running.Wait()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, own := range k.tasks {
		for _, t := range own {
			t.expiry.Stop()
		}
	}
	clear(k.tasks)
	return nil
}
