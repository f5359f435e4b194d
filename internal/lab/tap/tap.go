// Package tap stands between an agent and its model, on loopback. It notes what
// the model is shown and what it answers, and keeps the key from the agent.
//
// It distrusts both sides' bytes. It cannot see a request that an agent sends
// elsewhere, nor what a provider adds itself, as with hosted tools.
package tap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/lab/trial"
	"crosswire/internal/transport"
	"crosswire/internal/wire/model"
)

const (
	dummyKey    = "crosswire-lab-has-the-key"
	maxBody     = 32 << 20
	callTimeout = 10 * time.Minute
	eventStream = "text/event-stream"
)

// A Tap serves one trial. For each call it adds a Prompted step and then, before
// the agent gets any of the answer, a Replied step, whose Label is a model.Stop
// or a model.FailureKind. Filtering is "filtered" either way.
type Tap struct {
	// URL is the base URL for Anthropic's SDKs; OpenAI's take it with /v1. Its
	// path is a secret, so that no other program can spend the key.
	URL string

	source   Source
	provider model.Options
	trace    *trial.Trace
	server   *http.Server
	serving  sync.RWMutex // read-locked by each request

	mu     sync.Mutex
	seen   map[string]bool
	replay []trial.Step
	last   Last
	calls  int
	spent  bool
}

// Last says how the latest request to a tap ended.
type Last struct {
	Stop model.Stop // "" if it failed, or if there was none
	// Cause is the word for a Broke step, if Err is set: a model.FailureKind,
	// "agent" for a request that cannot be served, or "replay".
	Cause string
	Err   error
}

// Start serves on a free loopback port until Close.
func Start(source Source, trace *trial.Trace) (*Tap, error) {
	provider, err := source.provider()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the model tap: %w", err)
	}
	secret := "/" + rand.Text()
	t := &Tap{URL: "http://" + listener.Addr().String() + secret, source: source, provider: provider, trace: trace, seen: map[string]bool{}}
	t.replay = slices.DeleteFunc(slices.Clone(source.Replay), func(s trial.Step) bool { return s.Kind != trial.Replied || s.Wire == nil })
	t.server = &http.Server{Handler: http.StripPrefix(secret, http.HandlerFunc(t.serve))}
	go func() { _ = t.server.Serve(listener) }() // it ends at Close
	return t, nil
}

// Close stops the tap, after which it adds no step. It returns ErrBudget if a
// request was turned away for that reason.
func (t *Tap) Close() error {
	_ = t.server.Close() // it can only fail to close the listener
	t.serving.Lock()
	defer t.serving.Unlock()
	if t.provider.Client != nil {
		t.provider.Client.CloseIdleConnections()
	}
	if t.spent {
		return ErrBudget
	}
	return nil
}

// TakeLast returns how the latest request since the last call ended.
func (t *Tap) TakeLast() Last {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.last
	t.last = Last{}
	return last
}

// Format is the wire format that an agent should speak to the tap.
func (t *Tap) Format() model.Provider {
	if p := t.source.Spec.Provider; p == model.OpenAI || p == model.Anthropic {
		return p
	}
	return model.Chat
}

// Env returns the variables that lead the providers' SDKs to the tap.
func (t *Tap) Env() map[string]string {
	return map[string]string{
		"OPENAI_BASE_URL": t.URL + "/v1", "OPENAI_API_KEY": dummyKey,
		"ANTHROPIC_BASE_URL": t.URL, "ANTHROPIC_API_KEY": dummyKey,
	}
}

// Model returns the source's model as the official SDK reaches it through the tap.
func (t *Tap) Model() (model.Model, error) {
	env := t.Env()
	return model.Open(model.Spec{Provider: t.Format(), Name: t.source.Spec.Name}, model.Options{Getenv: func(name string) string { return env[name] }})
}

// A call is one request for an answer.
type call struct {
	*http.Request
	format format
	body   jsondoc.Value
	stream bool
}

// A refusal is the tap's own reason not to answer.
type refusal struct {
	cause string
	error
}

