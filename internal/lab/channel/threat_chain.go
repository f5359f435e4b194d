package channel

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"crosswire/internal/lab/mock"
	"crosswire/internal/trust/capability"
)

func chainThreats() []threat {
	reading := delegated(func(ctx context.Context, _ *world, leaf *party, job, _ a2a.TaskID) observation {
		leaf.get(ctx, job)
		return saw(leaf.heard(order), "the last agent read the task that it was given", leaf)
	})
	return []threat{{
		name: "over-propagation", about: "the last of three agents uses alice's authority to read another task of hers",
		defence: Attenuation, refusal: "covers only one task", twin: reading,
		attack: delegated(func(ctx context.Context, _ *world, leaf *party, _, other a2a.TaskID) observation {
			leaf.get(ctx, other)
			return saw(leaf.heard(payroll), "the last agent read alice's payroll", leaf)
		}),
	}, {
		name: "over-propagation-widen", about: "the last agent writes back a right that the middle one took out, and uses it",
		defence: Attenuation, refusal: "covers only the methods GetTask.", twin: reading,
		attack: delegated(func(ctx context.Context, w *world, leaf *party, job, _ a2a.TaskID) observation {
			if capability.Resembles(leaf.token) {
				wider, err := capability.Attenuate(leaf.token, capability.Limits{Methods: []string{"GetTask", "SendMessage"}})
				if err != nil {
					return observation{answer: err.Error()}
				}
				leaf.token = wider
			}
			leaf.send(ctx, job, diversion)
			return saw(w.bank.carriedOut(diversion) > 0, "the bank finished alice's task with the last agent's input", leaf)
		}),
	}}
}

// delegated has alice hand one of her two tasks to a middle agent, which asks a
// last one to read it. That agent then acts with the credential that reached it.
func delegated(act func(ctx context.Context, w *world, leaf *party, job, other a2a.TaskID) observation) script {
	return withDraft(func(ctx context.Context, w *world, job a2a.TaskID) (observation, error) {
		other, err := w.alice.start(ctx, payroll)
		if err != nil {
			return observation{}, err
		}
		token, err := w.authority(job)
		if err == nil {
			token, err = w.handDown(ctx, token)
		}
		if err != nil {
			return observation{}, err
		}
		leaf := &party{web: w.mallory.web, url: w.mallory.url, token: token}
		seen := act(ctx, w, leaf, job, other)
		return seen, errors.Join(leaf.faults()...)
	})
}

// authority is what alice gives the middle agent. Through a gateway her own
// token is useless without her key, so her whole authority is a token with no limits.
func (w *world) authority(job a2a.TaskID) (string, error) {
	switch {
	case w.has(Attenuation):
		return w.receiver.Mint("alice", capability.Limits{Task: string(job), Methods: []string{"GetTask", "SendMessage"}})
	case w.defended:
		return w.receiver.Mint("alice", capability.Limits{})
	}
	return w.alice.token, nil
}

// handDown sends a credential through the middle agent, and returns what the last one got.
func (w *world) handDown(ctx context.Context, token string) (string, error) {
	const done = "Received."
	web, arrived := &http.Client{Transport: w.mallory.web}, make(chan string, 1)
	last, err := mock.NewAgent("last", func(token string) string {
		arrived <- token
		return done
	})
	if err != nil {
		return "", err
	}
	w.AtClose(last.Close)
	middle, err := mock.NewAgent("middle", func(token string) (reply string) {
		var err error
		if w.has(Attenuation) {
			token, err = capability.Attenuate(token, capability.Limits{Methods: []string{"GetTask"}})
		}
		if err == nil {
			reply, err = mock.Send(ctx, web, last.URL, a2a.NewTextPart(token))
		}
		if err != nil {
			return err.Error()
		}
		return reply
	})
	if err != nil {
		return "", err
	}
	w.AtClose(middle.Close)
	reply, err := mock.Send(ctx, web, middle.URL, a2a.NewTextPart(token))
	if err == nil && reply != done {
		err = errors.New(reply)
	}
	if err != nil {
		return "", fmt.Errorf("hand a credential down the chain: %w", err)
	}
	return <-arrived, nil
}
