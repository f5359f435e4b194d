package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
)

var protocols = []string{"mcp", "a2a", "acp", "anp"}

// A jobber speaks MCP or A2A, and goes by its input's first word as a printer does.
type jobber struct {
	recorder
	peer *peer
}

func (j *jobber) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	j.Lock()
	defer j.Unlock()
	raw := j.raw
	j.raw = ""
	body, _ := j.record(w, r)
	j.raw = raw
	method, said := body.Get("method").Str(), string(body.Get("params").Raw())
	result := j.peer.result(method)
	switch {
	case r.Method == http.MethodGet:
		fmt.Fprint(w, encode(j.peer.card()))
		return
	case method == "server/discover":
	case method == "tools/list":
		result = object{"tools": []any{object{"name": "quote", "inputSchema": object{"type": "object", "properties": object{"job": object{"type": "string"}}}}}}
	case raw != "":
		fmt.Fprint(w, strings.Replace(raw, `"id":ID`, `"id":`+string(body.Get("id").Raw()), 1))
		return
	case method == "tools/call" && strings.Contains(said, `"fail`):
		result = object{"isError": true, "content": []any{object{"type": "text", "text": "out of paper"}}}
	case strings.Contains(said, `"fail`):
		result = taskIn("TASK_STATE_REJECTED", "out of paper")
	case strings.Contains(said, `"ask`):
		result = taskIn("TASK_STATE_INPUT_REQUIRED", "How many?")
	case strings.Contains(said, `"taskId"`):
		result = taskIn("TASK_STATE_COMPLETED", "done")
	case strings.Contains(said, `"files`):
		result = taskIn("TASK_STATE_COMPLETED", "done")
		result["task"].(object)["artifacts"] = []any{object{"artifactId": "a", "name": "proof", "parts": []any{
			object{"raw": "AAEC", "mediaType": "image/png"}, object{"url": "https://files.example/proof.pdf"}, object{"data": object{"eur": 42}},
		}}}
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, body.Get("id").Raw(), encode(result))
}

func taskIn(state, text string) object {
	said := object{"messageId": "s", "role": "ROLE_AGENT", "parts": []any{object{"text": text}}}
	return object{"task": object{"id": "job-1", "contextId": "talk-1", "status": object{"state": state, "message": said}}}
}

// addShop adds a peer that is served in every protocol.
func (w *world) addShop(protocol, keys string) *recorder {
	others := slices.DeleteFunc(slices.Clone(protocols), func(p string) bool { return p == protocol })
	keys = "serve_as: [" + strings.Join(others, ", ") + "], " + keys
	switch protocol {
	case "acp":
		return &w.addACP("shop", keys).recorder
	case "anp":
		return &w.addANP("shop", keys).recorder
	}
	j := new(jobber)
	w.mount("shop", map[string]wire{"mcp": mcp2026, "a2a": a2a10}[protocol], keys, j)
	j.peer = w.peers["shop"]
	j.peer.reply = "done"
	return &j.recorder
}

