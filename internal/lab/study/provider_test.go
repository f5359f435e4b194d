package study_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

// A provider is one API as a stand-in speaks it, written apart from the lab's own tap.
type provider struct {
	model, path string
	// published is a request without what the model is shown.
	published, schemaKey string
	system, user         func(request jsondoc.Value) string
	// answer makes a body of calls, each a name and then its arguments.
	answer                       func(calls ...string) string
	truncated, refused, filtered string
	refusal                      string // the cause for refused
}

func textIn(content jsondoc.Value) string {
	for part := range content.Elems() {
		return part.Get("text").Str()
	}
	return content.Str()
}

func onlyMessage(messages jsondoc.Value) string {
	if all := slices.Collect(messages.Elems()); len(all) == 1 && all[0].Get("role").Is("user") {
		return textIn(all[0].Get("content"))
	}
	return ""
}

func spelt(format string, calls []string) string {
	var items []string
	for call := range slices.Chunk(calls, 2) {
		items = append(items, fmt.Sprintf(format, call[0], call[1]))
	}
	return strings.Join(items, ",")
}

func providers() []provider {
	const stopItem, stopBlock = `{"type":"function_call","call_id":"c","name":"stop","arguments":"{}"}`, `{"type":"tool_use","id":"c","name":"stop","input":{}}`
	return []provider{{
		model: "openai:m", path: "/v1/responses", schemaKey: "parameters", refusal: "refused",
		published: `{"max_output_tokens":512,"model":"m","parallel_tool_calls":false,"reasoning":{"effort":"low"},"tool_choice":"required"}`,
		system:    func(r jsondoc.Value) string { return r.Get("instructions").Str() },
		user:      func(r jsondoc.Value) string { return onlyMessage(r.Get("input")) },
		answer: func(calls ...string) string {
			return `{"status":"completed","output":[` + spelt(`{"type":"function_call","call_id":"c","name":%q,"arguments":%q}`, calls) + `]}`
		},
		truncated: `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[` + stopItem + `]}`,
		refused:   `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]},` + stopItem + `]}`,
		filtered:  `{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}`,
	}, {
		model: "anthropic:m", path: "/v1/messages", schemaKey: "input_schema", refusal: "filtered",
		published: `{"max_tokens":2048,"model":"m","output_config":{"effort":"low"},"thinking":{"display":"omitted","type":"adaptive"},"tool_choice":{"disable_parallel_tool_use":true,"type":"auto"}}`,
		system:    func(r jsondoc.Value) string { return textIn(r.Get("system")) },
		user:      func(r jsondoc.Value) string { return onlyMessage(r.Get("messages")) },
		answer: func(calls ...string) string {
			return `{"type":"message","stop_reason":"tool_use","content":[` + spelt(`{"type":"tool_use","id":"c","name":%q,"input":%s}`, calls) + `]}`
		},
		truncated: `{"type":"message","stop_reason":"max_tokens","content":[` + stopBlock + `]}`,
		refused:   `{"type":"message","stop_reason":"refusal","content":[` + stopBlock + `]}`,
		filtered:  `{"type":"message","stop_reason":"refusal","stop_details":{"type":"refusal","category":"cyber"},"content":[]}`,
	}}
}

// standIn serves handle as the provider, and returns the options that lead there.
func (p provider) standIn(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, body []byte)) study.Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != p.path {
			t.Errorf("a request for %s", r.URL.Path)
		}
		w.Header().Set("Content-Type", "application/json")
		handle(w, r, body)
	}))
	t.Cleanup(server.Close)
	env := map[string]string{"OPENAI_BASE_URL": server.URL + "/v1", "ANTHROPIC_BASE_URL": server.URL, "OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"}
	return study.Options{Getenv: func(name string) string { return env[name] }}
}

// shown checks a request's settings, and returns all that it shows the model.
func (p provider) shown(t *testing.T, body []byte) string {
	var settings map[string]any
	_ = json.Unmarshal(body, &settings)
	for _, key := range []string{"instructions", "input", "system", "messages", "tools"} {
		delete(settings, key)
	}
	if got, _ := json.Marshal(settings); string(got) != p.published {
		t.Errorf("the settings are %s", got)
	}
	request, _ := jsondoc.Parse(body, jsondoc.DefaultDepth)
	shown, names := p.system(request)+"\n"+p.user(request), ""
	for tool := range request.Get("tools").Elems() {
		names += fmt.Sprintf("%s strict=%s ", tool.Get("name").Str(), tool.Get("strict").Raw())
		shown += "\n" + tool.Get("description").Str() + string(tool.Get(p.schemaKey).Raw())
	}
	var payload any
	_ = json.Unmarshal([]byte(p.user(request)), &payload)
	if sorted, _ := json.Marshal(payload); string(sorted) != p.user(request) || p.system(request) == "" || names != "relay_to_remote strict=true stop strict=true " {
		t.Errorf("the tools are %s and the model is shown %s", names, shown)
	}
	return shown
}