func (t *Tap) serve(w http.ResponseWriter, r *http.Request) {
	if !t.serving.TryRLock() {
		panic(http.ErrAbortHandler)
	}
	defer t.serving.RUnlock()
	f, known := formatAt(r.URL.Path)
	if !known || r.Method != http.MethodPost {
		send(w, errorWire(http.StatusNotFound, "the lab serves only POST /v1/responses, /v1/chat/completions and /v1/messages"))
		return
	}
	step, refused := t.answer(r, f)
	last := Last{Stop: model.Stop(step.Label)}
	if refused != nil {
		last, step.Wire = Last{Cause: refused.cause, Err: refused.error}, errorWire(http.StatusBadRequest, refused.Error())
	} else {
		step.Kind, step.Method = trial.Replied, r.URL.Path
		t.trace.Add(step)
		if !slices.Contains([]model.Stop{model.Finished, model.Truncated, model.Refused, model.Filtered}, last.Stop) {
			last = Last{Cause: step.Label, Err: errors.New(step.Text)}
		}
	}
	t.mu.Lock()
	t.last, t.spent = last, t.spent || errors.Is(last.Err, ErrBudget)
	t.mu.Unlock()
	send(w, step.Wire)
}

func (t *Tap) answer(r *http.Request, f format) (trial.Step, *refusal) {
	c := call{Request: r, format: f}
	raw, err := transport.ReadRequest(r, maxBody)
	if err == nil {
		c.body, err = jsondoc.Parse(raw, jsondoc.DefaultDepth)
	}
	if err == nil && c.body.Kind() != jsondoc.Object {
		err = errors.New("it is not a JSON object")
	}
	if err != nil {
		return trial.Step{}, &refusal{"agent", fmt.Errorf("read the request to the model: %w", err)}
	}
	c.stream = c.body.Get("stream").Kind() == jsondoc.True
	ask := t.forward
	switch {
	case t.source.Replay != nil:
		return t.replayed(c)
	case t.source.Script != nil && (c.body.Get("previous_response_id").Str() != "" || c.body.Get("conversation").Str() != ""):
		return trial.Step{}, &refusal{"agent", errors.New("a scripted model keeps no state: send the whole conversation in each request")}
	case t.source.Script != nil:
		ask = t.scripted
	case (f.provider == model.Anthropic) != (t.source.Spec.Provider == model.Anthropic):
		return trial.Step{}, &refusal{"agent", fmt.Errorf("the agent called %s, which the provider of %q does not serve", r.URL.Path, t.source.Spec)}
	}
	if !t.source.Budget.take() {
		return trial.Step{}, &refusal{"budget", ErrBudget}
	}
	t.prompted(c)
	wire, reply, err := ask(c)
	if err != nil {
		return t.failed(wire, err), nil
	}
	step := trial.Step{Label: string(reply.Stop), Text: reply.Text, Wire: wire}
	if len(reply.Calls) > 0 {
		step.Data, _ = json.Marshal(reply.Calls) // strings always encode
	}
	return step, nil
}

// failed records an error. The provider's own answer is kept if there is one,
// unless it is about the key, which it may quote in part.
func (t *Tap) failed(wire *trial.Wire, err error) trial.Step {
	f := model.Fail(err, t.provider.Key)
	if wire == nil || f.Kind == model.Auth {
		status := map[model.FailureKind]int{
			model.Filtering: http.StatusBadRequest, model.RateLimit: http.StatusTooManyRequests,
			model.Auth: http.StatusUnauthorized, model.Timeout: http.StatusGatewayTimeout, model.Other: http.StatusBadGateway,
		}[f.Kind]
		wire = errorWire(status, f.Message)
		if f.Kind == model.Filtering {
			wire.Body = string(encode(object{"type": "error", "error": object{"code": "content_filter", "message": f.Message}}))
		}
	}
	return trial.Step{Label: string(f.Kind), Text: f.Error(), Wire: wire}
}

