package a2a

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

const (
	cardPath     = "/.well-known/agent-card.json"
	cardLifetime = 30 * time.Second

	firstPoll, slowestPoll = 20 * time.Millisecond, time.Second
)

// A Back calls an agent through the gateway's route for it.
type Back struct {
	name   string
	route  bridge.Route
	model  *semantics.Model
	limits message.Limits
	known  atomic.Pointer[abilities]
}

type abilities struct {
	streaming bool
	read      time.Time
}

// NewBack returns the back for the named agent, whose route is at /a2a/NAME.
func NewBack(name string, route bridge.Route, model *semantics.Model, limits message.Limits) *Back {
	return &Back{name: name, route: route, model: model, limits: limits}
}

func (b *Back) do(ctx context.Context, caller message.Caller, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, bridge.LocalOrigin+"/a2a/"+url.PathEscape(b.name)+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("A2A-Version", "1.0")
	for _, h := range message.TraceOf(ctx) {
		req.Header.Set(h.Name, h.Value)
	}
	return b.route.Client(caller).Do(req)
}

func (b *Back) malformed(cause error) error {
	return bridge.Faultf(semantics.BadReply, "agent %q sent an invalid reply: %v", b.name, cause)
}

// Describe implements bridge.Back. An agent need not have a card.
func (b *Back) Describe(ctx context.Context, caller message.Caller) (bridge.Description, error) {
	resp, err := b.do(ctx, caller, http.MethodGet, cardPath, nil)
	if err != nil {
		return bridge.Description{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	raw, err := transport.ReadResponse(resp, b.limits.MessageBytes)
	if err != nil {
		return bridge.Description{}, b.malformed(err)
	}
	card, err := jsondoc.Parse(raw, b.limits.JSONDepth)
	switch {
	case err != nil:
		return bridge.Description{}, b.malformed(err)
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound:
		f := bridge.Faultf(semantics.Unavailable, "%s", card.Get("error", "message").Str())
		f.Refused = resp.StatusCode == http.StatusForbidden
		if resp.StatusCode == http.StatusTooManyRequests {
			f.Cause, f.Busy = semantics.RateLimited, true
		}
		return bridge.Description{}, f
	}
	b.known.Store(&abilities{card.Get("capabilities", "streaming").Kind() == jsondoc.True, time.Now()})
	d := bridge.Description{
		Name: cmp.Or(card.Get("name").Str(), b.name), About: card.Get("description").Str(), Version: card.Get("version").Str(),
		InputTypes: texts(member(card, "defaultInputModes")), OutputTypes: texts(member(card, "defaultOutputModes")),
	}
	d.Uses = bridge.Join(bridge.Dropped(card, cardKeys, cardDetails), bridge.Dropped(card.Get("capabilities"), capabilityKeys, "extensions")...)
	for s := range card.Get("skills").Elems() {
		d.Uses = bridge.Join(d.Uses, bridge.Dropped(s, skillKeys, "")...)
		d.Skills = append(d.Skills, bridge.Skill{
			ID: s.Get("id").Str(), Name: s.Get("name").Str(), About: s.Get("description").Str(),
			Tags: texts(s.Get("tags")), Examples: texts(s.Get("examples")),
		})
	}
	return d, nil
}

func (b *Back) streams(ctx context.Context, caller message.Caller) (bool, error) {
	if known := b.known.Load(); known == nil || time.Since(known.read) > cardLifetime {
		if _, err := b.Describe(ctx, caller); err != nil {
			return false, err
		}
	}
	return b.known.Load().streaming, nil
}

// call makes one call to the agent, and gives every result to the function each, until
// that reports that it has enough.
func (b *Back) call(ctx context.Context, caller message.Caller, method string, params object, each func(jsondoc.Value) (enough bool, err error)) error {
	resp, err := b.do(ctx, caller, http.MethodPost, "", jsonrpc.NewRequest([]byte("1"), method, bridge.JSON(params)).Raw())
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	take := func(raw []byte, err error) (bool, error) {
		var frame jsonrpc.Frame
		if err == nil {
			frame, err = jsonrpc.Parse(raw, b.limits.JSONDepth)
		}
		switch {
		case ctx.Err() != nil && err != nil:
			return false, context.Cause(ctx)
		case err != nil:
			return false, b.malformed(err)
		case frame.Err().Exists():
			return false, bridge.ReadRPCError(b.model, frame.Err())
		}
		return each(frame.Result())
	}
	if transport.MediaType(resp.Header) != "text/event-stream" {
		_, err := take(transport.ReadResponse(resp, b.limits.MessageBytes))
		return err
	}
	for events := transport.NewEventReader(resp.Body, b.limits.MessageBytes); ; {
		event, err := events.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if enough, err := take(event.Data, err); enough || err != nil {
			return err
		}
	}
}

// Send implements bridge.Back. It polls an agent that does not stream, or whose
// stream ends early, so that the task's id is known while it can still be cancelled.
func (b *Back) Send(ctx context.Context, caller message.Caller, req bridge.Request, watch bridge.Watcher) (bridge.Task, error) {
	streams, err := b.streams(ctx, caller)
	if err != nil {
		return bridge.Task{}, err
	}
	if req.Skill != "" {
		req.Metadata = bridge.With(req.Metadata, skillKey, req.Skill)
	}
	method, params := "SendMessage", object{"message": wireMessage{owner.NewID(), roleUser, req.Task, req.Context, writeParts(req.Parts), req.Metadata}}
	f := &follower{back: b, watch: watch, detach: req.Detach}
	switch continues := req.Task != ""; {
	case streams && (continues || !req.Detach):
		method, f.answered = "SendStreamingMessage", continues
	case req.Detach || !continues: // an immediate reply to a follow-up may still show the old question
		params["configuration"] = object{"returnImmediately": true}
	}
	if err := b.call(ctx, caller, method, params, f.take); err != nil {
		return bridge.Task{}, err
	}
	if f.task.State == "" && f.task.ID == "" {
		return bridge.Task{}, b.malformed(errors.New("it has neither a task nor a message"))
	}
	if err := b.poll(ctx, caller, f); err != nil {
		return bridge.Task{}, err
	}
	if req.Task != "" && !f.whole && !req.Detach {
		// The stream held only this turn's artifacts. Fetch the task for the earlier ones, and
		// keep the stream's if that gives no more.
		if all, err := b.Get(ctx, caller, req.Task); err == nil && len(all.Artifacts) > len(f.task.Artifacts) {
			return f.withArtifacts(all.Artifacts), nil
		}
	}
	return f.result(), nil
}

func (b *Back) poll(ctx context.Context, caller message.Caller, f *follower) error {
	for wait := firstPoll; f.running() && !f.detach; wait = min(2*wait, slowestPoll) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
		err := b.call(ctx, caller, "GetTask", object{"id": f.task.ID}, f.takeTask)
		if err := bridge.Outwait(ctx, f.task.ID, err); err != nil {
			return err
		}
	}
	return nil
}

func (b *Back) ask(ctx context.Context, caller message.Caller, method, task string) (bridge.Task, error) {
	f := &follower{back: b, watch: func(bridge.Event) error { return nil }}
	err := b.call(ctx, caller, method, object{"id": task}, f.takeTask)
	return f.result(), err
}

// Get implements bridge.Back.
func (b *Back) Get(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	return b.ask(ctx, caller, "GetTask", task)
}

// Cancel implements bridge.Back.
func (b *Back) Cancel(ctx context.Context, caller message.Caller, task string) (bridge.Task, error) {
	return b.ask(ctx, caller, "CancelTask", task)
}
