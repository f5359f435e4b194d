package anp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

const (
	// Path is where the gateway serves ANP, with an agent's name below it.
	Path = "/anp/"
	// DiscoveryPath is where a host lists its agents.
	DiscoveryPath = "/.well-known/agent-descriptions"

	descriptionFile = "ad.json"
)

// A Server offers agents to callers. It is safe for concurrent use.
type Server struct {
	Agents map[string]Agent
	Gate   message.Gate
	Limits message.Limits
	// Logins is the securityDefinitions of every description: how callers of the
	// gateway authenticate, by name.
	Logins map[string]map[string]string
}

// ServeDiscovery lists the agents, and contacts none.
func (s *Server) ServeDiscovery(w http.ResponseWriter, origin string) {
	items := []map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		items = append(items, map[string]string{"@type": "ad:AgentDescription", "name": name, "@id": origin + Path + name + "/" + descriptionFile})
	}
	write(w, http.StatusOK, encode(map[string]any{
		"@context": map[string]string{"@vocab": "https://schema.org/", "did": "https://w3id.org/did#", "ad": "https://agent-network-protocol.com/ad#"},
		"@type":    "CollectionPage", "url": origin + DiscoveryPath, "items": items,
	}))
}

// Serve answers a request for a path below Path.
func (s *Server) Serve(w http.ResponseWriter, req *http.Request, caller message.Caller, origin string) {
	name, below, _ := strings.Cut(strings.Trim(strings.TrimPrefix(req.URL.Path, Path), "/"), "/")
	switch agent := s.Agents[name]; {
	case agent == nil:
		fail(w, http.StatusNotFound, nil, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "crosswire: no agent of that name is served over ANP; they are listed at %s", DiscoveryPath))
	case req.Method == http.MethodGet && (below == "" || below == descriptionFile):
		description, err := agent.Describe(req.Context(), caller, origin)
		if err == nil {
			description, err = s.offer(description, origin+Path+name)
		}
		switch {
		case err != nil && asError(err).Code == jsonrpc.CodeRefused:
			fail(w, http.StatusForbidden, nil, err)
		case err != nil:
			fail(w, http.StatusBadGateway, nil, err)
		default:
			write(w, http.StatusOK, description.Raw())
		}
	case req.Method == http.MethodPost && (below == "" || below == "rpc"):
		s.call(w, req, caller, name)
	default:
		fail(w, http.StatusNotFound, nil, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "crosswire: read %[1]s%[2]s/%[3]s, and post calls to %[1]s%[2]s/rpc", Path, name, descriptionFile))
	}
}

// call answers errors under status 200, since the SDK reads no other body.
func (s *Server) call(w http.ResponseWriter, req *http.Request, caller message.Caller, name string) {
	request, err := s.decode(req)
	if err != nil {
		s.Gate.Fault(context.WithoutCancel(req.Context()), &message.Message{Caller: caller, Peer: name, Protocol: "anp", Direction: message.Request}, err)
		fail(w, http.StatusOK, request.ID().Raw(), err)
		return
	}
	switch response, err := s.Agents[name].Call(message.WithTrace(req.Context(), req.Header.Get), caller, request); {
	case err != nil:
		fail(w, http.StatusOK, request.ID().Raw(), err)
	case !request.IsRequest():
		w.WriteHeader(http.StatusNoContent)
	default:
		write(w, http.StatusOK, response.Raw())
	}
}

func (s *Server) decode(req *http.Request) (jsonrpc.Frame, error) {
	raw, err := transport.ReadRequest(req, s.Limits.MessageBytes)
	if err != nil {
		return jsonrpc.Frame{}, jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	}
	request, err := jsonrpc.Parse(raw, s.Limits.JSONDepth)
	if err == nil && request.IsResponse() {
		err = jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the message has no method")
	}
	return request, err
}

// offer rewrites a description so that callers reach the agent only through the
// gateway at base.
func (s *Server) offer(description jsondoc.Value, base string) (jsondoc.Value, error) {
	edits := append(s.security(description), jsondoc.Set(description, "url", jsondoc.Quote(base+"/"+descriptionFile)), jsondoc.Remove(description.Get("servers")))
	servers := fmt.Appendf(nil, `[{"name":"crosswire","url":%s}]`, jsondoc.Quote(base+"/rpc"))
	for face := range description.Get("interfaces").Elems() {
		document := face.Get("content")
		edits = append(append(edits, s.security(document)...), jsondoc.Set(document, "servers", servers))
		for method := range document.Get("methods").Elems() {
			edits = append(edits, jsondoc.Remove(method.Get("servers")))
		}
	}
	return description.With(edits...)
}

func (s *Server) security(document jsondoc.Value) []jsondoc.Edit {
	if len(s.Logins) == 0 {
		return []jsondoc.Edit{jsondoc.Remove(document.Get("securityDefinitions")), jsondoc.Remove(document.Get("security"))}
	}
	first := slices.Min(slices.Collect(maps.Keys(s.Logins)))
	return []jsondoc.Edit{jsondoc.Set(document, "securityDefinitions", encode(s.Logins)), jsondoc.Set(document, "security", encode(first))}
}

func encode(v any) []byte {
	text, _ := json.Marshal(v) // only strings, lists and maps are given
	return text
}

func fail(w http.ResponseWriter, status int, id []byte, err error) {
	write(w, status, jsonrpc.NewError(id, asError(err)).Raw())
}

func write(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // nobody is left to tell
}
