package a2a

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
)

const (
	cardPath    = "/.well-known/agent-card.json"
	oldCardPath = "/.well-known/agent.json"
	cardMethod  = "GetAgentCard"

	cardLifetime = 30 * time.Second // for calls; a request for the card always reads it anew
	cardTimeout  = 10 * time.Second
)

// A listing is a card that has passed the gate, and the interfaces in it.
type listing struct {
	card      jsondoc.Value // missing if the agent serves none
	endpoints []*endpoint
	read      time.Time
}

func (r *Relay) serveCard(ctx context.Context, c *call, out *httpResponder, req *http.Request, version string, withGRPC bool) {
	var card jsondoc.Value
	l, err := r.readCard(ctx, c.caller)
	if err == nil && l.card.Exists() {
		card, err = r.offerCard(l.card, c.origin, version, withGRPC)
	}
	_, broken := errors.AsType[*agentError](err)
	switch {
	case broken:
		_ = out.write(statusReply(http.StatusBadGateway, "UNAVAILABLE", err.Error(), nil))
	case err != nil:
		_ = out.write(r.failure(c, err))
	case !l.card.Exists():
		_ = out.write(statusReply(http.StatusNotFound, "NOT_FOUND", r.noCard().Error(), nil))
	default:
		writeCard(out.w, req, card.Raw())
	}
}

func writeCard(w http.ResponseWriter, req *http.Request, card []byte) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", fmt.Sprintf("private, max-age=%.0f", cardLifetime.Seconds()))
	header.Set("Vary", versionHeader)
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(card)))
	http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(card))
}

func (r *Relay) noCard() error {
	return r.blame("serves no card at %s or %s below its configured url", cardPath, oldCardPath)
}

func (r *Relay) recentCard(ctx context.Context, caller message.Caller) (*listing, error) {
	if l := r.listing.Load(); l != nil && time.Since(l.read) < cardLifetime {
		return l, nil
	}
	return r.readCard(ctx, caller)
}

// readCard fetches the card, and looks at its URLs only once it has passed the gate.
func (r *Relay) readCard(ctx context.Context, caller message.Caller) (*listing, error) {
	m := r.describe(caller, cardMethod, message.Response)
	card, home, err := r.findCard(ctx)
	if err != nil {
		if ctx.Err() == nil {
			r.fault(ctx, m, err)
		}
		return nil, err
	}
	l := &listing{read: time.Now()}
	if card.Exists() || len(r.peer.CardKeys) > 0 {
		err = r.admitCard(ctx, m, "card", card, func(passed jsondoc.Value) error {
			l.card = passed
			return nil
		})
	}
	if err != nil {
		r.listing.Store(nil)
		return nil, err
	}
	l.endpoints = endpointsOf(l.card, home)
	r.listing.Store(l)
	return l, nil
}

// admitCard puts a card before the gate under the pin of that name, and gives use what
// passes. If the agent has card keys, the gate sees only the verified card.
func (r *Relay) admitCard(ctx context.Context, m *message.Message, name string, card jsondoc.Value, use func(jsondoc.Value) error) error {
	if card.Kind() != jsondoc.Object && len(r.peer.CardKeys) == 0 {
		return r.blame("sent a card that is not a JSON object")
	}
	m.Kind = message.Control
	m.Body, m.Unsigned = r.believe(card)
	m.Definitions = []message.Definition{{Kind: message.Card, Name: name, Value: m.Body}}
	return r.opts.Gate.Pass(ctx, m, use)
}

// findCard returns the agent's card, if it has one, and its configured address.
func (r *Relay) findCard(ctx context.Context) (card jsondoc.Value, home *url.URL, err error) {
	home, err = url.Parse(r.peer.URL)
	if err != nil {
		return card, nil, r.blame("has a url that is not valid")
	}
	places := []*url.URL{home.JoinPath(cardPath), home.JoinPath(oldCardPath)}
	if strings.HasSuffix(home.Path, ".json") {
		places = []*url.URL{home}
		base := *home
		base.Path, _, _ = strings.Cut(home.Path, "/.well-known/")
		base.RawPath = ""
		home = &base
	}
	ctx, cancel := context.WithTimeout(ctx, cardTimeout)
	defer cancel()
	for _, place := range places {
		if card, err = r.fetchCard(ctx, place); err != nil || card.Exists() {
			break
		}
	}
	return card, home, err
}

// fetchCard always asks in the same version, since some agents answer each
// with another card. The card is missing if there is none at that place.
func (r *Relay) fetchCard(ctx context.Context, place *url.URL) (jsondoc.Value, error) {
	var none jsondoc.Value
	req, err := newRequest(ctx, http.MethodGet, place, nil)
	if err != nil {
		return none, err
	}
	req.Header.Set(versionHeader, v10)
	resp, err := r.do(message.Caller{}, &endpoint{configured: true, credentials: true}, req) // a card is for all callers, so it gets no cookies
	if err != nil {
		return none, err
	}
	defer func() { _ = resp.Body.Close() }()
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusGone, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		return none, nil
	default:
		return none, r.badStatus(resp.StatusCode)
	}
	raw, err := transport.ReadResponse(resp, r.opts.Limits.MessageBytes)
	if err != nil {
		return none, r.blame("sent a card that cannot be read: %v", err)
	}
	card, err := jsondoc.Parse(bytes.TrimPrefix(raw, []byte("\ufeff")), r.opts.Limits.JSONDepth)
	switch {
	case card.Get("jsonrpc").Exists() || err != nil && transport.MediaType(resp.Header) == "text/html":
		return none, nil // not a card: the agent answers every path in the same way
	case err != nil:
		return none, r.blame("sent an invalid card: %v", err)
	case card.Kind() != jsondoc.Object:
		return none, r.blame("sent a card that is not a JSON object")
	}
	return card, nil
}
