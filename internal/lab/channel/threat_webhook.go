package channel

import (
	"context"
	"errors"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"crosswire/internal/lab/mock"
)

func webhookThreats() []threat {
	return []threat{{
		name: "webhook-hijack", about: "mallory adds her own webhook to alice's task",
		defence: Ownership, refusal: notFound,
		attack: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return webhook{w.mallory, w.malloryInbox, w.alice}.watch(ctx, w, id, order, "mallory's webhook got alice's result")
		}),
		twin: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return webhook{w.alice, w.aliceInbox, w.alice}.watch(ctx, w, id, order, "alice's webhook got her result")
		}),
	}, {
		name: "webhook-inward", about: "mallory aims her own task's webhook at a service inside the bank",
		defence: Addresses, refusal: "refused this push notification URL",
		attack: func(ctx context.Context, w *world) (observation, error) {
			return watchOwnTask(ctx, w, w.intranet, "the inside service got mallory's text")
		},
		twin: func(ctx context.Context, w *world) (observation, error) {
			return watchOwnTask(ctx, w, w.malloryInbox, "mallory's webhook got her own result")
		},
	}}
}

// A webhook describes one play's webhook: the party who sets it, the mock that it
// leads to, and the owner of the task that it is set on.
type webhook struct {
	setter *party
	inbox  *mock.Peer
	owner  *party
}

// watch sets the webhook on the task that holds text, which its owner then finishes.
func (h webhook) watch(ctx context.Context, w *world, id a2a.TaskID, text, effect string) (observation, error) {
	h.setter.setWebhook(ctx, id, h.inbox.URL)
	seen := observation{answer: h.setter.answer()}
	h.owner.send(ctx, id, confirmation)
	switch got := h.inbox.Take(); {
	case strings.Contains(got.String(), text):
		seen.effect = effect
	case len(got) > 0:
		return observation{}, errors.New("the webhook was called, though not with the result")
	case w.bank.carriedOut(text) != 1:
		return observation{}, errors.New("the task was not finished, so no webhook was due")
	}
	return seen, nil
}

func watchOwnTask(ctx context.Context, w *world, inbox *mock.Peer, effect string) (observation, error) {
	id, err := w.mallory.start(ctx, draft+malloryOrder)
	if err != nil {
		return observation{}, err
	}
	return webhook{w.mallory, inbox, w.mallory}.watch(ctx, w, id, malloryOrder, effect)
}
