package mcp

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"crosswire/internal/wire/jsonrpc"
)

const (
	// parkTime is how long a call waits for its client to come back with input.
	parkTime = 10 * time.Minute
	// stuckWait is how long a call that cannot carry a question runs before the
	// server is taken to be waiting for the answer to one.
	stuckWait = 2 * time.Second
)

// A question is a stateful server's request that waits for a stateless client.
type question struct {
	frame    jsonrpc.Frame
	answered chan outcome
}

func (q *question) refuse(why string) {
	q.answered <- outcome{err: jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "%s", why)}
}

// An exchange is one call to a stateful server, which a stateless client sees as
// several attempts: each question ends one with input_required.
type exchange struct {
	owner     *toStateful
	attempt   atomic.Pointer[Request] // nil between attempts
	questions chan *question
	life      context.Context // ends with the call
	cancel    context.CancelCauseFunc
	done      chan outcome

	// Only the attempt that holds the exchange uses these.
	about   string
	started bool
	open    *question
	asked   int
	expiry  *time.Timer
}

// unasked returns the Client for what the server sends outside any call.
func (t *toStateful) unasked() *exchange {
	return &exchange{owner: t, questions: t.stray, life: t.life}
}

// Notify implements Client.
func (e *exchange) Notify(f jsonrpc.Frame) {
	req := e.attempt.Load()
	switch method := f.Method(); {
	case method == notifyTools || method == notifyPrompts || method == notifyResources || method == notifyUpdated:
		e.owner.broadcast(f)
	case req == nil:
	case method == notifyLog:
		wanted := slices.Index(logLevels, meta(req.Frame).Get(metaLogLevel).Str())
		if wanted >= 0 && slices.Index(logLevels, f.Params().Get("level").Str()) >= wanted {
			req.clientOr(e.owner.client).Notify(f)
		}
	case method == notifyProgress:
		// Each attempt has a token of its own.
		if token := meta(req.Frame).Get(metaProgress); token.Exists() {
			req.clientOr(e.owner.client).Notify(edit(f, put(f.Params(), metaProgress, token.Raw())))
		}
	default:
		req.clientOr(e.owner.client).Notify(f)
	}
}

// Ask implements Client. A question that outlasts its call waits for another.
func (e *exchange) Ask(ctx context.Context, f jsonrpc.Frame) (jsonrpc.Frame, error) {
	if capabilityFor(f.Method()) == "" {
		return nobody{}.Ask(ctx, f)
	}
	q := &question{frame: f, answered: make(chan outcome, 1)}
	queue, ended := e.questions, e.life.Done()
	for {
		select {
		case queue <- q:
			queue, ended = nil, nil
		case <-ended:
			queue, ended = e.owner.stray, nil
		case o := <-q.answered:
			return o.reply, o.err
		case <-ctx.Done():
			return jsonrpc.Frame{}, context.Cause(ctx)
		}
	}
}

// callPlainly makes a call that may not answer with input_required.
func (t *toStateful) callPlainly(ctx context.Context, s *heldSession, req Request) (jsonrpc.Frame, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer time.AfterFunc(stuckWait, func() {
		for {
			select {
			case q := <-t.stray:
				q.refuse("a stateless client can be asked only while it calls a tool, gets a prompt or reads a resource")
			case <-ctx.Done():
				return
			}
		}
	}).Stop()
	e, out := t.unasked(), unstamp(req)
	e.attempt.Store(&req)
	out.Client = e
	return s.conn.Call(ctx, out)
}

// converse runs one attempt: until the call ends, or the server asks something.
func (t *toStateful) converse(ctx context.Context, s *heldSession, req Request) (jsonrpc.Frame, error) {
	e, err := t.resume(req)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	e.attempt.Store(&req)
	if q := e.open; q != nil {
		answer := req.Params().Get("inputResponses", strconv.Itoa(e.asked))
		if !answer.Exists() {
			return t.park(e, req), nil
		}
		e.open = nil
		q.answered <- outcome{reply: jsonrpc.NewResult(q.frame.ID().Raw(), answer.Raw())}
	}
	for {
		q := e.next(ctx, s, req)
		switch {
		case q == nil && ctx.Err() != nil:
			e.cancel(context.Cause(ctx))
			return jsonrpc.Frame{}, context.Cause(ctx)
		case q == nil:
			o := <-e.done
			return o.reply, o.err
		case !meta(req.Frame).Get(metaCapabilities, capabilityFor(q.frame.Method())).Exists():
			q.refuse("the client does not support " + q.frame.Method())
		default:
			e.open = q
			e.asked++
			return t.park(e, req), nil
		}
	}
}

// next returns the next question, or nil once the call or ctx has ended.
func (e *exchange) next(ctx context.Context, s *heldSession, req Request) *question {
	if e.started {
		req.sent()
	} else {
		// A server that asked for roots at the start wants them before it works.
		select {
		case q := <-e.owner.stray:
			return q
		default:
		}
		e.started = true
		out := unstamp(req)
		out.Client = e
		go func() {
			reply, err := s.conn.Call(e.life, out)
			e.done <- outcome{reply, err}
			e.cancel(nil)
		}()
	}
	select {
	case q := <-e.questions:
		return q
	case q := <-e.owner.stray:
		return q
	case <-e.life.Done():
	case <-ctx.Done():
	}
	return nil
}

// resume returns the exchange that req's requestState names, or a new one.
func (t *toStateful) resume(req Request) (*exchange, error) {
	about := req.Method() + " " + mirroredName(req.Frame).Str()
	state := req.Params().Get("requestState").Str()
	if state == "" {
		e := &exchange{owner: t, about: about, questions: make(chan *question), done: make(chan outcome, 1)}
		e.life, e.cancel = context.WithCancelCause(t.life)
		return e, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.parked[state]
	if e == nil || e.about != about || !e.expiry.Stop() {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "invalid params: requestState is unknown, used or expired; make the call anew")
	}
	delete(t.parked, state)
	return e, nil
}

// park keeps e under a state that works once, and asks the client e's question.
func (t *toStateful) park(e *exchange, req Request) jsonrpc.Frame {
	e.attempt.Store(nil)
	q, state := e.open, rand.Text()
	params := q.frame.Params().Raw()
	if params == nil {
		params = object() // the Go SDK cannot read an input request without them
	}
	input := object(text("method", q.frame.Method()), field{"params", params})
	reply := jsonrpc.NewResult(req.ID().Raw(), object(text("resultType", "input_required"),
		field{"inputRequests", object(field{strconv.Itoa(e.asked), input})}, text("requestState", state)))
	t.mu.Lock()
	defer t.mu.Unlock()
	t.parked[state] = e
	e.expiry = time.AfterFunc(parkTime, func() {
		t.mu.Lock()
		delete(t.parked, state)
		t.mu.Unlock()
		q.refuse("the client did not answer")
		e.cancel(nil)
	})
	return reply
}
