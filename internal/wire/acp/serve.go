package acp

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
)

// Path is where the gateway serves ACP.
const Path = "/acp"

// A Server offers agents to callers. It is safe for concurrent use.
type Server struct {
	Agents map[string]Agent
	Gate   message.Gate
	Limits message.Limits
}

// routes is by method and path, with * for an id. The specification says
// /session, and the SDK /sessions.
var routes = map[string]Op{
	"GET agents/*": GetAgent, "POST runs": CreateRun, "GET runs/*": GetRun, "POST runs/*": ResumeRun,
	"POST runs/*/cancel": CancelRun, "GET runs/*/events": ListRunEvents,
	"GET session/*": GetSession, "GET sessions/*": GetSession, "GET resources/*": GetResource,
}

// Methods returns the name of each operation.
func Methods() (names []string) {
	for op := range maps.Values(routes) {
		names = append(names, string(op))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Serve answers a request for a path below Path.
func (s *Server) Serve(w http.ResponseWriter, req *http.Request, caller message.Caller, origin string) {
	r, out := &Request{Caller: caller, Origin: origin}, &responder{w: w}
	steps := strings.Split(strings.Trim(strings.TrimPrefix(req.URL.Path, Path), "/"), "/")
	if len(steps) > 1 {
		r.ID, steps[1] = steps[1], "*"
	}
	route := req.Method + " " + strings.Join(steps, "/")
	var err error
	switch r.Op = routes[route]; {
	case route == "GET ping":
		err = out.write(Reply{Status: http.StatusOK, Bytes: []byte("{}")})
	case route == "GET agents":
		err = s.list(req, r, out)
	case r.Op == "":
		err = missing("ACP defines no such method and path; its agents are listed at " + Path + "/agents")
	default:
		err = s.answer(req, r, out)
	}
	if err != nil {
		out.fail(asError(err))
	}
}

func (s *Server) answer(req *http.Request, r *Request, out *responder) error {
	ctx := message.WithTrace(req.Context(), req.Header.Get)
	var name string
	err := s.decode(req, r)
	if err == nil {
		name, err = s.find(ctx, r)
	}
	if err != nil {
		s.Gate.Fault(context.WithoutCancel(ctx), &message.Message{Caller: r.Caller, Protocol: "acp", Method: string(r.Op), Direction: message.Request}, err)
		return err
	}
	return s.Agents[name].Answer(ctx, r, out.write)
}

func (s *Server) decode(req *http.Request, r *Request) error {
	if r.Op != CreateRun && r.Op != ResumeRun {
		return nil
	}
	raw, err := transport.ReadRequest(req, s.Limits.MessageBytes)
	if err == nil {
		r.Body, err = jsondoc.Parse(raw, s.Limits.JSONDepth)
	}
	if err == nil {
		return checkRequest(r)
	}
	e := Invalid("%v", err)
	if status, ok := transport.LimitStatus(err); ok {
		e.Status = status
	}
	return e
}

// find names the agent that a request is for. Another caller's run looks missing.
func (s *Server) find(ctx context.Context, r *Request) (string, error) {
	names := slices.Sorted(maps.Keys(s.Agents))
	if r.Op == GetAgent || r.Op == CreateRun {
		name := r.ID + r.Body.Get("agent_name").Str()
		if s.Agents[name] == nil {
			return "", missing("no agent of that name is served over ACP; they are listed at " + Path + "/agents")
		}
		return name, nil
	}
	r.ID = strings.ToLower(r.ID)
	for _, name := range names {
		if held, err := s.Agents[name].Holds(ctx, r); held || err != nil {
			return name, err
		}
	}
	return "", missing("this caller has no run, session or resource with that id")
}

// list answers with the agents' manifests. It leaves out an agent that is down or
// whose manifest is withheld; the ledger has the cause.
func (s *Server) list(req *http.Request, r *Request, out *responder) error {
	page := map[string]int{"offset": 0, "limit": len(s.Agents)}
	for key := range page {
		if text := req.URL.Query().Get(key); text != "" {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 {
				return Invalid("%s must be a whole number", key)
			}
			page[key] = n
		}
	}
	names := slices.Sorted(maps.Keys(s.Agents))
	manifests := make([][]byte, len(names))
	var reading sync.WaitGroup
	for i, name := range names {
		reading.Go(func() {
			_ = s.Agents[name].Answer(req.Context(), &Request{Caller: r.Caller, Origin: r.Origin, Op: GetAgent, ID: name}, func(rep Reply) error {
				manifests[i] = rep.Body.Raw()
				return nil
			})
		})
	}
	reading.Wait()
	manifests = slices.DeleteFunc(manifests, func(m []byte) bool { return m == nil })
	manifests = manifests[min(page["offset"], len(manifests)):]
	manifests = manifests[:min(page["limit"], len(manifests))]
	return out.write(Reply{Status: http.StatusOK, Bytes: fmt.Appendf(nil, `{"agents":[%s]}`, bytes.Join(manifests, []byte(",")))})
}

// A responder writes one reply, or a stream.
type responder struct {
	w               http.ResponseWriter
	begun, isStream bool
}

func (o *responder) write(rep Reply) error {
	if !o.begun {
		o.begun, o.isStream = true, rep.Event
		if id := runIn(rep).Get("run_id").Str(); id != "" {
			o.w.Header().Set("Run-ID", id)
		}
		if !rep.Event {
			return o.writeWhole(rep)
		}
		if err := transport.StartEvents(o.w); err != nil {
			return err
		}
	}
	return transport.WriteEvent(o.w, "", rep.Body.Raw())
}

func (o *responder) writeWhole(rep Reply) error {
	body, mediaType := rep.Bytes, "application/json"
	if body == nil {
		body = rep.Body.Raw()
	} else if !bytes.HasPrefix(body, []byte("{")) {
		mediaType = "application/octet-stream"
	}
	o.w.Header().Set("Content-Type", mediaType)
	o.w.WriteHeader(rep.Status)
	_, err := o.w.Write(body)
	return err
}

// fail writes an error. It ignores a failure to write, since nobody is left to tell.
func (o *responder) fail(e *Error) {
	if o.isStream {
		_ = transport.WriteEvent(o.w, "", fmt.Appendf(nil, `{"type":"error","error":%s}`, e.JSON()))
	} else if !o.begun {
		_ = o.write(Reply{Status: e.Status, Bytes: e.JSON()})
	}
}

// TurnAway answers a request whose caller is unknown or past a limit.
func TurnAway(w http.ResponseWriter, status int, cause string) {
	(&responder{w: w}).fail(&Error{Status: status, Code: ServerError, Message: cause})
}

// runIn returns the run of a reply or an event, if it has one.
func runIn(rep Reply) jsondoc.Value {
	if rep.Event {
		return rep.Body.Get("run")
	}
	return rep.Body
}
