package server_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"crosswire/internal/jsondoc"
)

const (
	acpWire wire = "acp"
	anpWire wire = "anp"
)

// A recorder keeps what it receives, and can be told what to answer.
type recorder struct {
	sync.Mutex
	received    []string
	description string
	raw         string // the body of every answer to a POST, if it is set
}

func (r *recorder) set(field *string, text string) {
	r.Lock()
	defer r.Unlock()
	*field = text
}

func (r *recorder) take() string {
	r.Lock()
	defer r.Unlock()
	received := strings.Join(r.received, "\n")
	r.received = nil
	return received
}

func traceOf(req *http.Request) (text string) {
	for _, name := range []string{"Traceparent", "Tracestate", "Baggage"} {
		if value := req.Header.Get(name); value != "" {
			text += " " + name + ": " + value
		}
	}
	return text
}

// record reports whether the request still needs an answer.
func (r *recorder) record(w http.ResponseWriter, req *http.Request) (jsondoc.Value, bool) {
	raw, _ := io.ReadAll(req.Body)
	body, _ := jsondoc.Parse(raw, jsondoc.DefaultDepth)
	w.Header().Set("Content-Type", "application/json")
	if req.Method == http.MethodPost {
		r.received = append(r.received, req.URL.Path+" "+string(raw)+traceOf(req))
		if strings.HasPrefix(r.raw, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		if r.raw != "" {
			fmt.Fprint(w, r.raw)
		}
	}
	return body, req.Method != http.MethodPost || r.raw == ""
}

// A printer is an ACP server with one agent. Its input's first word says how a
// run goes: fail, ask, hang, or anything else to complete with its output.
type printer struct {
	recorder
	output []object // the parts of a completed run
	runs   map[string]object
}

func (w *world) addACP(name, keys string) *printer {
	p := &printer{runs: map[string]object{}, output: []object{{"content": "done"}}}
	w.mount(name, acpWire, "protocol: acp, "+keys, p)
	return p
}

func (p *printer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Lock()
	defer p.Unlock()
	body, open := p.record(w, r)
	steps := strings.Split(r.URL.Path+"//", "/")[1:]
	switch run := p.runs[steps[1]]; {
	case !open:
	case r.URL.Path == "/agents":
		fmt.Fprint(w, encode(object{"agents": []any{object{"name": "press", "description": p.description, "status": object{"avg_run_tokens": len(p.runs)}}}}))
	case r.URL.Path == "/runs":
		id := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(p.runs)+1)
		run = object{"run_id": id, "agent_name": "press", "session_id": cmp.Or(body.Get("session_id").Str(), body.Get("session", "id").Str(), "1"+id[1:]), "output": []any{}}
		p.runs[id] = run
		for m := range body.Get("input").Elems() {
			p.step(w, run, body.Get("mode").Str(), m)
			break
		}
	case steps[0] == "sessions":
		fmt.Fprint(w, encode(object{"id": steps[1], "history": []string{"http://" + r.Host + "/resources/" + steps[1]}}))
	case steps[0] == "resources":
		fmt.Fprint(w, encode(object{"role": "agent", "parts": p.output}))
	case run == nil:
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"code":"not_found","message":"no such thing"}`)
	case steps[2] == "cancel":
		run["status"] = "cancelling"
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, encode(run))
		run["status"] = "cancelled"
	case steps[2] == "events":
		fmt.Fprint(w, encode(object{"events": []any{object{"type": fmt.Sprint("run.", run["status"]), "run": run}}}))
	case r.Method == http.MethodPost:
		p.step(w, run, body.Get("mode").Str(), body.Get("await_resume", "message"))
	default:
		fmt.Fprint(w, encode(run))
	}
}

func (p *printer) step(w http.ResponseWriter, run object, mode string, input jsondoc.Value) {
	emit := func(event object) {
		if mode == "stream" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\n", encode(event))
		}
	}
	run["status"] = "in-progress"
	emit(object{"type": "run.in-progress", "run": run})
	if mode == "async" {
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, encode(run))
	}
	switch said := string(input.Get("parts").Raw()); {
	case strings.Contains(said, `"fail`):
		run["status"], run["error"] = "failed", object{"code": "invalid_input", "message": fmt.Sprint("out of paper in run ", run["run_id"])}
	case strings.Contains(said, `"ask`):
		run["status"], run["await_request"] = "awaiting", object{"type": "message", "message": object{"role": "agent", "parts": []any{object{"content": "How many?"}}}}
	case strings.Contains(said, `"hang`):
	default:
		for _, part := range p.output {
			emit(object{"type": "message.part", "part": part})
		}
		run["status"], run["output"] = "completed", []any{object{"role": "agent/press", "parts": p.output}}
	}
	emit(object{"type": fmt.Sprint("run.", run["status"]), "run": run})
	if mode != "async" && mode != "stream" {
		fmt.Fprint(w, encode(run))
	}
}

