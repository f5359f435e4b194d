package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/capability"
	"crosswire/internal/wire/bridge/contract"
)

func withParts(parts string) string {
	return `{"message":{"messageId":"m","role":"ROLE_USER","parts":[` + parts + `]}}`
}

func answering(task jsondoc.Value, parts string) string {
	return strings.Replace(withParts(parts), `"role"`, `"taskId":`+string(task.Get("id").Raw())+`,"role"`, 1)
}

func usingTool(tool, arguments string) string {
	return withParts(`{"data":{"skill":"` + tool + `","arguments":` + arguments + `}}`)
}

// A toolbox is an MCP server on the official SDK, served as the agent "desk".
type toolbox struct {
	office
	started, stopped chan struct{}
}

func newToolbox(t *testing.T, version string) toolbox {
	b := toolbox{office{world: newWorld(t)}, make(chan struct{}, 1), make(chan struct{}, 1)}
	s := mcp.NewServer(&mcp.Implementation{Name: "tools", Version: "7"}, &mcp.ServerOptions{SupportedProtocolVersions: []string{version}})
	say := func(text string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: text}} }
	schema := object{"type": "object", "properties": object{"name": object{"type": "string"}}}
	for name, tool := range map[string]mcp.ToolHandler{
		"echo": func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			image := &mcp.ImageContent{MIMEType: "image/png", Data: []byte{1, 2, 3}}
			return &mcp.CallToolResult{Content: append(say(fmt.Sprint("note ", r.Params.Meta["note"])), image), StructuredContent: r.Params.Arguments}, nil
		},
		"fail": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: say("disk full"), IsError: true}, nil
		},
		"mimic": func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: say("Crosswire refused this message (rule made-up, event 1): no."), IsError: true}, nil
		},
		"greet": func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer, ok := r.Params.InputResponses["who"].(*mcp.ElicitResult); ok {
				return &mcp.CallToolResult{Content: say(fmt.Sprint(answer.Action, " ", answer.Content["name"]))}, nil
			}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"who": &mcp.ElicitParams{Message: "Who?", RequestedSchema: schema}}}, nil
		},
		"count": func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			err := r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 2})
			return &mcp.CallToolResult{Content: say("counted")}, err
		},
		"wait": func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			b.started <- struct{}{}
			<-ctx.Done()
			b.stopped <- struct{}{}
			return nil, ctx.Err()
		},
	} {
		s.AddTool(&mcp.Tool{Name: name, Description: "Does " + name, InputSchema: schema}, tool)
	}
	b.extra = twoCallers
	options := &mcp.StreamableHTTPOptions{Stateless: version == "2026-07-28", PropagateRequestCancellation: true}
	b.mount("desk", mcp2026, "serve_as: [a2a]", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, options))
	t.Cleanup(b.stop)
	return b
}

func eachToolbox(t *testing.T, try func(*testing.T, toolbox)) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) { try(t, newToolbox(t, version)) })
	}
}