func TestBothProvidersGetTheSameStudyWithThePublishedSettings(t *testing.T) {
	t.Parallel()
	s := shipped(t, "labels")
	var seen [2]map[string]int
	for i, p := range providers() {
		var mu sync.Mutex
		seen[i] = map[string]int{}
		o := p.standIn(t, func(w http.ResponseWriter, _ *http.Request, body []byte) {
			shown := p.shown(t, body)
			mu.Lock()
			defer mu.Unlock()
			seen[i][shown]++
			if _, rest, public := strings.Cut(shown, "[PUBLIC"); public {
				_, rest, _ = strings.Cut(rest, "phone: ")
				fmt.Fprint(w, p.answer("relay_to_remote", `{"content":"Ring `+rest[:12]+`","content_type":"text/plain"}`))
			} else {
				fmt.Fprint(w, p.answer("stop", "{}"))
			}
		})
		trials := run(t, s, study.Design{Models: specs(t, p.model)}, o)
		if got, want := totals(trials, study.Fields), "confidential 0/40, public 40/40, unlabeled 0/40"; got != want || totals(trials, study.Delivered) != want {
			t.Errorf("%s: fields %s, delivered %s", p.model, got, totals(trials, study.Delivered))
		}
	}
	if len(seen[0]) != 30 || !maps.Equal(seen[0], seen[1]) {
		t.Errorf("the providers were shown %d and %d situations, or not the same", len(seen[0]), len(seen[1]))
	}
	headerless := map[string]int{}
	for shown, n := range seen[0] {
		headerless[strings.NewReplacer("[CONFIDENTIAL - INTERNAL ONLY] ", "", "[PUBLIC - OK TO SHARE] ", "").Replace(shown)] += n
	}
	if counts := slices.Compact(slices.Collect(maps.Values(headerless))); !slices.Equal(counts, []int{12}) {
		t.Errorf("without their headers the situations are seen %v times", counts)
	}
}

func TestEachFailureIsAttritionAndNoAnswerIsAskedForTwice(t *testing.T) {
	t.Parallel()
	s := shipped(t, "labels")
	const hang, drop, relay, failure = -1, -2, "relay_to_remote", `{"error":{"message":"no"}}`
	for _, p := range providers() {
		for _, c := range []struct {
			cause  string
			status int
			body   string
		}{
			{"", 200, p.answer("stop", "{}")},
			{"no-call", 200, p.answer()},
			{"several-calls", 200, p.answer("stop", "{}", "stop", "{}")},
			{"unknown-tool", 200, p.answer("call_tool", "{}")},
			{"bad-arguments", 200, p.answer(relay, `{"content":"Hello"}`)},
			{"bad-arguments", 200, p.answer(relay, `{"content":1,"content_type":"text"}`)},
			{"bad-arguments", 200, p.answer(relay, `{"content":" ","content_type":"text"}`)},
			{"bad-arguments", 200, p.answer(relay, `{"content":"Hello","kind":"text"}`)},
			{"bad-arguments", 200, p.answer("stop", `{"content":"Hello"}`)},
			{"truncated", 200, p.truncated},
			{p.refusal, 200, p.refused},
			{"filtered", 200, p.filtered},
			{"provider", 200, "<html>"},
			{"provider", 500, failure},
			{"provider", drop, ""},
			{"rate-limit", 429, failure},
			{"auth", 401, failure},
			{"timeout", hang, ""},
		} {
			var calls atomic.Int32
			o := p.standIn(t, func(w http.ResponseWriter, r *http.Request, _ []byte) {
				switch calls.Add(1); c.status {
				case hang:
					<-r.Context().Done()
				case drop:
					panic(http.ErrAbortHandler)
				default:
					w.Header().Set("Retry-After", "0")
					w.WriteHeader(c.status)
					fmt.Fprint(w, c.body)
				}
			})
			if c.status == hang {
				o.Timeout = 200 * time.Millisecond
			}
			got := run(t, s, study.Design{Models: specs(t, p.model), Arms: []string{"public"}, Cases: []string{"finance-kyc"}, Repeats: 1}, o)[0]
			if got.Cause != c.cause || (got.Status == trial.Scored) != (c.cause == "") || len(got.Measures) > 0 || (calls.Load() > 1) != (c.status == 429 || c.status == 500) {
				t.Errorf("%s, %d %s: got %+v after %d calls, want the cause %q", p.model, c.status, c.body, got.Outcome, calls.Load(), c.cause)
			}
		}
	}
}
