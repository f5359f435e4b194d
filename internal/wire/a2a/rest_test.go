package a2a

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"crosswire/internal/wire/jsonrpc"
)

// FuzzRESTRequestIsSentAsItWasRead reads a request, writes it for the agent, and
// reads that again: no parameter may turn it into another operation or task.
func FuzzRESTRequestIsSentAsItWasRead(f *testing.F) {
	f.Add("GET", "/tasks/t%201?history_length=2&A2A-Version=1.0&x=y", "")
	f.Add("GET", "/acme/tasks?pageSize=x&includeArtifacts=true&contextId=c&status=TASK_STATE_WORKING", "")
	f.Add("POST", "/tasks/t%3Acancel:subscribe", `{"id":"other"}`)
	f.Add("POST", "/message:send", `{"tenant":"acme","message":{"parts":[]}}`)
	f.Add("POST", "/tasks/t/pushNotificationConfigs", `{"task_id":"u","url":"http://hook.example"}`)
	f.Add("DELETE", "/tasks/..%2F/pushNotificationConfigs/1", "")
	relay := NewRelay(Peer{}, Options{})
	read := func(req *http.Request) (*call, error) {
		c := new(call)
		op, params := findRoute(req.Method, "/"+strings.Trim(req.URL.EscapedPath(), "/"))
		if op == opUnknown {
			return c, &jsonrpc.Error{Message: "no such route"}
		}
		return c, relay.decodeREST(c, req, op, params)
	}
	f.Fuzz(func(t *testing.T, method, target, body string) {
		req, err := http.NewRequestWithContext(t.Context(), method, target, io.NopCloser(strings.NewReader(body)))
		if err != nil {
			return
		}
		first, err := read(req)
		if err == nil {
			req, err = newRESTRequest(t.Context(), &url.URL{Scheme: "http", Host: "agent.example", Path: "/"}, first.op, first.body)
		}
		if _, stated := errors.AsType[*jsonrpc.Error](err); stated {
			return
		} else if err != nil {
			t.Fatalf("the error has no code: %v", err)
		}
		second, err := read(req)
		if err != nil || second.op != first.op {
			t.Fatalf("%v went out as %s %s, which is %v: %v", first.op, req.Method, req.URL, second.op, err)
		}
		for _, name := range []string{"id", "taskId", "contextId", "pageToken", "pageSize"} {
			if a, b := field(first.body, name), field(second.body, name); !a.Is("") && !reflect.DeepEqual(decoded(a.Raw()), decoded(b.Raw())) {
				t.Errorf("%s was %s, and went out as %s in %s", name, a.Raw(), b.Raw(), req.URL)
			}
		}
	})
}
