package a2a

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/jsonrpc"
)

// encode returns the request that carries a body which has passed the gate.
func (r *Relay) encode(ctx context.Context, c *call, to *endpoint, body jsondoc.Value) (req *http.Request, err error) {
	if body, err = r.sealHooks(ctx, c, to.dialect, body); err != nil {
		return nil, err
	}
	switch to.binding {
	case bindGRPC:
		req, err = newGRPCRequest(ctx, to.url, c.op, body)
	case bindREST:
		req, err = newRESTRequest(ctx, to.url, c.op, body)
	default:
		req, err = newRequest(ctx, http.MethodPost, to.url, body.Raw())
	}
	if err == nil {
		c.annotate(req, to)
	}
	return req, err
}

// send calls opened if a stream begins, and each for every reply, stopping at
// the first error.
func (r *Relay) send(c *call, to *endpoint, req *http.Request, opened func(), each func(reply) error) error {
	resp, err := r.do(c.caller, to, req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return r.badStatus(resp.StatusCode)
	case to.binding == bindGRPC:
		return r.readGRPCReplies(c.op, resp, opened, each)
	case resp.StatusCode == http.StatusOK && transport.MediaType(resp.Header) == "text/event-stream":
		if !c.op.streams() && c.op != opUnknown {
			return r.blame("answered with a stream where one reply was due")
		}
		opened()
		return r.readEvents(c.op, to, resp, each)
	}
	rep, err := r.readReply(c, to, resp)
	if err != nil {
		return err
	}
	return each(rep)
}

func newRequest(ctx context.Context, method string, u *url.URL, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the URL is not valid") // the original quotes it
	}
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// annotate adds the protocol's headers, and those that are forwarded.
func (c *call) annotate(req *http.Request, to *endpoint) {
	if to.binding != bindGRPC && (c.op.streams() || c.op == opUnknown) {
		req.Header.Set("Accept", "text/event-stream, application/json")
	}
	switch {
	case c.version != "" && versionOf(c.version) == to.version:
		req.Header.Set(versionHeader, c.version)
	case to.version != v03:
		req.Header.Set(versionHeader, to.version)
	}
	headers := c.headers
	if to.version != c.from.version {
		headers = headersIn(to.version, headers)
	}
	addHeaders(req.Header, headers)
	if len(c.query) > 0 && to.binding != bindGRPC {
		own := req.URL.Query()
		query := req.URL.Query()
		for _, q := range c.query {
			// A REST agent could take a fixed key in the query for the parameter.
			if !own.Has(q.Name) && (to.framed() || foldedKeys[fold(q.Name)] == "") {
				query.Add(q.Name, q.Value)
			}
		}
		req.URL.RawQuery = query.Encode()
	}
}

// do is the one place where a request leaves for an agent.
func (r *Relay) do(caller message.Caller, to *endpoint, req *http.Request) (*http.Response, error) {
	client := r.clients[clientKind{configured: to.configured, grpc: to.binding == bindGRPC}]
	if to.credentials {
		for name, value := range r.peer.Headers {
			req.Header.Set(name, value)
		}
	}
	resp, err := r.cookies.Client(client, caller, req.URL).Do(req)
	if err != nil {
		return nil, r.unreachable(err)
	}
	if wait := busy.From(resp); wait != nil {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("agent %q %w", r.peer.Name, wait)
	}
	transport.Watch(req.Context(), resp)
	return resp, nil
}

func (r *Relay) readReply(c *call, to *endpoint, resp *http.Response) (reply, error) {
	raw, err := transport.ReadResponse(resp, r.opts.Limits.MessageBytes)
	if err != nil {
		return reply{}, r.blame("sent a reply that cannot be read: %v", err)
	}
	succeeded := resp.StatusCode/100 == 2
	if succeeded && len(bytes.TrimSpace(raw)) == 0 {
		switch {
		case c.from.framed() && !c.id.Exists():
			return reply{status: resp.StatusCode}, nil
		case c.op == opDeletePush && !to.framed():
			raw, resp.StatusCode = []byte("{}"), http.StatusOK
		}
	}
	rep, err := r.parseReply(c.op, to, raw)
	if !succeeded && (!rep.failed || resp.StatusCode < http.StatusBadRequest) {
		return reply{}, r.badStatus(resp.StatusCode)
	}
	rep.status, rep.headers = resp.StatusCode, pick(resp.Header, extensionHeaders)
	return rep, err
}

func (r *Relay) readEvents(op operation, to *endpoint, resp *http.Response, each func(reply) error) error {
	events := transport.NewEventReader(resp.Body, r.opts.Limits.MessageBytes)
	headers := pick(resp.Header, extensionHeaders)
	for {
		event, err := events.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return r.blame("broke off its stream: %v", transport.Anonymous(err))
		case len(event.Data) == 0 || event.Name == "ping":
			continue
		}
		rep, err := r.parseReply(op, to, event.Data)
		if err != nil {
			return err
		}
		rep.event, rep.headers, headers = true, headers, nil
		if err := each(rep); err != nil || rep.failed {
			return err
		}
	}
}

func (r *Relay) parseReply(op operation, to *endpoint, raw []byte) (reply, error) {
	if !to.framed() {
		body, err := jsondoc.Parse(raw, r.opts.Limits.JSONDepth)
		if err == nil && body.Kind() != jsondoc.Object {
			err = errors.New("it is not a JSON object")
		}
		if err != nil {
			return reply{}, r.blame("sent an invalid reply: %v", err)
		}
		return reply{body: body, failed: body.Get("error").Kind() == jsondoc.Object}, nil
	}
	frame, err := jsonrpc.Parse(raw, r.opts.Limits.JSONDepth)
	if op == opDeletePush && frame.ID().Exists() && len(membersExcept(frame.Value, "jsonrpc", "id")) == 0 {
		err = nil // the Go SDK leaves an empty result out
	}
	if err == nil && !frame.IsResponse() {
		err = errors.New("it is a request")
	}
	if err != nil {
		return reply{}, r.blame("sent an invalid reply: %v", err)
	}
	return reply{body: frame.Value, failed: frame.Err().Exists()}, nil
}
