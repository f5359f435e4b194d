package a2a

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/jsonrpc"
)

// agentHeader names the agent for a gRPC client that cannot send a tenant.
const agentHeader = "Crosswire-Agent"

// ServeGRPC answers a request below GRPCPath, on behalf of all relays, which are
// keyed by name and share o. A gRPC address has no path, so the request's tenant
// names the agent, as its card says. Without one, a Crosswire-Agent header does,
// and a gateway with only one agent needs neither.
func ServeGRPC(w http.ResponseWriter, req *http.Request, caller message.Caller, origin string, relays map[string]*Relay, o Options) {
	if req.Method != http.MethodPost || req.ProtoMajor < 2 || !isGRPC(req.Header) {
		http.Error(w, "this route serves gRPC: POST application/grpc over HTTP/2", http.StatusUnsupportedMediaType)
		return
	}
	c := &call{caller: caller, origin: origin, hookOrigin: o.hookOrigin(req), from: grpc10}
	out := &grpcResponder{w: w, call: c}
	defer out.finish()
	var r *Relay
	err := decodeGRPC(c, req, cmp.Or(o.Limits, message.DefaultLimits()))
	if err == nil {
		r, err = selectRelay(c, req.Header.Get(agentHeader), relays)
	}
	if err != nil {
		o.Gate.Fault(req.Context(), &message.Message{Caller: caller, Protocol: "a2a", Method: c.op.name(v10), Direction: message.Request}, err)
		_ = out.write(c.errorReply(asProtocolError(err)))
		return
	}
	ctx, cancel := r.untilClosed(req.Context())
	defer cancel()
	r.answer(ctx, c, out, nil)
}

func isGRPC(header http.Header) bool {
	return strings.TrimSuffix(transport.MediaType(header), "+proto") == grpcMediaType
}

func decodeGRPC(c *call, req *http.Request, limits message.Limits) error {
	op, version := operationNamed(strings.TrimPrefix(req.URL.Path, GRPCPath))
	if version != v10 {
		return jsonrpc.Errorf(jsonrpc.CodeMethodNotFound, "A2A does not define this method")
	}
	c.op = op
	var err error
	if c.body, err = readGRPC(req.Body, op.grpcMethod().Input(), limits); errors.Is(err, io.EOF) {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "the call has no message")
	} else if err != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidRequest, "%v", err)
	}
	return c.readHeaders(req.Header, nil)
}

// selectRelay also removes a tenant that only served to name the agent.
func selectRelay(c *call, named string, relays map[string]*Relay) (*Relay, error) {
	tenant := c.body.Get("tenant")
	if r := relays[tenant.Str()]; r != nil {
		c.body = mustEdit(c.body, []jsondoc.Edit{jsondoc.Remove(tenant)})
		return r, nil
	}
	for name, r := range relays {
		if name == named || len(relays) == 1 && named == "" && !tenant.Exists() {
			return r, nil
		}
	}
	return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams,
		"the call names no configured agent: give its name as the tenant, as its card says, or in a %s header", agentHeader)
}

type grpcResponder struct {
	w       http.ResponseWriter
	call    *call
	started bool
	failed  bool
}

func (g *grpcResponder) open() {}

func (g *grpcResponder) start(headers []message.Header) {
	if !g.started {
		g.started = true
		g.w.Header().Set("Content-Type", grpcMediaType)
		addHeaders(g.w.Header(), headers)
		g.w.WriteHeader(http.StatusOK)
	}
}

func (g *grpcResponder) setTrailer(name, value string) {
	g.w.Header().Set(http.TrailerPrefix+name, value)
}

func (g *grpcResponder) write(rep reply) error {
	g.start(rep.headers)
	if rep.failed {
		g.failed = true
		writeStatus(g.setTrailer, rep)
		return nil
	}
	framed, err := encodeGRPC(rep.body, g.call.op.grpcMethod().Output())
	if err != nil {
		return &agentError{"the agent's reply cannot be translated: " + err.Error()}
	}
	if _, err := g.w.Write(framed); err != nil || http.NewResponseController(g.w).Flush() != nil {
		return errCallerGone
	}
	return nil
}

func (g *grpcResponder) finish() {
	g.start(nil)
	if !g.failed {
		g.setTrailer(grpcStatus, "0")
	}
}
