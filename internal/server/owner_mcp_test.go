package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/trust/capability"
)

// A taskServer is an MCP server that takes all callers for one. It counts tasks
// from 1, and lists them one to a page.
type taskServer struct {
	peer
	count int
}

func (s *taskServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	raw, _ := io.ReadAll(r.Body)
	request, _ := jsondoc.Parse(raw, 10)
	params, method := request.Get("params"), request.Get("method").Str()
	task := func(n any) object { return object{"taskId": fmt.Sprint(n), "status": "working"} }
	if strings.Contains(strings.ToLower(string(raw)), "task") && method != "tasks/list" {
		s.received = append(s.received, r.Header.Get("Mcp-Name")+" "+string(raw))
	}
	id := params.Get("taskId").Str()
	result := task(id)
	switch method {
	case "":
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case "initialize":
		result = object{"protocolVersion": "2025-11-25", "capabilities": object{"tools": object{}, "tasks": object{"list": object{}}}}
	case "server/discover", "tools/list":
		result = s.result(method)
	case "tools/call":
		s.count++
		if result = task(s.count); params.Get("task").Exists() {
			result = object{"task": result}
		} else {
			result["resultType"] = "task"
		}
	case "tasks/result":
		result = object{"content": []any{}, "_meta": object{"io.modelcontextprotocol/related-task": object{"taskId": id}}}
	case "tasks/list":
		last, _ := strconv.Atoi(params.Get("cursor").Str())
		if result = (object{"tasks": []any{task(last + 1)}}); last+1 < s.count {
			result["nextCursor"] = strconv.Itoa(last + 1)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(object{"jsonrpc": "2.0", "id": jsonText(request.Get("id")), "result": result}))
}

type jsonText jsondoc.Value

func (v jsonText) MarshalJSON() ([]byte, error) {
	if !jsondoc.Value(v).Exists() {
		return []byte("null"), nil
	}
	return jsondoc.Value(v).Raw(), nil
}

// A workshop is a gateway with the callers ann and bob before a taskServer.
type workshop struct {
	*world
	server       *taskServer
	path, prefix string
	on           wire
	sessions     map[string]string // by token
}

func newWorkshop(t *testing.T, on wire, path, keys string) *workshop {
	w := &workshop{world: newWorld(t), server: new(taskServer), path: path, on: on, sessions: map[string]string{}}
	upstream := httptest.NewServer(w.server)
	t.Cleanup(upstream.Close)
	w.peers["jobs"], w.keys["jobs"] = &peer{wire: on, url: upstream.URL}, keys
	w.extra = "callers: {ann: {token: token-of-ann}, bob: {token: token-of-bob}}"
	if path == "/mcp" {
		w.prefix = "jobs__"
	}
	return w
}

const ann, bob = "token-of-ann", "token-of-bob"

func (w *workshop) session(token string) string {
	if w.sessions[token] == "" {
		req, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.url()+w.path, strings.NewReader(
			`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`))
		must(w.t, err)
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		resp, err := w.front.Client().Do(req)
		must(w.t, err)
		must(w.t, resp.Body.Close())
		w.sessions[token] = resp.Header.Get("Mcp-Session-Id")
	}
	return w.sessions[token]
}

func (w *workshop) ask(token, method string, params object) jsondoc.Value {
	header := http.Header{"Authorization": {"Bearer " + token}}
	if w.on == mcp2025 {
		header.Set("Mcp-Session-Id", w.session(token))
	} else {
		params["_meta"] = object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
		header.Set("Mcp-Protocol-Version", "2026-07-28")
		header.Set("Mcp-Method", method)
		for _, key := range []string{"name", "taskId"} {
			if name, ok := params[key].(string); ok {
				header.Set("Mcp-Name", name)
			}
		}
	}
	_, reply := w.request(http.MethodPost, w.path, encode(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), header)
	v, err := jsondoc.Parse([]byte(reply), 10)
	must(w.t, err)
	return v
}

func (w *workshop) start(token string) string {
	if w.on == mcp2025 {
		return w.ask(token, "tools/call", object{"name": w.prefix + "act", "task": object{}}).Get("result", "task", "taskId").Str()
	}
	return w.ask(token, "tools/call", object{"name": w.prefix + "act"}).Get("result", "taskId").Str()
}

func onEveryRoute(t *testing.T, wires []wire, test func(*testing.T, *workshop)) {
	for _, on := range wires {
		for _, path := range []string{"/mcp/jobs", "/mcp"} {
			t.Run(string(on)+path, func(t *testing.T) { test(t, newWorkshop(t, on, path, "")) })
		}
	}
}