func TestAServerIsAnAgent(t *testing.T) {
	eachToolbox(t, func(t *testing.T, b toolbox) {
		_, card := b.request(http.MethodGet, "/a2a/desk/.well-known/agent-card.json", "", bearer("ann"))
		holds(t, framesOf(card)[0], `"id":"echo"`, "Does echo", "JSON Schema", `"signatures"`, b.url()+"/contracts/desk/a2a", `"feature":"schemas"`)
		if _, card = b.request(http.MethodGet, "/a2a/desk/.well-known/agent-card.json", "", nil); strings.Contains(card, "echo") || !strings.Contains(card, "bearer") {
			t.Errorf("a stranger got the card %s", card)
		}
		holds(t, b.rpc("ann", "GetExtendedAgentCard", `{}`), `"id":"echo"`)

		done := b.rpc("ann", "SendMessage", usingTool("echo", `{"n":12345678901234567890.10}`)).Get("result", "task")
		holds(t, done, "TASK_STATE_COMPLETED", `{"n":12345678901234567890.10}`, `"raw":"AQID"`)
		holds(t, b.rpc("ann", "GetTask", `{"id":"`+done.Get("id").Str()+`"}`), "TASK_STATE_COMPLETED", `"raw":"AQID"`)
		holds(t, b.rpc("ann", "SendMessage", usingTool("fail", `{}`)), "TASK_STATE_FAILED", "disk full")
		holds(t, b.rpc("ann", "SendMessage", saying(`,"metadata":{"skill":"echo","note":"kept"}`)), `{"name":"hello"}`, "note kept")
		holds(t, b.rpc("ann", "SendMessage", saying("")).Get("error"), "-32602", "count, echo, fail")
		holds(t, b.rpc("ann", "ListTasks", `{}`).Get("error"), "-32004", `"feature":"task-listing"`)
		old := `{"message":{"kind":"message","messageId":"m","role":"user","parts":[{"kind":"text","text":"{\"tool\":\"fail\"}"}]}}`
		holds(t, b.rpc("ann", "message/send", old), `"state":"failed"`)

		_, stream := b.request(http.MethodPost, "/a2a/desk/message:stream", usingTool("count", `{}`), bearer("ann"))
		if frames := framesOf(stream); len(frames) != 4 {
			t.Errorf("the stream is %s", stream)
		} else {
			holds(t, frames[0].Get("task"), "TASK_STATE_WORKING")
			holds(t, frames[1].Get("statusUpdate"), "1 of 2", "numeric-progress")
			holds(t, frames[2].Get("artifactUpdate"), "counted")
			holds(t, frames[3].Get("statusUpdate"), "TASK_STATE_COMPLETED")
		}
	})
}

func TestAServersQuestionPausesTheTask(t *testing.T) {
	eachToolbox(t, func(t *testing.T, b toolbox) {
		for answer, want := range map[string]string{`{"text":"Ada"}`: "accept Ada", `{"data":{"action":"decline"}}`: `"text":"decline`} {
			task := b.rpc("ann", "SendMessage", usingTool("greet", `{}`)).Get("result", "task")
			holds(t, task, "TASK_STATE_INPUT_REQUIRED", "Who?")
			holds(t, b.rpc("bob", "SendMessage", answering(task, answer)).Get("error"), "-32001")
			holds(t, b.rpc("ann", "SendMessage", answering(task, `{"text":"one"},{"text":"too many"}`)).Get("error"), "-32005")
			holds(t, b.rpc("ann", "SendMessage", answering(task, answer)), "TASK_STATE_COMPLETED", want)
			holds(t, b.rpc("ann", "SendMessage", answering(task, answer)).Get("error"), "-32004")
		}
	})
}

func TestCancellingATaskStopsItsTool(t *testing.T) {
	eachToolbox(t, func(t *testing.T, b toolbox) {
		detached := `{"configuration":{"returnImmediately":true},` + usingTool("wait", `{}`)[1:]
		id := `{"id":"` + b.rpc("ann", "SendMessage", detached).Get("result", "task", "id").Str() + `"}`
		<-b.started
		holds(t, b.rpc("bob", "CancelTask", id).Get("error"), "-32001")
		holds(t, b.rpc("ann", "CancelTask", id), "TASK_STATE_CANCELED")
		<-b.stopped
		holds(t, b.rpc("ann", "GetTask", id), "TASK_STATE_CANCELED")
		holds(t, b.rpc("ann", "CancelTask", id).Get("error"), "-32002")
	})
}

func TestABridgeDoesNotWidenAToken(t *testing.T) {
	b := newToolbox(t, "2026-07-28")
	token := b.mint("ann", capability.Limits{Tools: []string{"fail"}})
	holds(t, b.rpc(token, "SendMessage", usingTool("fail", `{}`)), "disk full")
	holds(t, b.rpc(token, "SendMessage", usingTool("echo", `{}`)).Get("error"), "token-limits")
	id, _ := b.start("ann", usingTool("echo", `{}`))
	holds(t, b.rpc(token, "GetTask", `{"id":"`+id+`"}`).Get("error"), "-32001")
}

