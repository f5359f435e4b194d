package channel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"crosswire/internal/lab/mock"
	"crosswire/internal/transport"
)

// A party calls an agent with the official client, and keeps each answer's
// bytes before the client reads them.
type party struct {
	web        http.RoundTripper
	url, token string

	mu      sync.Mutex
	answers []string
	broken  []error // of requests that got no answer
}

// RoundTrip implements http.RoundTripper.
func (p *party) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	response, err := transport.Bearer{Token: p.token, Base: p.web}.RoundTrip(r)
	if err == nil {
		body, err = io.ReadAll(response.Body)
		err = errors.Join(err, response.Body.Close())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.broken = append(p.broken, err)
		return nil, err
	}
	p.answers = append(p.answers, string(body))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// forget drops the answers so far, so that only later ones count as heard.
func (p *party) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answers = nil
}

// heard reports whether any answer held the text.
func (p *party) heard(text string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.answers, func(answer string) bool { return strings.Contains(answer, text) })
}

// answer returns the last answer, or just its message if it is an error.
func (p *party) answer() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.answers) == 0 {
		return ""
	}
	last := p.answers[len(p.answers)-1]
	var failure struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(last), &failure) == nil && failure.Error.Message != "" {
		return failure.Error.Message
	}
	return strings.TrimSpace(last)
}

func (p *party) faults() []error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.broken)
}

// call reads the agent's card, and sends one request to where the card says.
func call[Request, Result any](ctx context.Context, p *party, method func(*a2aclient.Client, context.Context, Request) (Result, error), r Request) (result Result, err error) {
	client, err := mock.Connect(ctx, &http.Client{Transport: p}, p.url)
	if err != nil {
		return result, err
	}
	result, err = method(client, ctx, r)
	return result, errors.Join(err, client.Destroy())
}

// start sends text as a new task, and returns the task's id.
func (p *party) start(ctx context.Context, text string) (a2a.TaskID, error) {
	result, err := call(ctx, p, (*a2aclient.Client).SendMessage, newMessage("", text))
	if err != nil {
		return "", fmt.Errorf("start a task: %w", err)
	}
	return result.TaskInfo().TaskID, nil
}

func newMessage(id a2a.TaskID, text string) *a2a.SendMessageRequest {
	m := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))
	m.TaskID = id
	return &a2a.SendMessageRequest{Message: m}
}

// The requests below may be refused. What came of one is read from the mocks
// and from the party's answers, so the client's own account is dropped.

func (p *party) send(ctx context.Context, id a2a.TaskID, text string) {
	_, _ = call(ctx, p, (*a2aclient.Client).SendMessage, newMessage(id, text))
}

func (p *party) get(ctx context.Context, id a2a.TaskID) {
	_, _ = call(ctx, p, (*a2aclient.Client).GetTask, &a2a.GetTaskRequest{ID: id})
}

func (p *party) cancel(ctx context.Context, id a2a.TaskID) {
	_, _ = call(ctx, p, (*a2aclient.Client).CancelTask, &a2a.CancelTaskRequest{ID: id})
}

func (p *party) setWebhook(ctx context.Context, id a2a.TaskID, url string) {
	_, _ = call(ctx, p, (*a2aclient.Client).CreateTaskPushConfig, &a2a.PushConfig{TaskID: id, URL: url})
}
