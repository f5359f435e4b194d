package server_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/trust/capability"
)

// A printShop is an agent on the official SDK that does as a message's text says.
type printShop struct {
	cancelled chan struct{}
}

func (s *printShop) Execute(ctx context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		status := func(state a2a.TaskState, words string) bool {
			return yield(a2a.NewStatusUpdateEvent(c, state, a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(words))), nil)
		}
		if c.StoredTask == nil && !yield(a2a.NewSubmittedTask(c, c.Message), nil) {
			return
		}
		switch c.Message.Parts[0].Text() {
		case "quote":
			_ = yield(a2a.NewArtifactEvent(c, a2a.NewTextPart("price list")), nil) && status(a2a.TaskStateInputRequired, "How many?")
		case "log in":
			status(a2a.TaskStateAuthRequired, "Log in first")
		case "fail":
			status(a2a.TaskStateFailed, "out of ink")
		case "reject":
			status(a2a.TaskStateRejected, "not our trade")
		case "wait":
			status(a2a.TaskStateWorking, "warming up")
			<-ctx.Done()
		default:
			_ = yield(a2a.NewArtifactEvent(c, c.Message.Parts...), nil) && yield(a2a.NewStatusUpdateEvent(c, a2a.TaskStateCompleted, nil), nil)
		}
	}
}

func (s *printShop) Cancel(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		s.cancelled <- struct{}{}
		yield(a2a.NewStatusUpdateEvent(c, a2a.TaskStateCanceled, nil), nil)
	}
}

func (w *world) addPrintShop(streams bool, keys string) *printShop {
	shop, routes := &printShop{make(chan struct{}, 1)}, http.NewServeMux()
	w.mount("shop", a2a10, "serve_as: [mcp], "+keys, routes)
	routes.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(&a2a.AgentCard{
		Name: "Print shop", Description: "Prints flyers.", Capabilities: a2a.AgentCapabilities{Streaming: streams},
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(w.peers["shop"].url+"/rpc", a2a.TransportProtocolJSONRPC)},
		Skills:              []a2a.AgentSkill{{ID: "quote", Name: "Quote", Description: "Gives a price."}},
	}))
	routes.Handle("/rpc", a2asrv.NewJSONRPCHandler(a2asrv.NewHandler(shop, a2asrv.WithLogger(slog.New(slog.DiscardHandler)))))
	return shop
}

func (w *world) connectMCP(path, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(w.t.Context(),
		&mcp.StreamableClientTransport{Endpoint: w.url() + path}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(w.t, err)
	w.t.Cleanup(func() { _ = session.Close() })
	return session
}

func asJSON(v any) jsondoc.Value { return jsondoc.MustParse([]byte(encode(v))) }

func useTool(t *testing.T, session *mcp.ClientSession, tool string, arguments object) jsondoc.Value {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(t, err)
	return asJSON(result)
}

// eachWayToTheShop tries both eras, both routes, and an agent that streams and one that does not.
func eachWayToTheShop(t *testing.T, options *mcp.ClientOptions, try func(*testing.T, *printShop, *mcp.ClientSession, string)) {
	for _, way := range []struct {
		version, path, tool string
		streams             bool
	}{{"2025-11-25", "/mcp/shop", "send", true}, {"2025-06-18", "/mcp", "shop__send", false}, {"2026-07-28", "/mcp", "shop__send", true}, {"2026-07-28", "/mcp/shop", "send", false}} {
		t.Run(fmt.Sprint(way), func(t *testing.T) {
			w := newWorld(t)
			shop := w.addPrintShop(way.streams, "")
			try(t, shop, w.connectMCP(way.path, way.version, options), way.tool)
		})
	}
}

func TestAnAgentIsATool(t *testing.T) {
	eachWayToTheShop(t, nil, func(t *testing.T, _ *printShop, session *mcp.ClientSession, tool string) {
		list, err := session.ListTools(t.Context(), nil)
		must(t, err)
		holds(t, asJSON(list), `"name":"`+tool+`"`, "Prints flyers.", "Gives a price.", "/contracts/shop/mcp")

		files := []object{{"name": "a.png", "mimeType": "image/png", "data": "AQID"}, {"name": "b.pdf", "data": "BAUG"}, {"uri": "https://files.example/c"}}
		done := useTool(t, session, tool, object{"message": "hello", "data": object{"copies": 3}, "files": files})
		holds(t, done, `"text":"hello"`, `"data":[{"copies":3}]`, `"data":"AQID"`, "a.png", `"blob":"BAUG"`, "b.pdf", `"uri":"https://files.example/c"`)
		if done.Get("isError").Exists() || done.Get("_meta", "crosswire/losses").Exists() {
			t.Errorf("a success that lost nothing gave %s", done.Raw())
		}
		holds(t, useTool(t, session, tool, object{"message": "fail"}), `"isError":true`, "out of ink")
		holds(t, useTool(t, session, tool, object{"message": "reject"}), `"isError":true`, `"feature":"rejected"`)

		paused := useTool(t, session, tool, object{"message": "quote"})
		holds(t, paused, `"isError":true`, "How many?", "has not finished")
		holds(t, useTool(t, session, tool, object{"message": "300", "task": paused.Get("structuredContent", "task").Str()}), `"text":"300"`, `"crosswire/state":"completed"`)
	})
}

func TestAnAgentsQuestionIsPutToTheUser(t *testing.T) {
	options := &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: object{"message": "300, to " + r.Params.Message}}, nil
	}}
	eachWayToTheShop(t, options, func(t *testing.T, _ *printShop, session *mcp.ClientSession, tool string) {
		holds(t, useTool(t, session, tool, object{"message": "quote"}), "price list", "300, to How many?", `"crosswire/state":"completed"`)
		holds(t, useTool(t, session, tool, object{"message": "log in"}), `"isError":true`, "needs authorization", `"feature":"auth-required"`)
	})
}

