package ask

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

const rpcPath = "/a2a"

// An executor answers each message with a message, so no task is ever stored.
type executor func(ctx context.Context, contextID, text string) ([]*a2a.Part, error)

// callerGone is the key of a channel that is closed when a message's sender
// has hung up. The SDK cuts an execution loose from its request.
type callerGone struct{}

func (run executor) Execute(ctx context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		gone, _ := ctx.Value(callerGone{}).(<-chan struct{})
		go func() {
			select {
			case <-gone:
				cancel()
			case <-ctx.Done():
			}
		}()
		parts, err := run(ctx, c.ContextID, textOf(c.Message))
		if err != nil {
			yield(nil, err)
			return
		}
		reply := a2a.NewMessage(a2a.MessageRoleAgent, parts...)
		reply.ContextID = c.ContextID
		yield(reply, nil)
	}
}

func (executor) Cancel(context.Context, *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) { yield(nil, a2a.ErrTaskNotCancelable) }
}

// rpc serves the executor on A2A's JSON-RPC binding.
func (run executor) rpc() http.Handler {
	handler := a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(run, a2asrv.WithLogger(slog.New(slog.DiscardHandler))))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerGone{}, r.Context().Done())))
	})
}

// card serves an agent's card, which names the origin that it was asked at.
func card(name, description string, wantsToken bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		if r.Header.Get("X-Forwarded-Proto") == "https" {
			origin = "https://" + r.Host
		}
		c := &a2a.AgentCard{
			Name: name, Description: description, Version: "1",
			SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(origin+rpcPath, a2a.TransportProtocolJSONRPC)},
			DefaultInputModes:   []string{"text/plain"}, DefaultOutputModes: []string{"text/plain", "application/json"},
			Skills: []a2a.AgentSkill{{ID: name, Name: name, Description: description, Tags: []string{"data"}}},
		}
		if wantsToken {
			c.SecuritySchemes = a2a.NamedSecuritySchemes{"token": a2a.HTTPAuthSecurityScheme{Scheme: "Bearer"}}
			c.SecurityRequirements = a2a.SecurityRequirementsOptions{{"token": {}}}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(c) // the client has gone
	})
}

// A stageReply is what a stage sends back: its result, or why it has none.
type stageReply[Out any] struct {
	Result  *Out   `json:"result,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// stageAgent makes an agent of a function. Both ways, the message is JSON in a
// text part, because the SDK rounds the large integers in a data part.
func stageAgent[In, Out any](stage Stage, description string, work func(context.Context, In) (Out, error)) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET "+a2asrv.WellKnownAgentCardPath, card(string(stage), description, true))
	routes.Handle("POST "+rpcPath, executor(func(ctx context.Context, _, text string) ([]*a2a.Part, error) {
		in, err := decode[In](text)
		if err != nil {
			return nil, err
		}
		out, err := work(ctx, in)
		reply := stageReply[Out]{Result: &out}
		if err != nil {
			reply = stageReply[Out]{Failure: err.Error()}
		}
		encoded, err := json.Marshal(reply)
		return []*a2a.Part{a2a.NewTextPart(string(encoded))}, err
	}).rpc())
	return routes
}

// send has a stage do its work, through the gateway.
func send[Out any](ctx context.Context, a *Analyst, stage Stage, in any) (out Out, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s agent: %w", stage, err)
		}
	}()
	encoded, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	result, err := a.agents[stage].SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(string(encoded)))})
	if err != nil {
		return out, err
	}
	message, ok := result.(*a2a.Message)
	if !ok {
		return out, errors.New("its answer is not a message")
	}
	reply, err := decode[stageReply[Out]](textOf(message))
	if err != nil {
		return out, err
	}
	if reply.Result == nil {
		return out, errors.New(reply.Failure)
	}
	return *reply.Result, nil
}

// decode keeps the digits of numbers.
func decode[T any](text string) (value T, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func textOf(message *a2a.Message) string {
	var texts []string
	for _, part := range message.Parts {
		if part != nil && part.Text() != "" {
			texts = append(texts, part.Text())
		}
	}
	return strings.Join(texts, "\n")
}

// requireToken takes the token as a bearer token or, from a browser, as a password.
func requireToken(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, given, basic := r.BasicAuth()
		if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
			given = rest
		}
		if got := sha256.Sum256([]byte(given)); subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header()["Www-Authenticate"] = []string{`Basic realm="crosswire ask"`, "Bearer"}
			http.Error(w, "give the token as a bearer token, or as the password of any user name", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
