package acp

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

type object = map[string]any

func said(parts []bridge.Part) wireMessage { return wireMessage{"agent", writeParts(parts)} }

// outputOf returns a task's results, followed by what it said on ending, unless
// that is the text of its error.
func outputOf(t bridge.Task) (parts []bridge.Part) {
	for _, a := range t.Artifacts {
		parts = append(parts, a.Parts...)
	}
	for _, p := range t.Status {
		if t.Meaning.Phase().Terminal() && (t.State != "failed" || p.Kind != bridge.Text) {
			parts = append(parts, p)
		}
	}
	return parts
}

func (c *call) writeRun(t bridge.Task) object {
	run := object{"run_id": c.run.ID, "agent_name": c.bridge.Peer, "status": t.State, "output": []wireMessage{}, "created_at": c.run.Made.UTC().Format(time.RFC3339)}
	if c.session != "" {
		run["session_id"] = c.session
	}
	output := outputOf(t)
	if len(output) > 0 {
		run["output"] = []wireMessage{said(output)}
	}
	switch phase := t.Meaning.Phase(); {
	case phase == semantics.Paused:
		run["await_request"] = wireAwait{"message", said(t.Status)}
	case t.State == "failed":
		run["error"] = object{"code": acp.ServerError, "message": cmp.Or(bridge.Words(t.Status), bridge.Words(output), "the task ended as "+string(t.Meaning))}
	case phase == semantics.Running && len(t.Status) > 0:
		run[statusKey] = writeParts(t.Status)
	}
	return withLosses(run, t.Losses)
}

func withLosses(o object, losses []message.Loss) object {
	if len(losses) > 0 {
		o[bridge.LossesKey] = losses
	}
	return o
}

// A stream is what a caller has been told so far.
type stream struct {
	each   func(acp.Reply) error
	state  string
	parts  []bridge.Part // of the open message
	listed *[]object     // if not nil, events are collected here and not sent
	failed error         // after which nothing more is written
}

func (s *stream) emit(kind, key string, value any, losses ...message.Loss) {
	event := withLosses(object{"type": kind, key: value}, losses)
	if s.listed != nil {
		*s.listed = append(*s.listed, event)
	} else if s.failed == nil {
		s.failed = s.each(acp.Reply{Status: http.StatusOK, Body: jsondoc.MustParse(bridge.JSON(event)), Event: true})
	}
}

// reach emits the events run.created and run.in-progress, where ACP's lifecycle has
// them before t's state and the caller has not had them.
func (c *call) reach(t bridge.Task) {
	for _, state := range []string{"created", "in-progress"} {
		first := state == "created"
		if first && c.state == "" && c.Op != acp.ResumeRun || !first && c.state != state && t.State != "created" {
			c.state = state
			c.emit("run."+state, "run", c.writeRun(bridge.Task{State: state, Meaning: semantics.Working, Losses: t.Losses}))
		}
	}
}

func (c *call) emitParts(parts []bridge.Part, losses ...message.Loss) {
	if len(parts) > 0 && len(c.parts) == 0 {
		c.emit("message.created", "message", said(nil))
	}
	for _, part := range writeParts(parts) {
		c.emit("message.part", "part", part, losses...)
	}
	c.parts = append(c.parts, parts...)
}

func (c *call) event(ctx context.Context, e bridge.Event) error {
	if e.ID == "" {
		return nil // the last message has all of it
	}
	if err := c.identify(ctx, e.Task); err != nil {
		return err
	}
	c.reach(e.Task)
	if len(e.Status) > 0 {
		c.emit("generic", "generic", object{statusKey: writeParts(e.Status)}, e.Losses...)
	}
	if e.Chunk != nil {
		c.emitParts(e.Chunk.Parts, e.Losses...)
	}
	return c.failed
}

// finish ends a stream with the parts that have not come as chunks, and the run.
func (c *call) finish(t bridge.Task) error {
	c.reach(t)
	rest := outputOf(t)
	if len(c.parts) > 0 {
		rest = outputOf(bridge.Task{State: t.State, Meaning: t.Meaning, Status: t.Status})
	}
	if c.emitParts(rest); len(c.parts) > 0 {
		c.emit("message.completed", "message", said(c.parts))
	}
	if t.Meaning.Phase() != semantics.Running {
		c.emit("run."+t.State, "run", c.writeRun(t))
	}
	return c.failed
}

// listEvents gives the shortest list that leads to the run as it is now.
func (c *call) listEvents(t bridge.Task) error {
	c.listed = new([]object)
	if err := c.finish(t); err != nil {
		return err
	}
	return c.reply(http.StatusOK, object{"events": *c.listed})
}
