package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	a2agrpc "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// An sdkAgent is built on the official SDK. It returns a message's parts as an
// artifact, unless the text is "ask" or "leak".
type sdkAgent struct {
	url   string
	calls atomic.Int32
}

func (a *sdkAgent) Execute(_ context.Context, ec *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	a.calls.Add(1)
	return func(yield func(sdk.Event, error) bool) {
		if ec.StoredTask == nil && !yield(sdk.NewSubmittedTask(ec, ec.Message), nil) {
			return
		}
		parts := ec.Message.Parts
		switch parts[0].Text() {
		case "ask":
			yield(sdk.NewStatusUpdateEvent(ec, sdk.TaskStateInputRequired, sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("how many?"))), nil)
			return
		case "leak":
			parts = sdk.ContentParts{sdk.NewTextPart(secret)}
		}
		_ = yield(sdk.NewArtifactEvent(ec, parts...), nil) && yield(sdk.NewStatusUpdateEvent(ec, sdk.TaskStateCompleted, nil), nil)
	}
}

func (*sdkAgent) Cancel(_ context.Context, ec *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		yield(sdk.NewStatusUpdateEvent(ec, sdk.TaskStateCanceled, nil), nil)
	}
}

func newSDKAgent(t *testing.T, d dialect) *sdkAgent {
	a, mux := new(sdkAgent), http.NewServeMux()
	a.url = serve(t, mux).URL
	card := sdk.AgentCard{Name: "tock", Version: "2", Capabilities: sdk.AgentCapabilities{Streaming: true, PushNotifications: true, ExtendedAgentCard: true}}
	card.SupportedInterfaces = []*sdk.AgentInterface{{URL: a.url + "/api", ProtocolBinding: sdk.TransportProtocol(d.binding), ProtocolVersion: sdk.ProtocolVersion(d.version)}}
	card.DefaultInputModes, card.DefaultOutputModes = []string{"text/plain"}, []string{"text/plain"}
	card.Skills = []sdk.AgentSkill{{ID: "echo", Name: "Echo", Description: "Echoes", Tags: []string{"test"}}}
	extended := card
	extended.Description = "for friends"
	store := taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: func(context.Context) (string, error) { return "gateway", nil }})
	// The SDK fails a cancel that meets the end of a run, so these tasks never ran.
	for id, state := range map[sdk.TaskID]sdk.TaskState{"waiting": sdk.TaskStateInputRequired, "finished": sdk.TaskStateCompleted} {
		_, err := store.Create(t.Context(), &sdk.Task{ID: id, ContextID: "c", Status: sdk.TaskStatus{State: state}})
		check(t, err)
	}
	h := a2asrv.NewHandler(a, a2asrv.WithTaskStore(store), a2asrv.WithExtendedAgentCard(&extended), a2asrv.WithLogger(slog.New(slog.DiscardHandler)),
		a2asrv.WithPushNotifications(push.NewInMemoryStore(), push.NewHTTPPushSender(&push.HTTPSenderConfig{AllowPrivateNetworks: true})))
	cards := a2asrv.NewStaticAgentCardHandler
	switch d {
	case rpc10:
		mux.Handle("/api", a2asrv.NewJSONRPCHandler(h))
	case rest10:
		mux.Handle("/api/", http.StripPrefix("/api", a2asrv.NewRESTHandler(h)))
	case rpc03:
		mux.Handle("/api", a2av0.NewJSONRPCHandler(h))
		cards = func(c *sdk.AgentCard) http.Handler {
			return a2asrv.NewAgentCardHandler(a2av0.NewStaticAgentCardProducer(c))
		}
	case grpc10:
		l, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		s := grpc.NewServer()
		a2agrpc.NewHandler(h).RegisterWith(s)
		go func() { _ = s.Serve(l) }()
		t.Cleanup(s.Stop)
		card.SupportedInterfaces[0].URL = l.Addr().String()
	}
	mux.Handle(cardPath, cards(&card))
	return a
}

