package acp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/acp"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

// pollInterval is for a server that answers a request for a stream with a run that goes on.
const pollInterval = 500 * time.Millisecond

// A Back calls an ACP agent through its relay.
type Back struct {
	name  string
	relay func() (*acp.Relay, error)
	model *semantics.Model
}

// NewBack returns a Back that asks for the agent's current relay at each call.
func NewBack(name string, relay func() (*acp.Relay, error), model *semantics.Model) *Back {
	return &Back{name, relay, model}
}

// Describe implements bridge.Back.
func (b *Back) Describe(ctx context.Context, caller message.Caller) (d bridge.Description, err error) {
	err = b.ask(ctx, &acp.Request{Caller: caller, Op: acp.GetAgent, ID: b.name}, func(rep acp.Reply) error {
		m := rep.Body
		d = bridge.Description{
			Name: b.name, About: m.Get("description").Str(), Losses: bridge.ReadLosses(m.Get("metadata", bridge.LossesKey)),
			InputTypes: texts(m.Get("input_content_types")), OutputTypes: texts(m.Get("output_content_types")),
		}
		d.Uses = bridge.Join(bridge.Dropped(m, "name description input_content_types output_content_types metadata", "status"),
			bridge.Dropped(m.Get("metadata"), "tags", manifestDetails)...)
		d.Skills = []bridge.Skill{{ID: b.name, Name: b.name, About: d.About, Tags: texts(m.Get("metadata", "tags"))}}
		return nil
	})
	return d, err
}

const manifestDetails = "annotations documentation license programming_language natural_languages framework capabilities domains " +
	"created_at updated_at author contributors links dependencies recommended_models"

func texts(list jsondoc.Value) (all []string) {
	for item := range list.Elems() {
		all = append(all, item.Str())
	}
	return all
}

// Get implements bridge.Back.
func (b *Back) Get(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	return b.follow(ctx, &acp.Request{Caller: caller, Op: acp.GetRun, ID: task}, nil)
}

// Cancel implements bridge.Back.
func (b *Back) Cancel(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	return b.follow(ctx, &acp.Request{Caller: caller, Op: acp.CancelRun, ID: task}, nil)
}

// Send implements bridge.Back.
func (b *Back) Send(ctx context.Context, caller message.Caller, req bridge.Request, watch bridge.Watcher) (bridge.Task, error) {
	request, err := b.request(ctx, caller, req)
	if err != nil {
		return bridge.Task{}, err
	}
	t, err := b.follow(ctx, request, watch)
	for err == nil && !req.Detach && b.running(t) {
		if err = watch(bridge.Event{Task: bridge.Task{ID: t.ID, Context: t.Context, State: t.State}}); err != nil {
			break
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(pollInterval):
			if now, failed := b.Get(ctx, caller, t.ID); failed == nil {
				t = now
			} else {
				err = bridge.Outwait(ctx, t.ID, failed)
			}
		}
	}
	return t, err
}

func (b *Back) running(t bridge.Task) bool {
	state, _ := b.model.State(t.State)
	return state.Meaning.Phase() == semantics.Running
}

func (b *Back) request(ctx context.Context, caller message.Caller, req bridge.Request) (*acp.Request, error) {
	request := &acp.Request{Caller: caller, Op: acp.CreateRun, ID: req.Task}
	input, body := wireMessage{"user", writeParts(req.Parts)}, map[string]any{"mode": acp.Stream}
	if req.Detach {
		body["mode"] = acp.Async
	}
	switch {
	case req.Task != "":
		// Check the run's state first: the SDK would restart a run that has ended since its
		// pause.
		if t, err := b.Get(ctx, caller, req.Task); err != nil {
			return nil, err
		} else if t.State != "awaiting" {
			return nil, bridge.Faultf(semantics.Unsupported, "the task is not waiting for a message")
		}
		request.Op, body["await_resume"] = acp.ResumeRun, wireAwait{"message", input}
	case req.Context != "" && !acp.IsUUID(req.Context):
		return nil, bridge.Faultf(semantics.InvalidInput, "%q speaks ACP, in which a context is a UUID: use one, or that of an earlier task", b.name)
	case req.Context != "":
		body["session_id"] = req.Context
		fallthrough
	default:
		body["agent_name"], body["input"] = b.name, []wireMessage{input}
	}
	request.Body = jsondoc.MustParse(bridge.JSON(body))
	return request, nil
}

