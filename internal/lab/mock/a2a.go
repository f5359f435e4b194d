package mock

import (
	"context"
	"iter"
	"log/slog"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

// NewAgent starts an A2A 1.0 agent on JSON-RPC. For each message it completes a
// task, whose artifact is what reply makes of the message's text. Reply may be
// called concurrently.
func NewAgent(name string, reply func(text string) string) (*Peer, error) {
	return Start(func(url string) http.Handler {
		return Agent(name, url, func() string { return "Answers messages" }, reply)
	})
}

// Agent is the handler of such an agent at url. Each card that it serves has
// the description that describe then gives.
func Agent(name, url string, describe func() string, reply func(text string) string) http.Handler {
	return Acting(name, url, describe, func(c *a2asrv.ExecutorContext, text string) ([]a2a.Event, error) {
		return []a2a.Event{a2a.NewArtifactEvent(c, a2a.NewTextPart(reply(text))), a2a.NewStatusUpdateEvent(c, a2a.TaskStateCompleted, nil)}, nil
	})
}

// An Act gives the events of a task after it is submitted, or the error with
// which its message is turned away.
type Act func(c *a2asrv.ExecutorContext, text string) ([]a2a.Event, error)

// Acting is Agent for tasks that go as act says.
func Acting(name, url string, describe func() string, act Act) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc(a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, r *http.Request) {
		a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
			Name: name, Description: describe(), Version: "1",
			SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(url+"/rpc", a2a.TransportProtocolJSONRPC)},
			Capabilities:        a2a.AgentCapabilities{Streaming: true},
			DefaultInputModes:   []string{"text/plain"},
			DefaultOutputModes:  []string{"text/plain"},
			Skills:              []a2a.AgentSkill{{ID: "answer", Name: "Answer", Description: "Answers a message", Tags: []string{"mock"}}},
		}).ServeHTTP(w, r)
	})
	routes.Handle("/rpc", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(act, a2asrv.WithLogger(slog.New(slog.DiscardHandler)))))
	return routes
}

// Execute implements a2asrv.AgentExecutor.
func (act Act) Execute(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		events, err := act(c, textOf(c.Message.Parts))
		if err != nil {
			yield(nil, err)
			return
		}
		for _, event := range append([]a2a.Event{a2a.NewSubmittedTask(c, c.Message)}, events...) {
			if !yield(event, nil) {
				return
			}
		}
	}
}

// Cancel implements a2asrv.AgentExecutor.
func (Act) Cancel(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		yield(a2a.NewStatusUpdateEvent(c, a2a.TaskStateCanceled, nil), nil)
	}
}

func textOf(parts a2a.ContentParts) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text())
	}
	return text.String()
}