// newSDKClient finds its way from the gateway's card alone.
func newSDKClient(t *testing.T, g *gateway, d dialect) *a2aclient.Client {
	resolver := agentcard.NewResolver(http.DefaultClient)
	option := map[dialect]a2aclient.FactoryOption{
		rpc10:  a2aclient.WithJSONRPCTransport(nil),
		rest10: a2aclient.WithRESTTransport(nil),
		grpc10: a2agrpc.WithGRPCTransport(grpc.WithTransportCredentials(insecure.NewCredentials())),
		rpc03:  a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{}),
	}[d]
	if d == rpc03 {
		resolver.CardParser = a2av0.NewAgentCardParser()
	}
	address := g.url
	if d == grpc10 { // the agent may have no gRPC of its own
		address += "/1.0"
	}
	card, err := resolver.Resolve(t.Context(), address+cardPath)
	check(t, err)
	client, err := a2aclient.NewFromCard(t.Context(), card, a2aclient.WithDefaultsDisabled(), option)
	check(t, err)
	t.Cleanup(func() { _ = client.Destroy() })
	return client
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func marshal(v any) string {
	raw, _ := json.Marshal(v)
	return string(raw)
}

func text(s string) *sdk.SendMessageRequest {
	return &sdk.SendMessageRequest{Message: sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(s))}
}

type sdkPair struct {
	*testing.T
	*a2aclient.Client
	agent   *sdkAgent
	gateway *gateway
}

func (p sdkPair) task(req *sdk.SendMessageRequest) *sdk.Task {
	p.Helper()
	got, err := p.SendMessage(p.Context(), req)
	check(p, err)
	return got.(*sdk.Task)
}

func collect(events iter.Seq2[sdk.Event, error]) (string, error) {
	var all strings.Builder
	for event, err := range events {
		if err != nil {
			return all.String(), err
		}
		all.WriteString(marshal(sdk.StreamResponse{Event: event}))
	}
	return all.String(), nil
}

func eachPair(t *testing.T, test func(p sdkPair)) {
	dialects := []dialect{rpc10, rest10, grpc10, rpc03}
	for _, from := range dialects {
		for _, to := range dialects {
			t.Run(from.binding+from.version+" to "+to.binding+to.version, func(t *testing.T) {
				agent := newSDKAgent(t, to)
				g := newGateway(t, agent.url, allowLoopback(t), func(_ *Peer, o *Options) { o.Logins = []Login{{Bearer: true}} })
				test(sdkPair{t, newSDKClient(t, g, from), agent, g})
				if _, faults := g.seen(); len(faults) > 0 {
					t.Errorf("faults: %q", faults)
				}
			})
		}
	}
}

func TestEveryKindOfPartSurvivesTranslation(t *testing.T) {
	eachPair(t, func(p sdkPair) {
		file := sdk.NewRawPart([]byte{0, 255, 7})
		file.Filename, file.MediaType = "a.bin", "application/octet-stream"
		req := text("héllo")
		req.Message.Parts = append(req.Message.Parts, file, sdk.NewFileURLPart("https://files.example/a", "image/png"),
			sdk.NewDataPart(map[string]any{"task_id": "kept", "kind": "kept"}))
		if !strings.Contains(p.Name(), bindGRPC) { // there, the SDK itself takes only objects
			req.Message.Parts = append(req.Message.Parts, sdk.NewDataPart([]any{"a", 1.5}))
		}
		want := marshal(req.Message.Parts)
		task := p.task(req)
		wantIn(p, marshal(task), `"parts":`+want, "TASK_STATE_COMPLETED", "ROLE_USER")
		wantIn(p, marshal(task.Artifacts), want)

		req.Message.ID = "second"
		events, err := collect(p.SendStreamingMessage(p.Context(), req))
		check(p, err)
		wantIn(p, events, `{"task":`, `{"artifactUpdate":`, want, `{"statusUpdate":`, "TASK_STATE_COMPLETED")
	})
}