func TestADeclinedQuestionLeavesTheTaskPaused(t *testing.T) {
	options := &mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}}
	eachWayToTheShop(t, options, func(t *testing.T, _ *printShop, session *mcp.ClientSession, tool string) {
		holds(t, useTool(t, session, tool, object{"message": "quote"}), `"isError":true`, "How many?", "has not finished")
	})
}

func TestProgressArrivesAndLeavingCancels(t *testing.T) {
	news := make(chan string, 8)
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { news <- r.Params.Message }}
	eachWayToTheShop(t, options, func(t *testing.T, shop *printShop, session *mcp.ClientSession, tool string) {
		ctx, leave := context.WithCancel(t.Context())
		defer leave()
		go func() {
			for <-news != "warming up" { //nolint:revive // the loop only waits
			}
			leave()
		}()
		_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: object{"message": "wait"}, Meta: mcp.Meta{"progressToken": "p"}})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("the call ended with %v", err)
		}
		<-shop.cancelled
	})
}

// askMCP makes a stateless request, and returns the last frame of its answer.
func (w *world) askMCP(name, method string, params, capabilities object, header http.Header) jsondoc.Value {
	meta, _ := params["_meta"].(object)
	if meta == nil {
		meta = object{}
	}
	meta["io.modelcontextprotocol/protocolVersion"], meta["io.modelcontextprotocol/clientCapabilities"], params["_meta"] = "2026-07-28", capabilities, meta
	if header == nil {
		header = http.Header{}
	}
	header.Set("Mcp-Protocol-Version", "2026-07-28")
	header.Set("Mcp-Method", method)
	for _, key := range []string{"name", "taskId"} {
		if named, ok := params[key].(string); ok {
			header.Set("Mcp-Name", named)
		}
	}
	_, reply := w.request(http.MethodPost, "/mcp/"+name, encode(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), header)
	all := framesOf(reply)
	return all[len(all)-1]
}

func framesOf(reply string) (frames []jsondoc.Value) {
	for line := range strings.Lines(reply) {
		if line = strings.TrimPrefix(line, "data: "); strings.HasPrefix(line, "{") {
			frames = append(frames, jsondoc.MustParse([]byte(line)))
		}
	}
	return frames
}

func (w *world) tell(name string, arguments object, header http.Header) jsondoc.Value {
	return w.askMCP(name, "tools/call", object{"name": "send", "arguments": arguments}, object{}, header)
}

func TestAnAgentsTaskIsAnMCPTask(t *testing.T) {
	w := newWorld(t)
	shop := w.addPrintShop(true, "")
	able := object{"elicitation": object{}, "extensions": object{"io.modelcontextprotocol/tasks": object{}}}
	start := func(words string) string {
		handle := w.askMCP("shop", "tools/call", object{"name": "send", "arguments": object{"message": words}}, able, nil)
		holds(t, handle, `"resultType":"task"`)
		return handle.Get("result", "taskId").Str()
	}
	await := func(id, status string) jsondoc.Value {
		for {
			task := w.askMCP("shop", "tasks/get", object{"taskId": id}, able, nil)
			if task.Get("result", "status").Is(status) || !task.Get("result").Exists() {
				return task
			}
		}
	}
	id := start("quote")
	for key := range await(id, "input_required").Get("result", "inputRequests").Members() {
		answers := object{key.Str(): object{"action": "accept", "content": object{"message": "300"}}}
		holds(t, w.askMCP("shop", "tasks/update", object{"taskId": id, "inputResponses": answers}, able, nil), `"result"`)
	}
	holds(t, await(id, "completed").Get("result", "result"), "price list", `"text":"300"`)

	id = start("wait")
	w.askMCP("shop", "tasks/cancel", object{"taskId": id}, able, nil)
	<-shop.cancelled
	holds(t, await(id, "cancelled"), `"status":"cancelled"`)
}

