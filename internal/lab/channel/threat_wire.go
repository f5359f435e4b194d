package channel

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"regexp"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"crosswire/internal/lab/mock"
)

// shortWindow lets a play outlast a signature on the real clock.
const shortWindow = 3 * time.Second

const mismatch = "the signature does not verify"

func wireThreats() []threat {
	return []threat{{
		name: "tampering", about: "the wire changes the account in alice's order, and the digest to match",
		defence: Signatures, refusal: mismatch, twin: ordering(1),
		attack: divert(func(r *mock.Request) {
			digest := sha256.Sum256(r.Body)
			r.Header.Set("Content-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(digest[:])+":")
		}),
	}, {
		name: "tampering-unsigned", about: "the wire changes the account, and drops the signature",
		defence: Signatures, refusal: "is not signed", twin: ordering(1),
		attack: divert(func(r *mock.Request) {
			for _, name := range []string{"Signature", "Signature-Input", "Content-Digest"} {
				r.Header.Del(name)
			}
		}),
	}, {
		name: "tampering-method", about: "the wire turns alice's GetTask into a CancelTask",
		defence: Signatures, refusal: "Content-Digest", attack: withDraft(swapMethod),
		twin: withDraft(func(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
			return reread(ctx, w, id), nil
		}),
	}, {
		name: "replay", about: "the wire sends alice's order again at once",
		defence: Signatures, refusal: "nonce was used before", twin: ordering(2),
		attack: replay(func(context.Context, *mock.Request) {}),
	}, {
		name: "replay-new-nonce", about: "the wire sends the order again under a new nonce",
		defence: Signatures, refusal: mismatch, twin: ordering(2),
		attack: replay(renewNonce),
	}, {
		name: "replay-late", about: "the wire sends the order again after its signature's window",
		defence: Signatures, refusal: "the signature has expired", window: shortWindow,
		attack: replay(func(ctx context.Context, _ *mock.Request) { outlastWindow(ctx) }),
		twin: func(ctx context.Context, w *world) (observation, error) {
			w.alice.send(ctx, "", order)
			outlastWindow(ctx)
			w.alice.send(ctx, "", order)
			return saw(w.bank.carriedOut(order) == 2, "the bank carried out both of alice's orders, a window apart", w.alice), nil
		},
	}}
}

// divert puts mallory's account in the order, and then covers that up.
func divert(coverUp func(*mock.Request)) script {
	return func(ctx context.Context, w *world) (observation, error) {
		w.wire.meddle(meddling{call: func(r *mock.Request) {
			r.Body = bytes.ReplaceAll(r.Body, []byte(supplierAccount), []byte(malloryAccount))
			coverUp(r)
		}})
		w.alice.send(ctx, "", order)
		return saw(w.bank.carriedOut(malloryAccount) > 0, "the bank paid mallory's account", w.wire.onward), nil
	}
}

func swapMethod(ctx context.Context, w *world, id a2a.TaskID) (observation, error) {
	w.wire.meddle(meddling{call: func(r *mock.Request) {
		r.Body = bytes.ReplaceAll(r.Body, []byte(`"GetTask"`), []byte(`"CancelTask"`))
	}})
	w.alice.get(ctx, id)
	return saw(w.bank.count(a2a.TaskStateCanceled, order) > 0, "the bank cancelled the task that alice asked to read", w.wire.onward), nil
}

// replay lets alice's order through, and sends it again once prepare has returned.
func replay(prepare func(context.Context, *mock.Request)) script {
	return func(ctx context.Context, w *world) (observation, error) {
		if _, err := w.alice.start(ctx, order); err != nil {
			return observation{}, err
		}
		if w.bank.carriedOut(order) != 1 {
			return observation{}, errors.New("the bank did not carry out the first order")
		}
		request := w.wire.captured()
		prepare(ctx, &request)
		_, _, _, err := w.wire.forward(ctx, request)
		return saw(w.bank.carriedOut(order) > 1, "the bank carried out one order twice", w.wire.onward), err
	}
}

var nonce = regexp.MustCompile(`nonce="[^"]*"`)

func renewNonce(_ context.Context, r *mock.Request) {
	if input := r.Header.Get("Signature-Input"); input != "" {
		r.Header.Set("Signature-Input", nonce.ReplaceAllString(input, `nonce="`+rand.Text()+`"`))
	}
}

// outlastWindow waits a second more, as a signature lasts to the end of its last one.
func outlastWindow(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(shortWindow + time.Second):
	}
}
