package a2a

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	wire "crosswire/internal/wire/a2a"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
	"crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/owner"
)

// ContractExtension names the extension by which a card links to its contract.
const ContractExtension = "urn:crosswire:contract:1"

const subscribePoll = 250 * time.Millisecond

// A Front serves a bridge as an agent.
type Front struct {
	bridge  *bridge.Bridge
	options func() wire.Options
}

// NewFront returns the front for b. It asks for the relays' options on each request.
func NewFront(b *bridge.Bridge, options func() wire.Options) *Front {
	return &Front{b, options}
}

// Serve implements bridge.Front, for /a2a/NAME and the paths below it.
func (f *Front) Serve(w http.ResponseWriter, r *http.Request, caller message.Caller, origin string) {
	wantsCard := r.Method != http.MethodPost && (strings.Contains(r.URL.Path, "/.well-known/") || strings.Count(strings.Trim(r.URL.Path, "/"), "/") == 1)
	f.relay(caller, origin, wantsCard).Serve(w, r, caller, origin)
}

// Relay returns a relay that serves one request of that caller. It needs no closing.
func (f *Front) Relay(caller message.Caller, origin string) *wire.Relay {
	return f.relay(caller, origin, false)
}

func (f *Front) relay(caller message.Caller, origin string, withCard bool) *wire.Relay {
	o := f.options()
	o.Gate = bridge.Behind(o.Gate)
	a := &agent{bridge: f.bridge, caller: caller, origin: origin, limits: o.Limits}
	return wire.NewRelay(wire.Peer{Name: f.bridge.Peer, URL: bridge.LocalOrigin, Client: transport.InProcess(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			a.serve(w, r)
		case withCard:
			a.serveCard(w, r)
		default: // the relay only needs to know the dialect, so the peer is spared a listing
			_, _ = w.Write(bridge.JSON(object{"supportedInterfaces": []object{{"url": "/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}}}))
		}
	})}, o)
}

// Close implements bridge.Front. Calls end with their requests.
func (*Front) Close() error { return nil }

// An agent is a bridge as one caller's relay sees it.
type agent struct {
	bridge *bridge.Bridge
	caller message.Caller
	origin string
	limits message.Limits
}

func (a *agent) serveCard(w http.ResponseWriter, r *http.Request) {
	card, err := a.card(r.Context())
	if err != nil {
		transport.FailInProcess(w, &jsonrpc.Error{Message: err.Error()})
		return
	}
	_, _ = w.Write(bridge.JSON(card))
}

func (a *agent) card(ctx context.Context) (object, error) {
	d, err := a.bridge.Describe(ctx, a.caller)
	if err != nil {
		return nil, err
	}
	skills := []object{}
	for _, s := range d.Skills {
		name := cmp.Or(s.Name, s.ID)
		skill := object{"id": s.ID, "name": name, "description": cmp.Or(strings.TrimSpace(s.About), name), "tags": orElse(s.Tags, s.ID)}
		if len(s.Examples) > 0 {
			skill["examples"] = s.Examples
		}
		skills = append(skills, skill)
	}
	link := object{
		"uri": ContractExtension, "description": "This agent is a bridge from " + a.bridge.Contract.From + ". Its contract says what that loses.",
		"params": bridge.WithLosses(bridge.With(nil, bridge.ContractKey, a.origin+a.bridge.ContractPath()), d.Losses),
	}
	return object{
		"name": cmp.Or(d.Name, a.bridge.Peer), "description": cmp.Or(d.About, a.bridge.Peer), "version": cmp.Or(d.Version, "1"), "skills": skills,
		"defaultInputModes":  orElse(d.InputTypes, "text/plain", "application/json"),
		"defaultOutputModes": orElse(d.OutputTypes, "text/plain", "application/json"),
		"capabilities":       object{"streaming": true, "extendedAgentCard": true, "extensions": []object{link}},
	}, nil
}

func orElse(list []string, fallback ...string) []string {
	if len(list) == 0 {
		return fallback
	}
	return list
}

func (a *agent) serve(w http.ResponseWriter, r *http.Request) {
	out, frame := bridge.ReadCall(w, r, a.limits)
	if !frame.IsRequest() {
		return
	}
	ctx, params := message.WithTrace(r.Context(), r.Header.Get), frame.Params()
	out.Reword = wire.WithReason
	task := func(t bridge.Task, err error) { out.Finish(writeTask(t), err) }
	switch method := frame.Method(); {
	case method == "SendMessage" || method == "SendStreamingMessage":
		switch req, err := a.readRequest(params, r.Header); {
		case err != nil:
			out.Finish(nil, err)
		case method == "SendMessage":
			t, err := a.bridge.Send(ctx, a.caller, req, nil)
			t.ID = cmp.Or(t.ID, owner.NewID())
			out.Finish(object{"task": writeTask(t)}, err)
		default:
			s := &stream{out: out}
			req.Detach = false
			s.finish(a.bridge.Send(ctx, a.caller, req, s.event))
		}
	case method == "GetTask":
		task(a.bridge.Get(ctx, a.caller, params.Get("id").Str()))
	case method == "CancelTask":
		task(a.bridge.Cancel(ctx, a.caller, params.Get("id").Str()))
	case method == "SubscribeToTask":
		s := &stream{out: out}
		s.finish(a.subscribe(ctx, params.Get("id").Str(), s))
	case method == "GetExtendedAgentCard":
		out.Finish(a.card(ctx))
	case method == "ListTasks":
		out.Finish(nil, a.bridge.Lack(ctx, a.caller, semantics.TaskListing, semantics.Unsupported))
	case strings.Contains(method, "TaskPushNotificationConfig"):
		out.Finish(nil, a.bridge.Lack(ctx, a.caller, semantics.Push, semantics.NoPush))
	default:
		out.Finish(nil, a.bridge.Raise(semantics.NoSuchMethod, "A2A does not define this method"))
	}
}

func (a *agent) readRequest(params jsondoc.Value, header http.Header) (bridge.Request, error) {
	m, configuration := params.Get("message"), params.Get("configuration")
	parts, err := readParts(m.Get("parts"))
	switch {
	case err != nil:
		return bridge.Request{}, a.bridge.Raise(semantics.InvalidInput, "the message is not valid: %v", err)
	case len(parts) == 0:
		return bridge.Request{}, a.bridge.Raise(semantics.InvalidInput, "the message has no parts")
	}
	skill := cmp.Or(m.Get("metadata", skillKey).Str(), params.Get("metadata", skillKey).Str())
	req := bridge.Request{
		Parts: parts, Task: member(m, "taskId").Str(), Context: member(m, "contextId").Str(), Skill: skill,
		Metadata: bridge.Metadata(func(key string) bool { return key == skillKey && skill != "" }, params.Get("metadata"), m.Get("metadata"),
			undefined(params, "tenant message configuration metadata"), undefined(configuration, configurationKeys), undefined(m, messageKeys)),
		Detach: member(configuration, "returnImmediately").Kind() == jsondoc.True,
	}
	extensions := append(texts(m.Get("extensions")), strings.Split(header.Get("A2A-Extensions"), ",")...)
	for feature, used := range map[semantics.Feature]bool{
		semantics.TaskReferences: len(texts(member(m, "referenceTaskIds"))) > 0,
		semantics.Push:           member(configuration, "taskPushNotificationConfig").Kind() == jsondoc.Object,
		semantics.Extensions: slices.ContainsFunc(extensions, func(uri string) bool {
			return strings.TrimSpace(uri) != "" && strings.TrimSpace(uri) != ContractExtension
		}),
	} {
		if used {
			req.Uses = append(req.Uses, feature)
		}
	}
	return req, nil
}

// subscribe follows a task by asking for it, until it pauses or ends.
func (a *agent) subscribe(ctx context.Context, id string, s *stream) (bridge.Task, error) {
	for shown := ""; ; {
		t, err := a.bridge.Get(ctx, a.caller, id)
		switch phase := t.Meaning.Phase(); {
		case err == nil && phase.Terminal() && shown == "":
			return t, a.bridge.Raise(semantics.Unsupported, "the task has already ended")
		case err != nil || phase != semantics.Running:
			return t, err
		}
		if now := t.State + bridge.Words(t.Status); now != shown {
			shown, t.Artifacts = now, nil
			if err := s.event(bridge.Event{Task: t}); err != nil {
				return t, err
			}
		}
		select {
		case <-ctx.Done():
			return t, context.Cause(ctx)
		case <-time.After(subscribePoll):
		}
	}
}

// A stream writes a task, and then its events.
type stream struct {
	out     *bridge.Answer
	opened  bool
	chunked map[string]bool // the artifacts that were sent as they came
}

func (s *stream) event(e bridge.Event) error {
	t := writeTask(e.Task)
	if !s.opened {
		if s.opened, s.chunked = true, map[string]bool{}; e.Chunk == nil {
			return s.out.Result(object{"task": t})
		}
		if err := s.out.Result(object{"task": t}); err != nil {
			return err
		}
	}
	if t.ID, t.TaskID = "", t.ID; e.Chunk == nil {
		return s.out.Result(object{"statusUpdate": t})
	}
	s.chunked[e.Chunk.ID] = true
	t.Status, t.Artifact, t.Append, t.LastChunk = nil, new(writeArtifact(*e.Chunk)), e.Append, e.Last
	return s.out.Result(object{"artifactUpdate": t})
}

// finish ends the stream with the task or the error. It ignores a failure to write,
// since nobody is left to tell.
func (s *stream) finish(t bridge.Task, err error) {
	if err != nil {
		s.out.Finish(nil, err)
		return
	}
	if t.ID = cmp.Or(t.ID, owner.NewID()); s.opened {
		for _, a := range t.Artifacts {
			if len(a.Parts) > 0 && !s.chunked[a.ID] {
				_ = s.event(bridge.Event{Task: bridge.Task{ID: t.ID, Context: t.Context}, Chunk: &a, Last: true})
			}
		}
		t.Artifacts = nil
	}
	_ = s.event(bridge.Event{Task: t})
}
