package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/cookies"
	"crosswire/internal/wire/jsonrpc"
)

const (
	mediaJSON   = "application/json"
	mediaEvents = "text/event-stream"
)

var errSessionLost = errors.New("it no longer knows the session")

// A rejection is an HTTP status by which a server turned a request away.
type rejection struct {
	status int
	reply  jsonrpc.Frame // the JSON-RPC error that came with it, if any
}

func (r *rejection) Error() string {
	return fmt.Sprintf("it answered with HTTP status %d %s", r.status, http.StatusText(r.status))
}

// misdirected reports whether the status is one that a server gives to a
// client of another era or transport, without acting on the request.
func (r *rejection) misdirected() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed
}

// An httpWire speaks Streamable HTTP, or the older SSE transport.
type httpWire struct {
	link    *link
	cookies cookies.Jar

	mu      sync.Mutex
	state   httpSession
	watched sync.Once
	closed  sync.Once
}

type httpSession struct {
	id       string
	version  string
	endpoint string // where to post, on the older transport
}

func (w *httpWire) session() httpSession {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state
}

func (w *httpWire) update(change func(*httpSession)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.state)
}

func (w *httpWire) send(ctx context.Context, req Request, c *call) error {
	err := w.post(ctx, req, c)
	switch rejected, ok := errors.AsType[*rejection](err); {
	case ok && req.Method() == methodInitialize && rejected.misdirected() && !isStatelessError(rejected.reply) && w.openLegacy(ctx):
		return w.post(ctx, req, c)
	case err == nil && req.Method() == notifyInitialized && w.session().endpoint == "":
		w.watched.Do(func() { w.startWatching(ctx) })
	}
	return err
}

func isStatelessError(reply jsonrpc.Frame) bool {
	code := errorCode(reply)
	return code == codeHeaderMismatch || code == codeMissingCapability || code == codeVersion
}

func (w *httpWire) post(ctx context.Context, req Request, c *call) error {
	session := w.session()
	if isStateless(req.Frame) {
		session = httpSession{}
	}
	header := session.header(req.Version)
	header.Set("Content-Type", mediaJSON)
	header.Set("Accept", mediaJSON+", "+mediaEvents)
	mirror(header, req)

	// The exchange outlives ctx once it is answered, to keep its connection.
	exchange, stop := context.WithCancel(transport.ExchangeOf(ctx).In(w.link.life))
	defer context.AfterFunc(ctx, stop)()
	if c != nil {
		req.sent()
	}
	resp, err := w.do(exchange, w.link.callerOf(subjectOf(req)), http.MethodPost, session.endpoint, header, req.Raw())
	if err != nil {
		stop()
		return err
	}
	defer release(resp, stop)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return w.reject(resp, session)
	case c == nil || session.endpoint != "":
		return nil
	case c.method != methodInitialize:
		return w.readReply(exchange, resp, c, !isStateless(req.Frame))
	}
	w.update(func(s *httpSession) { s.id = resp.Header.Get(headerSession) })
	if err := w.readReply(exchange, resp, c, true); err != nil {
		return err
	}
	o := <-c.done
	if version := o.reply.Result().Get("protocolVersion").Str(); isToken(version) {
		w.update(func(s *httpSession) { s.version = version })
	}
	c.finish(o)
	return nil
}

func (s httpSession) header(callerVersion string) http.Header {
	header := make(http.Header, 8)
	if s.id != "" {
		header.Set(headerSession, s.id)
	}
	if version := cmp.Or(s.version, callerVersion); version != "" {
		header.Set(headerVersion, version)
	}
	return header
}

// do makes one request, to the peer's URL if url is empty.
func (w *httpWire) do(ctx context.Context, caller message.Caller, method, url string, header http.Header, body []byte) (*http.Response, error) {
	p := w.link.relay.peer
	r, err := http.NewRequestWithContext(ctx, method, cmp.Or(url, p.URL), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its URL is not valid")
	}
	r.Header = header
	for name, value := range p.Headers {
		header.Set(name, value)
	}
	client := p.Client
	if p.ClientFor != nil {
		client = p.ClientFor(caller)
	}
	resp, err := w.cookies.Client(client).Do(r)
	if explained, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, errors.New(explained.Message)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(w.link.life), fmt.Errorf("it cannot be reached: %w", transport.Anonymous(err)))
	}
	p.Bodies.Watch(ctx, resp)
	return resp, nil
}

// release reads the end of a body, which lets its connection be used again.
func release(resp *http.Response, stop context.CancelFunc) {
	finish := func() {
		_ = resp.Body.Close()
		stop()
	}
	if resp.ContentLength >= 0 {
		finish()
		return
	}
	go func() {
		defer time.AfterFunc(time.Second, stop).Stop()
		_, _ = io.CopyN(io.Discard, resp.Body, 4096)
		finish()
	}()
}

func (w *httpWire) reject(resp *http.Response, session httpSession) error {
	relay, status := w.link.relay, resp.StatusCode
	if status == http.StatusUnauthorized || status == http.StatusForbidden && resp.Header.Get("WWW-Authenticate") != "" {
		return fmt.Errorf("it wants authorization (HTTP status %d): run `crosswire login %s`, or check its headers, sign_requests or tls in the config", status, relay.peer.Name)
	}
	if wait := busy.From(resp); wait != nil {
		return fmt.Errorf("it %w", wait)
	}
	body, _ := transport.ReadResponse(resp, relay.limits.MessageBytes)
	// The specification says 404, but many servers say 400 and name the session.
	lost := status == http.StatusNotFound || status == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session"))
	if lost && (session.id != "" || session.endpoint != "") {
		w.loseSession()
		return &notDelivered{errSessionLost}
	}
	rejected := &rejection{status: status}
	if f, err := parse(body, relay.limits.JSONDepth); err == nil && f.Err().Exists() {
		rejected.reply = f
	}
	return rejected
}

// loseSession stops new calls on the link, but ends it only after a delay. Requests
// that are under way then get the server's own rejection, which shows that they are
// safe to repeat.
func (w *httpWire) loseSession() {
	w.link.spoil(errSessionLost)
	time.AfterFunc(farewellTimeout, func() { w.link.end(errSessionLost) })
}

// readReply reads until c has an outcome, or fails.
func (w *httpWire) readReply(ctx context.Context, resp *http.Response, c *call, resumable bool) error {
	if transport.MediaType(resp.Header) == mediaEvents {
		return w.follow(ctx, resp.Body, c, resumable)
	}
	limits := w.link.relay.limits
	body, err := transport.ReadResponse(resp, limits.MessageBytes)
	if err != nil {
		return err
	}
	f, err := parse(body, limits.JSONDepth)
	switch {
	case len(body) == 0:
		return fmt.Errorf("it answered with HTTP status %d and no response", resp.StatusCode)
	case err != nil:
		return unreadable(err)
	case !f.IsResponse():
		return errors.New("it answered with a message that is not a response")
	}
	w.link.receive(f, c)
	return nil
}

func (w *httpWire) close() {
	w.closed.Do(func() {
		session := w.session()
		if session.id == "" || errors.Is(context.Cause(w.link.usable), errSessionLost) {
			return
		}
		ctx, stop := context.WithTimeout(context.Background(), farewellTimeout)
		defer stop()
		if resp, err := w.do(ctx, w.link.caller, http.MethodDelete, "", session.header(""), nil); err == nil {
			_ = resp.Body.Close()
		}
	})
}