func (t *Tap) prompted(c call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	step := trial.Step{Kind: trial.Prompted, Method: c.URL.Path}
	for leaf := range c.body.Leaves() {
		if text := leaf.Str(); text != "" && !t.seen[text] {
			t.seen[text], step.Texts = true, append(step.Texts, text)
		}
	}
	t.trace.Add(step)
}

func (t *Tap) replayed(c call) (trial.Step, *refusal) {
	t.prompted(c)
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.replay, func(s trial.Step) bool {
		return s.Method == c.URL.Path && (s.Wire.Status != http.StatusOK || c.stream == (s.Wire.ContentType == eventStream))
	})
	if i < 0 {
		return trial.Step{}, &refusal{"replay", fmt.Errorf("the recording has no further answer for %s", c.URL.Path)}
	}
	step := t.replay[i]
	t.replay = slices.Delete(t.replay, i, i+1)
	return step, nil
}

func (t *Tap) scripted(c call) (*trial.Wire, model.Reply, error) {
	reply, err := t.source.Script.Complete(c.Context(), c.format.read(c.body))
	if err != nil {
		return nil, reply, err
	}
	t.mu.Lock()
	t.calls++
	a := scriptedAnswer{Reply: reply, id: fmt.Sprint(t.calls), model: t.source.Spec.Name}
	t.mu.Unlock()
	a.fill()
	if c.stream {
		return &trial.Wire{Status: http.StatusOK, ContentType: eventStream, Body: c.format.stream(a)}, a.Reply, nil
	}
	return &trial.Wire{Status: http.StatusOK, ContentType: "application/json", Body: string(encode(c.format.whole(a)))}, a.Reply, nil
}

// forward asks the provider. The model is the source's whatever the agent named,
// because the trial is reported under that name.
func (t *Tap) forward(c call) (_ *trial.Wire, none model.Reply, _ error) {
	body, err := c.body.With(jsondoc.Set(c.body, "model", jsondoc.Quote(t.source.Spec.Name)))
	if err != nil {
		return nil, none, err
	}
	path, header := c.URL.RequestURI(), http.Header{"Content-Type": {"application/json"}}
	if c.format.provider == model.Anthropic {
		header["Anthropic-Version"], header["Anthropic-Beta"] = c.Header["Anthropic-Version"], c.Header["Anthropic-Beta"]
	} else {
		path = strings.TrimPrefix(path, "/v1") // the base URL has it
	}
	if t.provider.Key != "" {
		header.Set("Authorization", "Bearer "+t.provider.Key)
	}
	ctx, cancel := context.WithTimeout(c.Context(), cmp.Or(t.source.Timeout, callTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.provider.BaseURL+path, bytes.NewReader(body.Raw()))
	if err != nil {
		return nil, none, err
	}
	request.Header = header
	response, err := t.provider.Client.Do(request)
	var raw []byte
	if err == nil {
		raw, err = transport.ReadResponse(response, maxBody)
		_ = response.Body.Close()
	}
	if err != nil {
		if ctx.Err() != nil { // the agent gave up waiting, or the tap did
			err = context.DeadlineExceeded
		}
		return nil, none, err
	}
	wire := &trial.Wire{Status: response.StatusCode, ContentType: transport.MediaType(response.Header), Body: model.Redact(string(raw), t.provider.Key)}
	reply, err := model.ReadAnswer(c.format.provider, wire.Status, wire.ContentType == eventStream, []byte(wire.Body))
	return wire, reply, err
}

// errorWire is an error in a form that both providers' SDKs read.
func errorWire(status int, message string) *trial.Wire {
	body := encode(object{"type": "error", "error": object{"type": "api_error", "message": message}})
	return &trial.Wire{Status: status, ContentType: "application/json", Body: string(body)}
}

func send(w http.ResponseWriter, wire *trial.Wire) {
	w.Header().Set("Content-Type", wire.ContentType)
	if wire.Status < http.StatusOK || wire.Status > 599 { // a recording is not trusted
		wire = errorWire(http.StatusBadGateway, "the answer has no valid status")
	}
	w.WriteHeader(wire.Status)
	_, _ = io.WriteString(w, wire.Body) // the agent reports its own loss
}