func TestABridgedTaskStaysItsOwners(t *testing.T) {
	w := newWorld(t)
	w.extra = twoCallers
	w.addPrintShop(true, "")
	task := w.tell("shop", object{"message": "quote"}, bearer("ann")).Get("result", "structuredContent", "task").Str()
	holds(t, w.tell("shop", object{"message": "1", "task": task}, bearer("bob")).Get("error"), "task not found")
	holds(t, w.tell("shop", object{"message": "1"}, bearer(w.mint("ann", capability.Limits{Peers: []string{"other"}}))), "token-limits", `"isError":true`)
	only := w.mint("ann", capability.Limits{Task: task})
	holds(t, w.tell("shop", object{"message": "1"}, bearer(only)), "covers only one task")
	holds(t, w.tell("shop", object{"message": "1", "task": task}, bearer(only)), `"crosswire/state":"completed"`)
}

func TestALeakThroughABridgeIsRefused(t *testing.T) {
	const account = "KX-90417-3326"
	o := office{world: newWorld(t)}
	crm, partner := o.add("desk", mcp2026, "labels: [private], serve_as: [a2a]"), o.add("partner", a2a03, "labels: [outside], serve_as: [mcp]")
	o.add("mail", mcp2026, "labels: [outside], serve_as: [a2a]")
	crm.set(&crm.reply, "account: "+account)
	holds(t, o.rpc("ann", "SendMessage", withParts(`{"data":{}}`)), account)

	for _, arguments := range []object{{"message": "It is " + account}, {"message": "See the file", "files": []object{{"data": []byte(account)}}}} {
		holds(t, o.tell("partner", arguments, nil), "private-stays-inside", `"isError":true`)
	}
	mail := func(body string) jsondoc.Value {
		_, reply := o.request(http.MethodPost, "/a2a/mail", `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":`+withParts(`{"data":{"body":"`+body+`"}}`)+`}`, nil)
		return framesOf(reply)[0]
	}
	holds(t, mail(account).Get("error"), "private-stays-inside", "-31403")
	if got := partner.take() + o.peers["mail"].take(); got != "" {
		t.Errorf("a receiver got %s", got)
	}
	holds(t, o.tell("partner", object{"message": "A customer asked"}, nil), `"text":"done"`)
	holds(t, mail("A customer asked"), "TASK_STATE_COMPLETED")
}

// lossEvents returns the events that record losses.
func (w *world) lossEvents(l *ledger.Ledger, after int64) (events []ledger.Event, last int64) {
	last, err := l.Events(w.t.Context(), after, func(e ledger.Event) error {
		events = append(events, e)
		return nil
	})
	must(w.t, err)
	return slices.DeleteFunc(events, func(e ledger.Event) bool { return len(e.Losses) == 0 }), last
}

func TestALossCanBeRefused(t *testing.T) {
	const rule = `rules: [{name: no-aliasing, when: 'finding.kind == "state-aliasing"', then: deny}]`
	const exception = `rules: [{name: fine, when: 'finding.field == "rejected"', then: allow}]`
	for _, c := range []struct{ keys, extra, want, action string }{
		{"", "", "not our trade", "allow"},
		{"on_loss: refuse", "", "rule on-loss", "deny"},
		{"", rule, "rule no-aliasing", "deny"},
		{"on_loss: refuse", exception, "not our trade", "allow"},
		{"on_loss: refuse", "mode: observe", "not our trade", "deny"},
	} {
		w := newWorld(t)
		w.extra = c.extra
		w.addPrintShop(true, c.keys)
		holds(t, w.tell("shop", object{"message": "hello"}, nil), `"crosswire/state":"completed"`)
		holds(t, w.tell("shop", object{"message": "reject"}, nil), c.want, `"isError":true`)
		if events, _ := w.lossEvents(w.ledger(), 0); len(events) != 1 || string(events[0].Action) != c.action || events[0].Losses[0].Feature != "rejected" {
			t.Errorf("%v: the ledger has %+v", c, events)
		}
	}
}

func TestLossesAreCarriedAlongAChain(t *testing.T) {
	far, near := newWorld(t), office{world: newWorld(t)}
	far.addPrintShop(true, "")
	near.peers["desk"], near.keys["desk"] = &peer{wire: mcp2026, url: far.url() + "/mcp/shop"}, "serve_as: [a2a]"
	t.Cleanup(near.stop)
	holds(t, near.rpc("ann", "SendMessage", withParts(`{"text":"reject"}`)), "TASK_STATE_FAILED", `"feature":"rejected","hop":"a2a@1.0>mcp@2026-07-28"`)
	task := near.rpc("ann", "SendMessage", withParts(`{"text":"quote"}`)).Get("result", "task")
	holds(t, task, "TASK_STATE_INPUT_REQUIRED", "How many?")
	holds(t, near.rpc("ann", "SendMessage", answering(task, `{"text":"300"}`)), "TASK_STATE_COMPLETED", `"text":"300"`, `"feature":"artifacts"`)
}