func TestTasksCanBeContinuedReadAndCancelled(t *testing.T) {
	eachPair(t, func(p sdkPair) {
		asked, answer := p.task(text("ask")), text("three")
		wantIn(p, marshal(asked.Status), "TASK_STATE_INPUT_REQUIRED", "how many?", "ROLE_AGENT")
		answer.Message.TaskID = asked.ID
		wantIn(p, marshal(p.task(answer)), `"id":"`+string(asked.ID), "TASK_STATE_COMPLETED", "three")

		got, err := p.GetTask(p.Context(), &sdk.GetTaskRequest{ID: asked.ID, HistoryLength: new(1)})
		check(p, err)
		if len(got.History) != 1 {
			p.Errorf("history of %d, want 1", len(got.History))
		}
		got, err = p.CancelTask(p.Context(), &sdk.CancelTaskRequest{ID: "waiting"})
		check(p, err)
		wantIn(p, marshal(got), "TASK_STATE_CANCELED")

		if _, err = p.CancelTask(p.Context(), &sdk.CancelTaskRequest{ID: "finished"}); !errors.Is(err, sdk.ErrTaskNotCancelable) {
			p.Errorf("cancel a finished task: %v", err)
		}
		if _, err = p.GetTask(p.Context(), &sdk.GetTaskRequest{ID: "missing"}); !errors.Is(err, sdk.ErrTaskNotFound) {
			p.Errorf("get a missing task: %v", err)
		}
		if _, err = collect(p.SubscribeToTask(p.Context(), &sdk.SubscribeToTaskRequest{ID: "missing"})); !errors.Is(err, sdk.ErrTaskNotFound) {
			p.Errorf("subscribe to a missing task: %v", err)
		}
		if !strings.Contains(p.Name(), v03) {
			list, err := p.ListTasks(p.Context(), &sdk.ListTasksRequest{Status: sdk.TaskStateCanceled, PageSize: 5})
			check(p, err)
			wantIn(p, marshal(list), string(got.ID), `"totalSize":1`)
		}

		card, err := p.GetExtendedAgentCard(p.Context(), &sdk.GetExtendedAgentCardRequest{})
		check(p, err)
		wantIn(p, marshal(card), "for friends", p.gateway.url, "Bearer")
		wantNotIn(p, marshal(card), p.agent.url)
	})
}

func TestRefusalsAreReadableThroughTheSDK(t *testing.T) {
	eachPair(t, func(p sdkPair) {
		refused := func(err error) {
			p.Helper()
			if !errors.Is(err, sdk.ErrUnauthorized) || !strings.Contains(err.Error(), "Crosswire refused this message (rule no-canary, event e1)") {
				p.Errorf("got %v, want the refusal", err)
			}
		}
		_, err := p.SendMessage(p.Context(), text(secret))
		refused(err)
		_, err = collect(p.SendStreamingMessage(p.Context(), text(secret)))
		refused(err)
		if p.agent.calls.Load() != 0 {
			p.Error("the agent was called")
		}
		_, err = p.SendMessage(p.Context(), text("leak"))
		refused(err)
		events, err := collect(p.SendStreamingMessage(p.Context(), text("leak")))
		refused(err)
		wantIn(p, events, "TASK_STATE_SUBMITTED")
		wantNotIn(p, events, secret, "TASK_STATE_COMPLETED")
	})
}

func TestPushConfigsAndNotificationsGoThroughTheGateway(t *testing.T) {
	eachPair(t, func(p sdkPair) {
		arrived := make(chan bool, 8)
		webhook := newFake(p, "", func(http.ResponseWriter, *http.Request) { arrived <- true })
		task := p.task(text("ask"))
		config := &sdk.PushConfig{TaskID: task.ID, ID: "c1", URL: webhook.url + "/in?k=1", Token: "tok", Auth: &sdk.PushAuthInfo{Scheme: "Bearer", Credentials: "cred"}}
		want := strings.TrimPrefix(marshal(config), "{") // a gRPC client adds its tenant in front
		created, err := p.CreateTaskPushConfig(p.Context(), config)
		check(p, err)
		got, err := p.GetTaskPushConfig(p.Context(), &sdk.GetTaskPushConfigRequest{TaskID: task.ID, ID: "c1"})
		check(p, err)
		list, err := p.ListTaskPushConfigs(p.Context(), &sdk.ListTaskPushConfigRequest{TaskID: task.ID})
		check(p, err)
		for _, v := range []any{created, got, list} {
			wantIn(p, marshal(v), want)
		}
		check(p, p.DeleteTaskPushConfig(p.Context(), &sdk.DeleteTaskPushConfigRequest{TaskID: task.ID, ID: "c1"}))
		list, err = p.ListTaskPushConfigs(p.Context(), &sdk.ListTaskPushConfigRequest{TaskID: task.ID})
		check(p, err)
		wantNotIn(p, marshal(list), "c1\"")

		req := text("leak")
		config.TaskID, req.Config = "", &sdk.SendMessageConfig{PushConfig: config, ReturnImmediately: true}
		_, _ = p.SendMessage(p.Context(), req) // refused if the artifact is there already
		for done := false; !done; {
			<-arrived
			for _, n := range webhook.requests() {
				wantIn(p, n.uri+n.header.Get("Authorization")+n.header.Get(tokenHeaders[0]), "/in?k=1Bearer credtok")
				wantNotIn(p, n.body, secret)
				done = strings.Contains(strings.ToLower(n.body), "completed")
			}
		}
	})
}