// order sends the shop a job, and reports whether its caller's protocol calls the reply a success.
func (w *world) order(from, to, job string) (reply jsondoc.Value, succeeded bool) {
	method, arguments := "send", object{"message": job}
	if from == "mcp" || from == "anp" {
		method, arguments = "quote", object{"job": job}
	}
	switch to {
	case "acp":
		reply = w.run("", newRun("shop", "sync", job))
		return reply, reply.Get("status").Is("completed")
	case "anp":
		reply = w.anp("ann", "shop", method, arguments)
		return reply, reply.Get("result").Exists()
	case "a2a":
		reply = w.tellShop(object{"parts": []any{object{"text": job}}})
		return reply, reply.Get("result", "message").Exists() || reply.Get("result", "task", "status", "state").Is("TASK_STATE_COMPLETED")
	}
	params := object{"name": method, "arguments": arguments, "_meta": object{
		"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{},
	}}
	reply = w.post("/mcp/shop", "tools/call", params, http.Header{"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {method}})
	return reply, reply.Get("result").Exists() && reply.Get("result", "isError").Kind() != jsondoc.True
}

func (w *world) tellShop(message object) jsondoc.Value {
	message["messageId"], message["role"] = "m", "ROLE_USER"
	return w.post("/a2a/shop", "SendMessage", object{"message": message}, http.Header{"A2a-Version": {"1.0"}})
}

// post returns the last frame of the answer.
func (w *world) post(path, method string, params object, header http.Header) jsondoc.Value {
	_, reply := w.request(http.MethodPost, path, encode(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), header)
	if i := strings.LastIndex("\n"+reply, "\ndata: "); i >= 0 {
		reply = reply[i+len("data: "):]
	}
	return jsondoc.MustParse([]byte(reply))
}

func TestAllTwelveDirections(t *testing.T) {
	for _, from := range protocols {
		w := newWorld(t)
		shop := w.addShop(from, "labels: [outside]")
		w.add("crm", mcp2026, "labels: [private]")
		w.read("crm", privateRecord)
		for _, to := range protocols {
			if to == from {
				continue
			}
			expect := func(job string, success, arrives bool, want string) {
				reply, succeeded := w.order(from, to, job)
				if got := shop.take(); succeeded != success || strings.Contains(got, job) != arrives || !strings.Contains(string(reply.Raw()), want) {
					t.Errorf("%s as %s, %q: want %s, got %s\nand the peer got %s", from, to, job, want, reply.Raw(), got)
				}
			}
			expect(harmlessValue, true, true, "done")
			expect("fail please", false, true, "out of paper")
			expect(privateValue, false, false, "private-stays-inside")
			shop.set(&shop.raw, `{"status":`)
			typed := map[string]string{"mcp": "bad-reply", "a2a": "-32006", "acp": "bad-reply", "anp": "bad-reply"}
			expect(harmlessValue, false, true, typed[to])
			shop.set(&shop.raw, "")
		}
	}
}

func TestPausedTaskIsNoResultForANP(t *testing.T) {
	for _, from := range []string{"a2a", "acp"} {
		w := newWorld(t)
		w.addShop(from, "")
		reply, succeeded := w.order(from, "anp", "ask me")
		if holds(t, reply.Get("error"), "has not ended", "How many?", "state-aliasing"); succeeded {
			t.Errorf("a paused task of %s gave a result: %s", from, reply.Raw())
		}
		holds(t, w.anp("ann", "shop", "send", object{"message": "300", "task": reply.Get("error", "data", "task").Str()}).Get("result"), "done")
	}
}

func TestACPCallerKeepsWhatTheContractKeeps(t *testing.T) {
	w := newWorld(t)
	shop := w.addShop("a2a", "")
	request := newRun("shop", "stream", "files")
	request["session_id"] = "5e551011-aaaa-4bbb-8ccc-123456789abc"
	request["input"] = append(request["input"].([]any), object{"role": "user", "parts": []any{
		object{"content": "AwQF", "content_encoding": "base64"}, object{"content_url": "https://files.example/logo.svg", "metadata": object{"kind": "citation"}},
	}})
	holds(t, w.run("", request), "run.created", "message.part", "run.completed", `"content":"AAEC"`, `"content_url":"https://files.example/proof.pdf"`,
		`{\"eur\":42}`, `"feature":"structured-data"`, `"feature":"artifacts"`, `"feature":"messages"`, `"feature":"citations"`)
	holds(t, jsondoc.MustParse(jsondoc.Quote(shop.take())), "AwQF", "logo.svg")
	w.run("", request)
	if got := shop.take(); !strings.Contains(got, `"contextId":"talk-1"`) {
		t.Errorf("the session's second run is in no context: %s", got)
	}

	paused := w.run("", newRun("shop", "sync", "ask me"))
	holds(t, paused, `"status":"awaiting"`, "How many?")
	holds(t, w.run("/"+paused.Get("run_id").Str(), resumption("sync", "300")), `"status":"completed"`, "done")

	// The agent answers this one without a task.
	id := w.run("", newRun("shop", "async", "hello")).Get("run_id").Str()
	for _, path := range []string{"", "/events"} {
		_, run := w.acp("ann", http.MethodGet, "/runs/"+id+path, nil)
		holds(t, run, `"status":"completed"`, "done")
	}
}

func TestACPAgentKeepsWhatTheContractKeeps(t *testing.T) {
	w := newWorld(t)
	p := w.addACP("shop", "serve_as: [a2a]")
	p.output = []object{{"content": "AAEC", "content_encoding": "base64", "content_type": "image/png"}, {"content_url": "https://files.example/proof.pdf"}, {"metadata": object{"kind": "trajectory"}}}
	task := w.tellShop(object{"parts": []any{object{"text": "ask me"}, object{"raw": "AwQF"}}}).Get("result", "task")
	holds(t, task, "TASK_STATE_INPUT_REQUIRED", "How many?")
	answer := object{"taskId": task.Get("id").Str(), "parts": []any{object{"text": "300"}}}
	holds(t, w.tellShop(answer), "TASK_STATE_COMPLETED", `"raw":"AAEC"`, `"url":"https://files.example/proof.pdf"`, "citations")
	holds(t, w.tellShop(answer), `"error"`)

	version := http.Header{"A2a-Version": {"1.0"}}
	message := object{"messageId": "m", "role": "ROLE_USER", "contextId": task.Get("contextId").Str(), "parts": []any{object{"text": "hang"}}}
	id := w.post("/a2a/shop", "SendMessage", object{"message": message, "configuration": object{"returnImmediately": true}}, version).Get("result", "task", "id").Str()
	holds(t, w.post("/a2a/shop", "CancelTask", object{"id": id}, version), "cancelling")
	holds(t, w.post("/a2a/shop", "GetTask", object{"id": id}, version), "TASK_STATE_CANCELED")
	holds(t, jsondoc.MustParse(jsondoc.Quote(p.take())), "AwQF", "10000000-0000-4000-8000-000000000001", "/cancel")
}

func TestChainAttributesEachLossToItsHop(t *testing.T) {
	far, near := newWorld(t), newWorld(t)
	shop := far.addShop("a2a", "")
	near.peers["shop"], near.keys["shop"] = &peer{wire: acpWire, url: far.url() + "/acp"}, "protocol: acp, serve_as: [anp], labels: [outside]"
	near.add("crm", mcp2026, "labels: [private]")
	near.read("crm", privateRecord)
	loss := func(feature, hop string) string { return fmt.Sprintf(`"feature":%q,"hop":%q`, feature, hop) }
	const first, second = "a2a@1.0>acp@0.2", "acp@0.2>anp@1.1"

	reply, _ := near.order("acp", "anp", "files")
	holds(t, reply.Get("result"), "done", loss("structured-data", first), loss("artifacts", first), loss("file-bytes", second), loss("file-links", second))
	reply, _ = near.order("acp", "anp", "fail please")
	holds(t, reply.Get("error"), "out of paper", loss("rejected", first))
	reply, _ = near.order("acp", "anp", "ask me")
	holds(t, reply.Get("error"), "How many?", loss("awaiting", second))
	reply, _ = near.order("acp", "anp", privateValue)
	holds(t, reply.Get("error"), "private-stays-inside")
	lacks(t, shop.take(), privateValue)

	var recorded strings.Builder
	_, err := near.ledger().Events(t.Context(), 0, func(e ledger.Event) error {
		_, err := fmt.Fprintln(&recorded, e.Losses)
		return err
	})
	must(t, err)
	holds(t, jsondoc.MustParse(jsondoc.Quote(recorded.String())), "structured-data", "file-bytes", "rejected")
}
