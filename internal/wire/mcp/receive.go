package mcp

import (
	"context"
	"errors"
	"fmt"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
)

const maxQuestions = 1024

var errMismatch = errors.New("it sent a response whose id matches no request")

// receive takes a frame from the server. Origin is the call on whose stream it
// came, or nil on a stream that all calls share.
func (l *link) receive(f jsonrpc.Frame, origin *call) {
	switch {
	case f.IsResponse():
		l.receiveResponse(f, origin)
	case f.IsRequest():
		l.receiveQuestion(f, origin)
	default:
		l.receiveNotification(f, origin)
	}
}

// receiveGarbage fails whatever waits for a frame on a shared stream that could
// not be read.
func (l *link) receiveGarbage(raw []byte, cause error) {
	cause = unreadable(cause)
	id, hasMethod := salvage(raw)
	if c, _ := l.calls.byID(id); c != nil && !hasMethod {
		c.finish(outcome{err: cause})
		return
	}
	err := l.fault(l.life, subject{}, cause)
	switch {
	case !hasMethod:
		l.calls.suspect(cause)
	case id.Exists() && l.openQuestion(id, func(error) {}):
		go func() {
			defer l.closeQuestion(id)
			l.answer(subject{}, id, failure(id.Raw(), err))
		}()
	}
}

// unreadable wraps only the text of cause. A *jsonrpc.Error would reach the caller
// with its code, which says that the caller's own request was malformed.
func unreadable(cause error) error {
	return fmt.Errorf("it sent a message that cannot be read: %s", cause.Error())
}

func (l *link) receiveResponse(f jsonrpc.Frame, origin *call) {
	c, _ := l.calls.byID(f.ID())
	switch {
	case origin != nil && (c == origin || f.Err().Exists() && !f.ID().Exists()):
		origin.finish(outcome{reply: f})
	case origin != nil:
		origin.finish(outcome{err: errMismatch})
	case c != nil:
		c.finish(outcome{reply: f})
	default:
		_ = l.fault(l.life, subject{}, errMismatch)
		// Some servers answer notifications, without an id.
		if f.ID().Exists() {
			l.calls.suspect(errMismatch)
		}
	}
}

// attribute returns the subject of a server's notification or question, and the client
// that is to get it. C is the call that it is known to belong to, or nil.
func (l *link) attribute(f jsonrpc.Frame, c *call) (subject, Client) {
	s := subject{speaker: l.users.sole(), method: f.Method(), anyTool: c == nil || c.tool == ""}
	if c != nil {
		s.speaker, s.tasks, s.asked = c.speaker, c.tasks, c.asked()
	}
	if c == nil && (f.IsRequest() || s.method == notifyLog) {
		c = l.calls.likeliest()
	} else if c != nil && mayAsk(c.method) {
		s.anyTool = false
	}
	if c == nil {
		return s, l.client
	}
	s.tool = c.tool
	return s, c.client
}

// passEvent is pass for a server's notification or question.
func (l *link) passEvent(f jsonrpc.Frame, s subject, origin *call) (jsonrpc.Frame, error) {
	own, err := l.swapEvent(f, origin)
	if err != nil {
		return jsonrpc.Frame{}, err
	}
	if id := own.Params().Get("taskId"); id.Exists() {
		started := l.relay.taskCalls.find(l.caller, id.Str())
		if s.asked = started.arguments; started.conversation != "" && (origin == nil || s.conversation == "") {
			s.speaker = started.speaker
		}
	}
	return l.pass(l.life, own, message.Response, s, nil)
}

func (l *link) receiveNotification(f jsonrpc.Frame, origin *call) {
	owner, silent := origin, false
	var restore func(jsonrpc.Frame) jsondoc.Edit
	if c, quiet := l.calls.byToken(f.Params().Get(metaProgress)); c != nil {
		owner, silent = c, quiet
		restore = func(f jsonrpc.Frame) jsondoc.Edit { return put(f.Params(), metaProgress, c.token) }
	} else if c, quiet := l.calls.byID(meta(f).Get(metaSubscription)); c != nil {
		owner, silent = c, quiet
		restore = func(f jsonrpc.Frame) jsondoc.Edit { return put(meta(f), metaSubscription, c.id) }
	}
	if silent {
		return
	}
	s, client := l.attribute(f, owner)
	// The stream and the token may name different calls.
	s.anyTool = s.anyTool || origin != nil && owner != origin
	out, err := l.passEvent(f, s, origin)
	switch {
	case s.method == notifyCancelled:
		l.withdraw(f.Params().Get("requestId"), out)
	case err != nil:
	case restore != nil:
		client.Notify(edit(out, restore(out)))
	default:
		client.Notify(out)
	}
}

// withdraw ends the question, or the subscription, that a server has cancelled. Notice
// is the server's notifications/cancelled, or missing if the gate stopped that.
func (l *link) withdraw(id jsondoc.Value, notice jsonrpc.Frame) {
	l.mu.Lock()
	cancel := l.questions[questionKey(id)]
	l.mu.Unlock()
	c, _ := l.calls.byID(id)
	switch {
	case cancel != nil && notice.Exists():
		cancel(&withdrawal{notice})
	case cancel != nil:
		cancel(context.Canceled)
	case c != nil && c.method == methodListen:
		c.finish(outcome{err: errors.New("it ended the subscription")})
	}
}

func (l *link) receiveQuestion(f jsonrpc.Frame, origin *call) {
	s, client := l.attribute(f, origin)
	ctx, cancel := context.WithCancelCause(l.life)
	if !l.openQuestion(f.ID(), cancel) {
		cancel(nil)
		_ = l.fault(l.life, s, fmt.Errorf("it repeated the id of an open question, or has more than %d open", maxQuestions))
		return
	}
	out, err := l.passEvent(f, s, origin)
	go func() {
		defer cancel(nil)
		var answer jsonrpc.Frame
		if err == nil {
			answer, err = client.Ask(ctx, out)
		}
		if err != nil {
			answer = failure(f.ID().Raw(), err)
		}
		l.closeQuestion(f.ID())
		if ctx.Err() == nil {
			l.answer(s, f.ID(), answer)
		}
	}()
}

// answer sends a client's answer to the server's question. If the answer is stopped on
// its way, the server gets that error in its place.
func (l *link) answer(s subject, id jsondoc.Value, answer jsonrpc.Frame) {
	err := l.post(l.life, Request{Frame: withID(answer, id.Raw())}, s)
	if err == nil || isPeerFailure(err) {
		return
	}
	if l.post(l.life, Request{Frame: failure(id.Raw(), err)}, s) != nil {
		// Nothing may be sent, so only hanging up ends the server's wait.
		l.end(errors.New("its question could not be answered"))
	}
}

func questionKey(id jsondoc.Value) string {
	if key := idKey(id); key != "" {
		return key
	}
	return string(id.Raw())
}

func (l *link) openQuestion(id jsondoc.Value, cancel context.CancelCauseFunc) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.questions[questionKey(id)] != nil || len(l.questions) >= maxQuestions {
		return false
	}
	l.questions[questionKey(id)] = cancel
	return true
}

func (l *link) closeQuestion(id jsondoc.Value) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.questions, questionKey(id))
}
