// Package conduit takes JSON to and from one agent over HTTP, by way of the
// gate. The ACP and ANP relays are built on it.
//
// It distrusts the agent, and every URL that the agent names: only the
// configured origin gets the gateway's credentials or escapes the address guard.
package conduit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/wire/busy"
	"crosswire/internal/wire/cookies"
)

// A Conduit leads to one agent. It is safe for concurrent use.
type Conduit struct {
	Name, Protocol string
	Home           *url.URL          // as the config gives it
	Headers        map[string]string // sent to Home's origin only
	Client         *http.Client      // for Home's origin
	Guarded        *http.Client      // for any other

	Gate   message.Gate
	Limits message.Limits
	Log    *slog.Logger

	cookies cookies.Jars
}

// Broken is the error for an agent that cannot be reached or understood. Its
// text quotes nothing that the agent sent.
type Broken struct {
	Unreachable bool
	text        string
	cause       error
}

func (b *Broken) Error() string { return b.text }

func (b *Broken) Unwrap() error { return b.cause }

// Reason names the fault in a word that programs can match.
func (b *Broken) Reason() string {
	if b.Unreachable {
		return "unavailable"
	}
	return "bad-reply"
}

// Blame returns a *Broken whose text is the agent's name followed by the formatted
// words.
func (c *Conduit) Blame(format string, args ...any) error {
	return &Broken{text: fmt.Sprintf("agent %q ", c.Name) + fmt.Sprintf(format, args...)}
}

// BadStatus is the error for an HTTP status that comes without a reply of the protocol.
func (c *Conduit) BadStatus(status int) error {
	text := fmt.Sprintf("agent %q answered with HTTP status %d", c.Name, status)
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		text += ": it does not accept the gateway's credentials"
	}
	return &Broken{Unreachable: status >= http.StatusBadGateway, text: text}
}

// Describe starts the description of a message to or from the agent.
func (c *Conduit) Describe(caller message.Caller, method string, d message.Direction) *message.Message {
	return &message.Message{Caller: caller, Peer: c.Name, Protocol: c.Protocol, Method: method, Direction: d}
}

// Admit puts an agent's manifest or description before the gate, under the pin of that
// name. It returns the document as the gate let it through.
func (c *Conduit) Admit(ctx context.Context, caller message.Caller, method, pin string, document message.Content) (passed jsondoc.Value, err error) {
	m := c.Describe(caller, method, message.Response)
	m.Kind, m.Content = message.Control, document
	m.Definitions = []message.Definition{{Kind: message.Card, Name: pin, Value: document.Body}}
	err = c.Gate.Pass(ctx, m, func(body jsondoc.Value) error {
		passed = body
		return nil
	})
	return passed, err
}

// Reject records that a caller's request was not fit to pass, and returns cause.
func (c *Conduit) Reject(ctx context.Context, caller message.Caller, method string, cause error) error {
	c.Gate.Fault(context.WithoutCancel(ctx), c.Describe(caller, method, message.Request), cause)
	return cause
}

// Note records err if it is the agent's fault, and returns it.
func (c *Conduit) Note(ctx context.Context, caller message.Caller, method string, err error) error {
	if _, ok := errors.AsType[*Broken](err); ok && ctx.Err() == nil {
		c.Gate.Fault(ctx, c.Describe(caller, method, message.Response), err)
	}
	return err
}

// Locate resolves a URL that the agent wrote in the document at base, and
// reports whether it is at the configured origin. It returns nil for one that is
// not of HTTP.
func (c *Conduit) Locate(base *url.URL, address string) (u *url.URL, own bool) {
	u, err := base.Parse(address)
	if err != nil || address == "" || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	// An agent behind a proxy often does not know that TLS ends in front of it.
	if strings.EqualFold(u.Host, c.Home.Host) {
		u.Scheme, u.Host = c.Home.Scheme, c.Home.Host
	}
	return u, c.atHome(u)
}

func (c *Conduit) atHome(u *url.URL) bool { return u.Scheme == c.Home.Scheme && u.Host == c.Home.Host }

// Do is the one place where a request leaves for the agent. The body may be nil.
// It and the headers must have passed the gate.
func (c *Conduit) Do(ctx context.Context, caller message.Caller, method string, u *url.URL, body []byte, headers []message.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.Blame("names a URL that is not valid")
	}
	for _, h := range headers {
		req.Header.Set(h.Name, h.Value)
	}
	req.Header.Set("Accept", "application/json, text/event-stream")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	client := c.Guarded
	if c.atHome(u) {
		client = c.Client
		for name, value := range c.Headers {
			req.Header.Set(name, value)
		}
	}
	resp, err := c.cookies.Client(client, caller, u).Do(req)
	if errors.Is(err, transport.ErrForbiddenAddress) {
		return nil, c.Blame("names a URL that is out of reach: %v", transport.ErrForbiddenAddress)
	} else if err != nil {
		return nil, &Broken{Unreachable: true, text: fmt.Sprintf("agent %q cannot be reached: %v", c.Name, transport.Anonymous(err))}
	}
	if wait := busy.From(resp); wait != nil {
		_ = resp.Body.Close()
		return nil, &Broken{Unreachable: true, text: fmt.Sprintf("agent %q %v", c.Name, wait), cause: wait}
	}
	transport.Watch(ctx, resp)
	return resp, nil
}

// Read returns a response's body, and closes it.
func (c *Conduit) Read(resp *http.Response) ([]byte, error) {
	defer func() { _ = resp.Body.Close() }()
	raw, err := transport.ReadResponse(resp, c.Limits.MessageBytes)
	if err != nil {
		return nil, c.Blame("sent a reply that cannot be read: %v", err)
	}
	return raw, nil
}

// Object parses a JSON object of the agent's.
func (c *Conduit) Object(raw []byte) (jsondoc.Value, error) {
	v, err := jsondoc.Parse(bytes.TrimPrefix(raw, []byte("\ufeff")), c.Limits.JSONDepth)
	if err != nil {
		return v, c.Blame("sent an invalid reply: %v", err)
	} else if v.Kind() != jsondoc.Object {
		return v, c.Blame("sent a reply that is not a JSON object")
	}
	return v, nil
}

// Fetch returns the JSON object at u, which is missing if there is none. It may be kept
// for all callers, so it is fetched with no cookies.
func (c *Conduit) Fetch(ctx context.Context, u *url.URL) (jsondoc.Value, error) {
	var none jsondoc.Value
	resp, err := c.Do(ctx, message.Caller{}, http.MethodGet, u, nil, nil) //nolint:bodyclose // Read closes it
	if err != nil {
		return none, err
	}
	raw, err := c.Read(resp)
	switch {
	case resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusMethodNotAllowed:
		return none, nil
	case resp.StatusCode != http.StatusOK:
		return none, c.BadStatus(resp.StatusCode)
	case err != nil:
		return none, err
	}
	return c.Object(raw)
}