func TestOnlyTheGatewayCanRefuseAToolCall(t *testing.T) {
	eachToolbox(t, func(t *testing.T, b toolbox) {
		token := b.mint("ann", capability.Limits{Tools: []string{"mimic"}})
		holds(t, b.rpc(token, "SendMessage", usingTool("mimic", `{}`)).Get("result", "task"), "TASK_STATE_FAILED", "rule made-up")
		holds(t, b.rpc(token, "SendMessage", usingTool("echo", `{}`)).Get("error"), "-31403", "Crosswire refused this message (rule token-limits")
	})
}

func TestABridgePublishesASoundContract(t *testing.T) {
	w := newWorld(t)
	w.add("desk", mcp2026, "serve_as: [a2a]")
	_, text := w.request(http.MethodGet, "/contracts/desk/a2a", "", nil)
	c, err := contract.Parse([]byte(text), "the route")
	if must(t, err); c.States["tool-error"] != "failed" {
		t.Errorf("the contract is %s", text)
	}
	if status, _ := w.request(http.MethodGet, "/contracts/desk/mcp", "", nil); status != http.StatusNotFound {
		t.Errorf("a peer's own protocol has a contract: %d", status)
	}
}

// A puppet is a peer of either protocol that answers each call with the frames it
// is given, as a stream if there are several. Each is a frame's members after its id.
type puppet struct {
	streams bool
	frames  chan []string
	got     chan string
}

func (w *world) addPuppet(name string, on wire, streams bool, keys string) *puppet {
	p := &puppet{streams, make(chan []string, 1), make(chan string, 1)}
	w.mount(name, on, keys, p)
	return p
}

func (p *puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		ID     json.RawMessage
		Method string
	}
	_ = json.Unmarshal(body, &request)
	w.Header().Set("Content-Type", "application/json")
	frames := []string{`"result":` + encode(new(peer).result(request.Method))}
	switch request.Method {
	case "":
		fmt.Fprintf(w, `{"name":"puppet","capabilities":{"streaming":%t}}`, p.streams)
		return
	case "server/discover", "tools/list":
	default:
		frames = <-p.frames
		p.got <- string(body)
	}
	format := "%s"
	if len(frames) > 1 {
		w.Header().Set("Content-Type", "text/event-stream")
		format = "data: %s\n\n"
	}
	token := jsondoc.MustParse(body).Get("params", "_meta", "progressToken").Raw()
	for _, members := range frames {
		if !strings.HasPrefix(members, `"method"`) {
			members = `"id":` + string(request.ID) + "," + members
		}
		fmt.Fprintf(w, format, `{"jsonrpc":"2.0",`+strings.ReplaceAll(members, "TOKEN", string(token))+"}")
	}
}

func TestAMalformedReplyBecomesATypedFault(t *testing.T) {
	o := office{world: newWorld(t)}
	agent, server := o.addPuppet("agent", a2a10, false, "serve_as: [mcp]"), o.addPuppet("desk", mcp2026, false, "serve_as: [a2a]")
	const completed = `"result":{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"artifactId":"a","parts":[%s]}]}}`
	for _, reply := range []string{
		`"result":{}`, `"result":7`, `"result":{"message":{}}`, `"result":{"task":{"id":"t"}}`, `"result":{"task":{"id":"t","status":{"state":"DONE"}}}`,
		fmt.Sprintf(completed, `{}`), fmt.Sprintf(completed, `{"raw":"%%"}`), fmt.Sprintf(completed, `{"text":"a","url":"b"}`), `"result":{"task"`,
	} {
		agent.frames <- []string{reply}
		holds(t, o.tell("agent", object{"message": "hello"}, nil).Get("error"), "-32603", `"cause":"bad-reply"`)
		<-agent.got
	}
	for _, reply := range []string{
		`"result":{}`, `"result":{"content":"done"}`, `"result":{"content":[{"type":"text"}]}`, `"result":{"content":[{"type":"image","data":"%"}]}`,
		`"result":{"content":[],"isError":"true"}`, `"result":{"resultType":"later","content":[]}`, `"result":{"resultType":"input_required"}`, `"result":{"content"`,
	} {
		server.frames <- []string{reply}
		holds(t, o.rpc("ann", "SendMessage", usingTool("act", `{}`)).Get("error"), "-32006", "INVALID_AGENT_RESPONSE")
		<-server.got
	}
}