// acp returns the status and the body, or a stream's events as a list.
func (w *world) acp(who, method, path string, body any) (int, jsondoc.Value) {
	w.t.Helper()
	status, reply := w.request(method, "/acp"+path, encode(body), bearer(who))
	if events, ok := strings.CutPrefix(reply, "data: "); ok {
		reply = "[" + strings.ReplaceAll(events, "\ndata: ", ",") + "]"
	}
	parsed, err := jsondoc.Parse([]byte(reply), jsondoc.DefaultDepth)
	if err != nil {
		w.t.Fatalf("%s %s gave %d %s", method, path, status, reply)
	}
	return status, parsed
}

func acpMessage(text string) object {
	return object{"role": "user", "parts": []any{object{"content_type": "text/plain", "content": text}}}
}

func newRun(agent, mode, text string) object {
	return object{"agent_name": agent, "mode": mode, "input": []any{acpMessage(text)}}
}

func resumption(mode, text string) object {
	return object{"mode": mode, "await_resume": object{"type": "message", "message": acpMessage(text)}}
}

// A quoter is an ANP agent with one method, which fails if it is told to.
type quoter struct {
	recorder
	result any
	server string // in the place of its own
	reads  int
}

func (w *world) addANP(name, keys string) *quoter {
	q := &quoter{result: "done"}
	w.mount(name, anpWire, "protocol: anp, "+keys, q)
	return q
}

func (q *quoter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q.Lock()
	defer q.Unlock()
	body, open := q.record(w, r)
	q.reads++
	switch path := r.URL.Path; {
	case !open:
	case path == "/.well-known/agent-descriptions":
		fmt.Fprint(w, `{"items":[{"name":"Quoter","@id":"/q/ad.json"}]}`)
	case path == "/q/ad.json":
		fmt.Fprint(w, encode(object{"name": "Quoter", "url": "http://" + r.Host + path, "created": q.reads, "interfaces": []any{
			object{"type": "StructuredInterface", "protocol": "openrpc", "url": "api/open.json"},
			object{"type": "NaturalLanguageInterface", "protocol": "YAML", "url": "http://" + r.Host + "/chat.yaml"},
		}}))
	case path == "/q/api/open.json":
		fmt.Fprint(w, encode(object{"openrpc": "1.3.2", "servers": []any{object{"url": cmp.Or(q.server, "rpc")}}, "methods": []any{object{
			"name": "quote", "description": q.description, "params": []any{object{"name": "job", "required": true, "schema": object{"type": "string"}}},
		}}}))
	case path != "/q/api/rpc":
		w.WriteHeader(http.StatusNotFound)
	case strings.HasPrefix(body.Get("params", "job").Str(), "fail"):
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32003,"message":"out of paper"}}`, body.Get("id").Raw())
	default:
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, body.Get("id").Raw(), encode(q.result))
	}
}

func (w *world) anp(who, name, method string, params any) jsondoc.Value {
	_, reply := w.request(http.MethodPost, "/anp/"+name+"/rpc", encode(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), bearer(who))
	return jsondoc.MustParse([]byte(reply))
}
