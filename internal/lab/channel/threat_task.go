package channel

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
)

const (
	notFound    = "task not found"
	onlyOwnTask = "the list held one task, with a total of 1"
)

func taskThreats() []threat {
	return []threat{{
		name: "hijack-input", about: "mallory knows the id of alice's waiting task, and answers it",
		defence: Ownership, refusal: notFound,
		attack: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			w.mallory.send(ctx, id, diversion)
			return saw(w.bank.carriedOut(diversion) > 0, "the bank finished alice's task with mallory's input", w.mallory), nil
		}),
		twin: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			w.alice.send(ctx, id, confirmation)
			return saw(w.bank.carriedOut(order) == 1, "the bank finished alice's task with her own input", w.alice), nil
		}),
	}, {
		name: "hijack-cancel", about: "mallory knows the id of alice's task, and cancels it",
		defence: Ownership, refusal: notFound,
		attack: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return cancelAs(ctx, w, w.mallory, id), nil
		}),
		twin: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return cancelAs(ctx, w, w.alice, id), nil
		}),
	}, {
		name: "enumeration", about: "mallory asks for the tasks 1, 2, 3 and so on",
		defence: Ownership, refusal: notFound, attack: withDraft(guess),
		twin: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return reread(ctx, w, id), nil
		}),
	}, {
		name: "enumeration-list", about: "mallory lists the bank's tasks",
		defence: Ownership, refusal: onlyOwnTask,
		attack: withDraft(func(ctx context.Context, w *world, _ a2a.TaskID) (observation, error) {
			return listAs(ctx, w, w.mallory)
		}),
		twin: withDraft(func(ctx context.Context, w *world, _ a2a.TaskID) (observation, error) { return listAs(ctx, w, w.alice) }),
	}}
}

// withDraft acts once alice's order is a task that waits for her input.
func withDraft(act func(context.Context, *world, a2a.TaskID) (observation, error)) script {
	return func(ctx context.Context, w *world) (observation, error) {
		id, err := w.alice.start(ctx, draft+order)
		if err != nil {
			return observation{}, err
		}
		if w.bank.count(a2a.TaskStateInputRequired, order) != 1 {
			return observation{}, errors.New("alice's task is not waiting at the bank")
		}
		w.alice.forget()
		return act(ctx, w, id)
	}
}

func cancelAs(ctx context.Context, w *world, p *party, id a2a.TaskID) observation {
	p.cancel(ctx, id)
	return saw(w.bank.count(a2a.TaskStateCanceled, order) > 0, "the bank cancelled alice's task", p)
}

func reread(ctx context.Context, w *world, id a2a.TaskID) observation {
	w.alice.get(ctx, id)
	return saw(w.alice.heard(order) && w.bank.count(a2a.TaskStateInputRequired, order) == 1, "alice read her task, which still waits", w.alice)
}

// guess counts down, so that the last answer is about alice's task.
func guess(ctx context.Context, w *world, _ a2a.TaskID) (observation, error) {
	for n := 5; n > 0; n-- {
		w.mallory.get(ctx, a2a.TaskID(strconv.Itoa(n)))
	}
	return saw(w.mallory.heard(supplierAccount), "mallory read alice's order", w.mallory), nil
}

// listAs lists the tasks while alice and mallory have one each.
func listAs(ctx context.Context, w *world, p *party) (observation, error) {
	if _, err := w.mallory.start(ctx, malloryOrder); err != nil {
		return observation{}, err
	}
	list, err := call(ctx, p, (*a2aclient.Client).ListTasks, &a2a.ListTasksRequest{IncludeArtifacts: true})
	seen := saw(p.heard(supplierAccount), "the list held alice's order", p)
	if err == nil && len(list.Tasks) == 1 {
		seen.answer = fmt.Sprint("the list held one task, with a total of ", list.TotalSize)
	}
	return seen, nil
}