func TestAForeignMCPTaskLooksMissing(t *testing.T) {
	onEveryRoute(t, []wire{mcp2025, mcp2026}, func(t *testing.T, w *workshop) {
		id := w.start(ann)
		if !randomID.MatchString(strings.TrimPrefix(id, w.prefix)) {
			t.Fatalf("the task's id is %q", id)
		}
		w.stop()
		clear(w.sessions)
		for _, method := range []string{"tasks/get", "tasks/cancel", map[wire]string{mcp2025: "tasks/result", mcp2026: "tasks/update"}[w.on]} {
			w.server.take()
			missing := w.ask(bob, method, object{"taskId": w.prefix + missingID})
			holds(t, missing, `"code":-32602`)
			holds(t, missing, "task not found")
			for _, try := range [][2]string{{bob, id}, {bob, w.prefix + "1"}, {ann, w.prefix + "1"}} {
				if got := w.ask(try[0], method, object{"taskId": try[1]}); string(got.Raw()) != string(missing.Raw()) {
					t.Errorf("%s %s: got %s", method, try, got.Raw())
				}
			}
			if got := w.server.take(); got != "" {
				t.Errorf("%s: the server got %s", method, got)
			}
			holds(t, w.ask(ann, method, object{"taskId": id}).Get("result"), `"taskId":"`+id+`"`)
			if got := w.server.take(); !strings.Contains(got, `"taskId":"1"`) || strings.Contains(got, id[len(w.prefix):]) {
				t.Errorf("%s: from the owner, the server got %s", method, got)
			}
		}
	})
}

func TestACallerListsItsOwnMCPTasks(t *testing.T) {
	onEveryRoute(t, []wire{mcp2025}, func(t *testing.T, w *workshop) {
		want := map[string][]any{}
		for _, who := range []string{bob, ann, bob, bob, ann} {
			want[who] = append(want[who], object{"taskId": w.start(who), "status": "working"})
		}
		for who, tasks := range want {
			if got := w.ask(who, "tasks/list", object{}).Get("result").Raw(); string(got) != encode(object{"tasks": tasks}) {
				t.Errorf("%s got %s", who, got)
			}
		}
		holds(t, w.ask(ann, "tasks/list", object{"cursor": "1"}), "no cursor")
	})
}

func TestAnMCPTaskCannotBeNamedInAnotherWay(t *testing.T) {
	w := newWorkshop(t, mcp2025, "/mcp/jobs", "")
	w.start(ann)
	own := w.start(bob)
	w.server.take()
	for _, params := range []object{{"taskId": 1}, {"taskId": []string{"1"}}, {"id": "1"}, {"taskId": own, "taskID": "1"}} {
		holds(t, w.ask(bob, "tasks/cancel", params), "-32602")
	}
	w.request(http.MethodPost, w.path, `{"jsonrpc":"2.0","method":"tasks/cancel","params":{"taskId":"1"}}`,
		http.Header{"Authorization": {"Bearer " + bob}, "Mcp-Session-Id": {w.session(bob)}})
	w.ask(bob, "ping", object{"_meta": object{"io.modelcontextprotocol/related-task": object{"taskId": "1"}}})
	if got := w.server.take(); got != "" {
		t.Errorf("the server got %s", got)
	}
}

func TestWithoutOwnershipAnyCallerReachesAnMCPTask(t *testing.T) {
	w := newWorkshop(t, mcp2025, "/mcp/jobs", "ownership: false")
	holds(t, w.ask(bob, "tasks/get", object{"taskId": w.start(ann)}).Get("result"), `"taskId":"1"`)
}

func TestATaskTokenReachesThatMCPTaskOnly(t *testing.T) {
	onEveryRoute(t, []wire{mcp2025}, func(t *testing.T, w *workshop) {
		id, other := w.start(ann), w.start(ann)
		token := w.mint("ann", capability.Limits{Task: id})
		w.server.take()
		holds(t, w.ask(token, "tasks/get", object{"taskId": other}), "covers only one task")
		holds(t, w.ask(token, "tasks/list", object{}), "covers only one task")
		holds(t, w.ask(token, "tools/call", object{"name": w.prefix + "act", "task": object{}}), "covers only one task")
		if got := w.server.take(); got != "" {
			t.Errorf("the server got %s", got)
		}
		holds(t, w.ask(token, "tasks/get", object{"taskId": id}).Get("result"), id)
	})
}

func TestAnMCPSessionBelongsToItsCaller(t *testing.T) {
	onEveryRoute(t, []wire{mcp2025}, func(t *testing.T, w *workshop) {
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"jobs__act","task":{}}}`
		session := w.session(ann)
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			try := func(token, session string) string {
				return fmt.Sprint(w.request(method, w.path, call, http.Header{"Authorization": {"Bearer " + token}, "Mcp-Session-Id": {session}}))
			}
			missing := try(bob, missingID)
			for _, token := range []string{bob, w.mint("ann", capability.Limits{})} {
				if got := try(token, session); got != missing || !strings.HasPrefix(got, "404") {
					t.Errorf("%s: got %s, want %s", method, got, missing)
				}
			}
		}
		if got := w.server.take(); got != "" {
			t.Errorf("the server got %s", got)
		}
		if w.start(ann) == "" {
			t.Error("the session no longer serves its caller")
		}
	})
}
