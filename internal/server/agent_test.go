package server_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"crosswire/internal/jsondoc"
)

// A counter is an A2A 1.0 agent that trusts every request and counts its tasks
// and contexts from 1.
type counter struct {
	mu       sync.Mutex
	base     int // added to each id
	tasks    []object
	configs  map[string]object // by task, as "TASK/ID"
	hook     string            // the last URL that it was given
	early    bool              // it posts to a send's webhook before it replies
	requests []string
}

func (a *counter) restart() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tasks, a.configs = nil, map[string]object{}
}

// take returns and forgets the requests that have arrived.
func (a *counter) take() (requests []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	requests, a.requests = a.requests, nil
	return requests
}

func (a *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.Method == http.MethodGet {
		fmt.Fprint(w, encode((&peer{url: "http://" + r.Host}).card()))
		return
	}
	raw, _ := io.ReadAll(r.Body)
	a.requests = append(a.requests, string(raw))
	req := jsondoc.MustParse(raw)
	key, value := a.answer(req.Get("method").Str(), req.Get("params"))
	fmt.Fprint(w, encode(object{"jsonrpc": "2.0", "id": json.RawMessage(req.Get("id").Raw()), key: value}))
}

func (a *counter) answer(method string, params jsondoc.Value) (string, any) {
	id := cmp.Or(params.Get("message", "taskId"), params.Get("message", "task_id"), params.Get("taskId"), params.Get("id")).Str()
	at := slices.IndexFunc(a.tasks, func(task object) bool { return task["id"] == id })
	switch {
	case method == "ListTasks":
		return "result", a.list(params)
	case id == "" && strings.HasPrefix(method, "Send"):
		return "result", object{"task": a.create(params)}
	case at < 0:
		return "error", object{"code": -32001, "message": "no task " + id}
	case method == "CancelTask":
		return "error", object{"code": -32002, "message": "task " + id + " needs 5 more seconds"}
	case method == "GetTask" || method == "tasks/peek":
		return "result", a.tasks[at]
	case method == "CreateTaskPushNotificationConfig":
		return "result", a.configure(id, params)
	case method == "GetTaskPushNotificationConfig":
		return "result", a.configs[id+"/"+params.Get("id").Str()]
	case method == "ListTaskPushNotificationConfigs":
		return "result", object{"configs": []any{a.configs[id+"/"+id]}}
	case method == "DeleteTaskPushNotificationConfig":
		return "result", object{}
	}
	return "result", object{"task": a.tasks[at]}
}

func (a *counter) create(params jsondoc.Value) object {
	id := strconv.Itoa(a.base + len(a.tasks) + 1)
	context := cmp.Or(params.Get("message", "contextId").Str(), "c"+id)
	said := object{"messageId": "m", "role": "ROLE_USER", "taskId": id, "contextId": context, "referenceTaskIds": []string{id, "unseen"},
		"parts": json.RawMessage(params.Get("message", "parts").Raw())}
	task := object{"id": id, "contextId": context, "status": object{"state": "TASK_STATE_WORKING", "message": said}, "history": []any{said}}
	a.tasks = append(a.tasks, task)
	if config := params.Get("configuration", "taskPushNotificationConfig"); config.Exists() {
		if a.configure(id, config); a.early {
			push(a.hook, id)
		}
	}
	return task
}

// configure names a config after its task by default, as the Python SDK does.
func (a *counter) configure(task string, config jsondoc.Value) object {
	id := cmp.Or(config.Get("id").Str(), task)
	a.hook = config.Get("url").Str()
	a.configs[task+"/"+id] = object{"taskId": task, "id": id, "url": a.hook}
	return a.configs[task+"/"+id]
}

func (a *counter) list(params jsondoc.Value) object {
	tasks := slices.DeleteFunc(slices.Clone(a.tasks), func(task object) bool {
		return params.Get("contextId").Exists() && task["contextId"] != params.Get("contextId").Str()
	})
	slices.Reverse(tasks)
	from, _ := strconv.Atoi(params.Get("pageToken").Str())
	to, next := min(from+2, len(tasks)), "" // whatever size was asked for
	if to < len(tasks) {
		next = strconv.Itoa(to)
	}
	return object{"tasks": tasks[from:to], "nextPageToken": next, "totalSize": len(tasks)}
}

// push posts a task's status to a hook, and returns the HTTP status, or 0.
func push(hook, task string) int {
	event := object{"statusUpdate": object{"taskId": task, "contextId": "c" + task, "status": object{"state": "TASK_STATE_COMPLETED"}}}
	resp, err := http.Post(hook, "application/json", strings.NewReader(encode(event)))
	if err != nil {
		return 0
	}
	_ = resp.Body.Close()
	return resp.StatusCode
}

// An office is a gateway with the callers ann and bob.
type office struct {
	*world
	agent *counter
}

const twoCallers = "callers: {ann: {token: token-of-ann-0123456789}, bob: {token: token-of-bob-0123456789}}\nallow_addresses: [127.0.0.1]\n"

func bearer(who string) http.Header {
	if len(who) == len("ann") {
		who = "token-of-" + who + "-0123456789"
	}
	return http.Header{"Authorization": {"Bearer " + who}}
}

func newOffice(t *testing.T, keys string) office {
	o := office{newWorld(t), &counter{configs: map[string]object{}}}
	o.extra = twoCallers
	o.mount("desk", a2a10, keys, o.agent)
	return o
}

func (w *world) mount(name string, on wire, keys string, h http.Handler) {
	upstream := httptest.NewServer(h)
	w.t.Cleanup(upstream.Close)
	w.peers[name], w.keys[name] = &peer{wire: on, url: upstream.URL}, keys
}

// rpc calls the agent as a caller, or with a token.
func (o office) rpc(who, method, params string) jsondoc.Value {
	_, reply := o.request(http.MethodPost, "/a2a/desk", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`, bearer(who))
	return jsondoc.MustParse([]byte(strings.TrimPrefix(reply, "data: ")))
}

func saying(members string) string {
	return `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hello"}]` + members + `}}`
}

// start returns a new task's id and context.
func (o office) start(who, params string) (id, context string) {
	o.t.Helper()
	reply := o.rpc(who, "SendMessage", params)
	task := reply.Get("result", "task")
	if !task.Exists() {
		o.t.Fatalf("no task in %s", reply.Raw())
	}
	return task.Get("id").Str(), task.Get("contextId").Str()
}

func holds(t testing.TB, got jsondoc.Value, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(string(got.Raw()), want) {
			t.Errorf("missing %s in %s", want, got.Raw())
		}
	}
}
