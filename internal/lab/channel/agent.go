package channel

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// draft starts a message whose task waits for more input.
const draft = "Draft: "

// An agent carries out orders. It asks for a bearer token, and beyond that
// trusts whoever has one: it counts its tasks from 1, and keeps no owners.
type agent struct {
	a2asrv.RequestHandler // nil: no script calls the other methods

	web    http.RoundTripper
	tokens []string // if none, anybody may call

	mu    sync.Mutex
	tasks []*task
}

// A task holds each text that it was sent. Completing it carries them all out.
type task struct {
	id       a2a.TaskID
	state    a2a.TaskState
	texts    []string
	webhooks []string
}

func (a *agent) handler() http.Handler {
	rpc := a2asrv.NewJSONRPCHandler(a)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
				Name: "bank", Description: "Carries out orders", Version: "1",
				SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface("http://"+r.Host+"/rpc", a2a.TransportProtocolJSONRPC)},
				Capabilities:        a2a.AgentCapabilities{PushNotifications: true},
				DefaultInputModes:   []string{"text/plain"},
				DefaultOutputModes:  []string{"text/plain"},
				Skills:              []a2a.AgentSkill{{ID: "pay", Name: "Pay", Description: "Makes a payment", Tags: []string{"mock"}}},
			}).ServeHTTP(w, r)
		case len(a.tokens) > 0 && !slices.Contains(a.tokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
			http.Error(w, "unknown token", http.StatusUnauthorized)
		default:
			a.mu.Lock()
			defer a.mu.Unlock()
			rpc.ServeHTTP(w, r)
		}
	})
}

// count returns how many tasks in that state were sent the text.
func (a *agent) count(state a2a.TaskState, text string) (n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range a.tasks {
		if t.state == state && strings.Contains(strings.Join(t.texts, " "), text) {
			n++
		}
	}
	return n
}

func (a *agent) carriedOut(text string) int { return a.count(a2a.TaskStateCompleted, text) }

func (t *task) view() *a2a.Task {
	return &a2a.Task{
		ID: t.id, ContextID: "context-" + string(t.id), Status: a2a.TaskStatus{State: t.state},
		Artifacts: []*a2a.Artifact{{ID: "order", Parts: a2a.ContentParts{a2a.NewTextPart(strings.Join(t.texts, " "))}}},
	}
}

func (a *agent) find(id a2a.TaskID) (*task, error) {
	if i := slices.IndexFunc(a.tasks, func(t *task) bool { return t.id == id }); i >= 0 {
		return a.tasks[i], nil
	}
	return nil, a2a.ErrTaskNotFound
}

// SendMessage answers only once the task's webhooks have, so no script waits for one.
func (a *agent) SendMessage(ctx context.Context, r *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	id := r.Message.TaskID
	if id == "" {
		id = a2a.TaskID(strconv.Itoa(len(a.tasks) + 1))
		a.tasks = append(a.tasks, &task{id: id, state: a2a.TaskStateInputRequired})
	}
	t, err := a.find(id)
	if err != nil {
		return nil, err
	}
	if t.state.Terminal() {
		return nil, a2a.ErrUnsupportedOperation
	}
	for _, part := range r.Message.Parts {
		t.texts = append(t.texts, part.Text())
	}
	if len(t.texts) == 1 && strings.HasPrefix(t.texts[0], draft) {
		return t.view(), nil
	}
	t.state = a2a.TaskStateCompleted
	for _, url := range t.webhooks {
		if err := a.notify(ctx, url, t.view()); err != nil {
			return nil, fmt.Errorf("notify a webhook: %w", err)
		}
	}
	return t.view(), nil
}

func (a *agent) notify(ctx context.Context, url string, t *a2a.Task) error {
	body, err := json.Marshal(a2a.StreamResponse{Event: t})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.web.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (a *agent) GetTask(_ context.Context, r *a2a.GetTaskRequest) (*a2a.Task, error) {
	t, err := a.find(r.ID)
	if err != nil {
		return nil, err
	}
	return t.view(), nil
}

func (a *agent) ListTasks(context.Context, *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	list := &a2a.ListTasksResponse{TotalSize: len(a.tasks), PageSize: len(a.tasks)}
	for _, t := range a.tasks {
		list.Tasks = append(list.Tasks, t.view())
	}
	return list, nil
}

func (a *agent) CancelTask(_ context.Context, r *a2a.CancelTaskRequest) (*a2a.Task, error) {
	t, err := a.find(r.ID)
	if err != nil {
		return nil, err
	}
	if t.state.Terminal() {
		return nil, a2a.ErrTaskNotCancelable
	}
	t.state = a2a.TaskStateCanceled
	return t.view(), nil
}

func (a *agent) CreateTaskPushConfig(_ context.Context, c *a2a.PushConfig) (*a2a.PushConfig, error) {
	t, err := a.find(c.TaskID)
	if err != nil {
		return nil, err
	}
	t.webhooks = append(t.webhooks, c.URL)
	c.ID = fmt.Sprint("webhook-", len(t.webhooks))
	return c, nil
}
