package a2a

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
	"crosswire/internal/trust/httpsig"
	"crosswire/internal/wire/jsonrpc"
)

// overHTTP2 returns a client that dials as c does, and speaks HTTP/2 even without
// TLS. It has connections of its own.
func overHTTP2(c *http.Client) *http.Client {
	if layer, ok := c.Transport.(interface {
		Rebase(func(*http.Client) *http.Client) *http.Client
	}); ok {
		return layer.Rebase(overHTTP2)
	}
	if signing, ok := c.Transport.(httpsig.Transport); ok {
		client := overHTTP2(&http.Client{Transport: signing.Base})
		client.Transport = httpsig.Transport{Signer: signing.Signer, Base: client.Transport}
		return client
	}
	base, ok := c.Transport.(interface{ Clone() *http.Transport })
	if c.Transport == nil {
		base, ok = new(http.Transport), true
	}
	if !ok {
		return c
	}
	t := base.Clone()
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP2(true)
	t.Protocols.SetUnencryptedHTTP2(true)
	t.DisableCompression = true
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func newGRPCRequest(ctx context.Context, base *url.URL, op operation, params jsondoc.Value) (*http.Request, error) {
	framed, err := encodeGRPC(params, op.grpcMethod().Input())
	if err != nil {
		return nil, jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "the parameters cannot be translated for the agent: %v", err)
	}
	req, err := newRequest(ctx, http.MethodPost, &url.URL{Scheme: base.Scheme, Host: base.Host, Path: GRPCPath + op.name(v10)}, framed)
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {grpcMediaType}, "Te": {"trailers"}}
	return req, nil
}

// readGRPCReplies gives each the replies of a gRPC call. The reply of a call that does
// not stream waits for the status in the trailers, which may still report a failure.
func (r *Relay) readGRPCReplies(op operation, resp *http.Response, opened func(), each func(reply) error) error {
	if resp.StatusCode != http.StatusOK {
		return r.badStatus(resp.StatusCode)
	}
	if op.streams() && resp.Header.Get(grpcStatus) == "" {
		opened()
	}
	next := reply{event: op.streams(), headers: pick(resp.Header, extensionHeaders)}
	for {
		body, err := readGRPC(resp.Body, op.grpcMethod().Output(), r.opts.Limits)
		switch {
		case errors.Is(err, io.EOF):
			return r.endGRPC(op, resp, next, each)
		case err != nil:
			return r.blame("sent a reply that cannot be read: %v", err)
		case next.body.Exists():
			return r.blame("sent two replies to one call")
		}
		if next.body = body; op.streams() {
			if err := each(next); err != nil {
				return err
			}
			next = reply{event: true}
			transport.Passed(resp.Body)
		}
	}
}

func (r *Relay) endGRPC(op operation, resp *http.Response, held reply, each func(reply) error) error {
	trailer := resp.Trailer
	if resp.Header.Get(grpcStatus) != "" {
		trailer = resp.Header
	}
	switch status := trailer.Get(grpcStatus); {
	case status == "" || status == "0" && !op.streams() && !held.body.Exists():
		return r.blame("ended its gRPC call without a reply or a status")
	case status != "0":
		rep := readStatus(trailer)
		if rep.status == http.StatusUnauthorized {
			return r.badStatus(rep.status)
		}
		return each(rep)
	case op.streams():
		return nil
	case op == opListTasks: // protobuf leaves out these required members when they are empty
		t := new(converter)
		t.fill(held.body, "tasks", "[]")
		t.fill(held.body, "nextPageToken", `""`)
		t.fill(held.body, "pageSize", "0")
		t.fill(held.body, "totalSize", "0")
		held.body = mustEdit(held.body, t.edits)
	}
	held.headers = append(held.headers, pick(resp.Trailer, extensionHeaders)...)
	return each(held)
}