// follow returns the run as the last reply has it, and shows watch what comes before.
func (b *Back) follow(ctx context.Context, request *acp.Request, watch bridge.Watcher) (bridge.Task, error) {
	t, r, chunks := bridge.Task{ID: request.ID, State: "in-progress"}, new(reader), 0
	var losses []message.Loss
	err := b.ask(ctx, request, func(rep acp.Reply) error {
		var e bridge.Event
		if rep.Event {
			r.noteUndefined(rep.Body, "type run message part generic")
			r.noteUndefined(rep.Body.Get("message"), messageKeys)
		}
		switch kind, news := rep.Body.Get("type").Str(), rep.Body.Get("generic", statusKey); {
		case !rep.Event:
			t = r.run(rep.Body)
		case strings.HasPrefix(kind, "run."):
			t = r.run(rep.Body.Get("run"))
		case kind == "message.part":
			if parts := r.part(rep.Body.Get("part")); parts != nil {
				e.Chunk, e.Append = &bridge.Artifact{ID: outputID, Parts: parts}, chunks > 0
				chunks++
			}
		case kind == "message.created" || kind == "message.completed":
			return nil
		case news.Exists():
			e.Status = r.parts(news)
		default:
			r.uses = append(r.uses, semantics.GenericEvents)
			return nil
		}
		if r.err != nil {
			return bridge.Faultf(semantics.BadReply, "agent %q sent a run in which %v", b.name, r.err)
		}
		e.ID, e.Context, e.State, e.Losses = t.ID, t.Context, t.State, bridge.ReadLosses(rep.Body.Get(bridge.LossesKey))
		if losses = append(losses, e.Losses...); !rep.Event || !b.running(t) {
			return nil
		}
		return watch(e)
	})
	t.Uses, t.Losses = r.uses, append(losses, t.Losses...)
	return t, err
}

const outputID = "output"

func (r *reader) run(run jsondoc.Value) bridge.Task {
	r.noteUndefined(run, "run_id agent_name session_id status await_request output error created_at finished_at "+statusKey)
	r.noteUndefined(run.Get("error"), "code message data")
	t := bridge.Task{
		ID: run.Get("run_id").Str(), Context: run.Get("session_id").Str(), State: run.Get("status").Str(),
		Status: r.parts(run.Get(statusKey)), Losses: bridge.ReadLosses(run.Get(bridge.LossesKey)),
	}
	if parts := r.messages(run.Get("output")); parts != nil {
		t.Artifacts = []bridge.Artifact{{ID: outputID, Parts: parts}}
	}
	// The SDK leaves the last await_request in a run that has gone on.
	if t.State == "awaiting" {
		t.Status = r.await(run.Get("await_request"))
	}
	if e := run.Get("error"); present(e) {
		t.Status = append([]bridge.Part{{Text: fmt.Sprintf("%s (%s)", e.Get("message").Str(), e.Get("code").Str())}}, asText(e.Get("data"))...)
	}
	return t
}

// ask sends a request, and gives the function each every reply that is not an error.
func (b *Back) ask(ctx context.Context, request *acp.Request, each func(acp.Reply) error) error {
	relay, err := b.relay()
	if err != nil {
		return err
	}
	err = relay.Answer(ctx, request, func(rep acp.Reply) error {
		if rep.Status >= http.StatusBadRequest {
			return b.fault(rep.Body)
		} else if rep.Event && rep.Body.Get("type").Is("error") {
			return b.fault(rep.Body.Get("error"))
		}
		return each(rep)
	})
	if own, ok := errors.AsType[*acp.Error](err); ok {
		return bridge.Faultf(b.model.FaultOf(own.Status).Cause, "%s", own.Message)
	} else if err != nil {
		return bridge.FromConduit(err)
	}
	return nil
}

func (b *Back) fault(e jsondoc.Value) error {
	f := &bridge.Fault{Message: e.Get("message").Str(), Refused: e.Get("data", "reason").Is("refused"), Losses: bridge.ReadLosses(e.Get("data", bridge.LossesKey))}
	if data := e.Get("data"); present(data) {
		f.Data = data.Raw()
	}
	var known bool
	if f.Fault, known = b.model.Fault(e.Get("code").Str()); !known {
		f.Fault, f.Message = b.model.Raise(semantics.Internal), fmt.Sprintf("%s (the peer's error code was %q)", f.Message, e.Get("code").Str())
	}
	return f
}
