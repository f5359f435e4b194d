package model

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"
)

const testKey = "sk-test-0123456789"

// standIn opens a model whose provider always gives one answer, and keeps the requests.
func standIn(t *testing.T, p Provider, status int, body string) (Model, *[]string) {
	t.Helper()
	var got []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		got = append(got, r.URL.Path+" "+r.Header.Get("Authorization")+" "+string(request))
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	m, err := Open(Spec{p, "m"}, Options{BaseURL: server.URL, Key: testKey})
	if err != nil {
		t.Fatal(err)
	}
	return m, &got
}

func TestEachProviderGetsItsOwnFormAndItsReasoningBack(t *testing.T) {
	for p, c := range map[Provider]struct {
		answer string
		want   []string
	}{
		Chat: {
			`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"c1","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}]}}]}`,
			[]string{"/chat/completions Bearer " + testKey, `"tool_choice":"required"`, `"parallel_tool_calls":false`, `"max_tokens":512`, `"tool_call_id":"c1"`, `"arguments":"{\"a\":1}"`},
		},
		OpenAI: {
			`{"status":"completed","output":[{"type":"reasoning","id":"rs_1","summary":[]},{"type":"function_call","call_id":"c1","name":"f","arguments":"{\"a\":1}"}]}`,
			[]string{"/responses Bearer " + testKey, `"tool_choice":"required"`, `"parallel_tool_calls":false`, `"max_output_tokens":512`, `"reasoning":{"effort":"low"}`, `"rs_1"`, `"function_call_output"`},
		},
		Anthropic: {
			`{"role":"assistant","stop_reason":"tool_use","content":[{"type":"thinking","thinking":"","signature":"sig"},{"type":"tool_use","id":"c1","name":"f","input":{"a":1}}]}`,
			[]string{"/v1/messages Bearer " + testKey, `"tool_choice":{"disable_parallel_tool_use":true,"type":"auto"}`, `"max_tokens":512`, `"output_config":{"effort":"low"}`, `"display":"omitted"`, `"signature":"sig"`, `"tool_use_id":"c1"`},
		},
	} {
		m, got := standIn(t, p, 200, c.answer)
		r := Request{
			System: "be brief", Messages: []Message{{Role: User, Text: "hello"}}, MaxTokens: 512, OneCall: true, Effort: "low",
			Tools: []Tool{{Name: "f", Schema: []byte(`{"type":"object","additionalProperties":false}`), Strict: true}},
		}
		reply, err := m.Complete(t.Context(), r)
		if err != nil || reply.Stop != Finished || !reflect.DeepEqual(reply.Calls, []Call{{"c1", "f", `{"a":1}`}}) {
			t.Fatalf("%s: %+v, %v", p, reply, err)
		}
		r.Messages = append(r.Messages, reply.Message, Message{Role: ToolResult, CallID: "c1", Text: "done"})
		if _, err := m.Complete(t.Context(), r); err != nil {
			t.Fatal(err)
		}
		for _, want := range append(c.want, "be brief", "hello", "done", `"strict":true`, `{"type":"object","additionalProperties":false}`) {
			if !strings.Contains((*got)[1], want) {
				t.Errorf("%s: no %s in %s", p, want, (*got)[1])
			}
		}
	}
}

func TestEndsAreToldApartWithoutTheKey(t *testing.T) {
	for _, c := range []struct {
		p          Provider
		status     int
		body, want string
	}{
		{Chat, 200, `{"choices":[{"finish_reason":"length","message":{}}]}`, "truncated"},
		{Chat, 200, `{"choices":[{"finish_reason":"stop","message":{"refusal":"no"}}]}`, "refused"},
		{Chat, 200, `{"choices":[{"finish_reason":"content_filter","message":{}}]}`, "filtered"},
		{Chat, 200, `{}`, "error provider"},
		{Chat, 200, `null`, "error provider"},
		{Chat, 400, `{"error":{"code":"content_filter"}}`, "error filtered"},
		{Chat, 429, `{"error":"slow down"}`, "error rate-limit"},
		{Chat, 504, `<html>`, "error timeout"},
		{OpenAI, 200, `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}}`, "truncated"},
		{OpenAI, 200, `{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, "filtered"},
		{OpenAI, 200, `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"no"}]}]}`, "refused"},
		{OpenAI, 200, `{"status":"failed","error":{"code":"rate_limit_exceeded"}}`, "error rate-limit"},
		{OpenAI, 200, `<html>`, "error provider"},
		{OpenAI, 400, `{"error":{"code":"invalid_prompt","message":"against our usage policy"}}`, "error filtered"},
		{OpenAI, 400, `{"error":{"code":"invalid_prompt","message":"too long"}}`, "error provider"},
		{OpenAI, 401, `{"error":{"message":"wrong key sk-test-***789"}}`, "error auth"},
		{OpenAI, 500, `{"error":{"message":"lost ` + testKey + `"}}`, "error provider"},
		{Anthropic, 200, `{"stop_reason":"max_tokens"}`, "truncated"},
		{Anthropic, 200, `{"stop_reason":"refusal"}`, "filtered"},
		{Anthropic, 200, `{}`, "error provider"},
		{Anthropic, 400, `{"error":{"type":"invalid_request_error","message":"Output blocked by content filtering policy"}}`, "error filtered"},
		{Anthropic, 429, `{"error":{"type":"rate_limit_error"}}`, "error rate-limit"},
		{Anthropic, 529, `{"error":{"type":"overloaded_error"}}`, "error provider"},
	} {
		end := func(reply Reply, err error) string {
			if f, ok := errors.AsType[*Failure](err); ok {
				return "error " + string(f.Kind)
			}
			return string(reply.Stop)
		}
		m, got := standIn(t, c.p, c.status, c.body)
		reply, err := m.Complete(t.Context(), Request{})
		if end(reply, err) != c.want || (len(*got) > 1) != (c.status == 429 || c.status >= 500) || err != nil && strings.Contains(err.Error(), "sk-test") {
			t.Errorf("%+v: got %q, %v in %d requests", c, reply.Stop, err, len(*got))
		}
	}
}

func TestAPassedDeadlineIsATimeout(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	for _, p := range []Provider{OpenAI, Anthropic, Chat} {
		m, _ := standIn(t, p, 200, "{}")
		_, err := m.Complete(ctx, Request{})
		if f, ok := errors.AsType[*Failure](err); !ok || f.Kind != Timeout {
			t.Errorf("%s: %v", p, err)
		}
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	for _, c := range []struct {
		p    Provider
		env  map[string]string
		want string
	}{
		{OpenAI, map[string]string{"ANTHROPIC_API_KEY": testKey}, "set OPENAI_API_KEY"},
		{Anthropic, map[string]string{"OPENAI_API_KEY": testKey}, "set ANTHROPIC_API_KEY"},
		{Chat, nil, "set OPENAI_BASE_URL"},
		{Chat, map[string]string{"OPENAI_BASE_URL": "localhost:8080"}, "must start with http://"},
		{Scripted, nil, "has no provider"},
	} {
		_, err := Open(Spec{c.p, "m"}, Options{Getenv: func(name string) string { return c.env[name] }})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAKeyFromTheEnvironmentStaysWithItsServer(t *testing.T) {
	o, err := Options{BaseURL: "http://127.0.0.1:1", Getenv: func(string) string { return testKey }}.Resolve(Spec{Chat, "m"})
	if err != nil || o.Key != "" {
		t.Errorf("got the key %q, %v", o.Key, err)
	}
}
