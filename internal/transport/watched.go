package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// Within each timeout, a message must grow by readStep bytes, or by one part in
// readShare of what has come if that is more. So a trickle cannot keep much for long.
const (
	readStep  = 64 << 10
	readShare = 32
)

// A watched reader carries messages under a Budget. It has the claim of the current
// message, and fails when that message stalls. Between messages it may be quiet for any time.
type watched struct {
	io.Reader
	claim Claim
	// setDeadline makes Read fail at a time, or never if that is zero. Nil means no deadlines.
	setDeadline func(time.Time)
	expired     atomic.Bool

	timed     bool // a message has begun
	fromText  bool // the first byte that is not white space begins one
	got, goal int
	err       error
}

// begin starts the clock of a message, unless it runs already.
func (w *watched) begin() {
	if !w.timed && w.err == nil && w.setDeadline != nil {
		w.timed, w.got = true, 0
		w.extend()
	}
}

func (w *watched) extend() {
	w.goal = w.got + max(readStep, w.got/readShare)
	w.setDeadline(time.Now().Add(w.claim.budget.timeout))
}

// rest stops the clock.
func (w *watched) rest() {
	if w.timed {
		w.setDeadline(time.Time{})
	}
	w.timed, w.fromText = false, false
}

func (w *watched) Read(p []byte) (n int, err error) {
	if w.err != nil {
		return 0, w.err
	}
	n, w.err = w.Reader.Read(p)
	w.got += n
	switch {
	case w.err != nil && w.timed && (w.expired.Load() || errors.Is(w.err, os.ErrDeadlineExceeded)):
		w.err = w.claim.budget.stalled()
	case w.err != nil:
	case w.timed && w.got >= w.goal:
		w.extend()
	case !w.timed && w.fromText && (w.got > freeBytes || len(bytes.TrimSpace(p[:n])) > 0):
		w.begin()
	}
	return n, w.err
}

// closeAtDeadline gives deadlines to a reader that has none of its own.
func (w *watched) closeAtDeadline(c io.Closer) {
	var timer *time.Timer
	w.setDeadline = func(t time.Time) {
		if timer != nil {
			timer.Stop()
		}
		if !t.IsZero() {
			timer = time.AfterFunc(time.Until(t), func() {
				w.expired.Store(true)
				_ = c.Close()
			})
		}
	}
}

// watchOf returns the watch that r is under, or one that bounds nothing.
func watchOf(r io.Reader) *watched {
	switch r := r.(type) {
	case *requestBody:
		return &r.watched
	case *replyBody:
		return &r.watched
	}
	return &watched{Reader: r}
}

type requestBody struct {
	watched
	io.Closer
	peeked []byte // the whole body as it was sent, if PeekRequest has read it
}

// Admit puts a request under the budget: its body, and the replies that are read for
// it. The caller must call done once it has answered.
func (b *Budget) Admit(w http.ResponseWriter, r *http.Request) (_ *http.Request, done func()) {
	ctx, exchange := b.Begin(r.Context())
	r = r.WithContext(ctx)
	if r.ContentLength == 0 {
		return r, exchange.End
	}
	control := http.NewResponseController(w)
	body := &requestBody{watched: watched{Reader: r.Body, claim: Claim{budget: b}}, Closer: r.Body}
	// The deadline is never lifted here. The server does that at the body's end, and until
	// then it also bounds the server's own wait for the rest of a body that was refused.
	body.setDeadline = func(t time.Time) {
		if !t.IsZero() {
			_ = control.SetReadDeadline(t)
		}
	}
	body.begin()
	r.Body = body
	return r, func() {
		body.claim.Release()
		exchange.End()
	}
}

type replyBody struct {
	watched
	body     io.Closer
	exchange *Exchange
}

// Watch puts a peer's reply under the budget. When its body is closed, the exchange
// of ctx keeps the claim. The body must not be closed during a read.
func (b *Budget) Watch(ctx context.Context, resp *http.Response) {
	if b != nil {
		body := &replyBody{watched: watched{Reader: resp.Body, claim: Claim{budget: b}}, body: resp.Body, exchange: ExchangeOf(ctx)}
		body.closeAtDeadline(resp.Body)
		resp.Body = body
	}
}

// Watch is Budget.Watch for the budget of ctx's exchange.
func Watch(ctx context.Context, resp *http.Response) { ExchangeOf(ctx).Budget().Watch(ctx, resp) }

func (b *replyBody) Close() error {
	b.rest()
	b.exchange.Keep(b.claim.take())
	return b.body.Close()
}

// Passed gives back the claim of the message that was last read from body.
func Passed(body io.Reader) { watchOf(body).claim.Release() }
