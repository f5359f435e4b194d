package a2a

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
)

const (
	hookMethod  = "PushNotification"
	hookTimeout = 30 * time.Second
)

// The SDKs disagree on the name of the token's header, so it is sent under both.
var (
	tokenHeaders = []string{"A2A-Notification-Token", "X-A2A-Notification-Token"}
	hookHeaders  = slices.Concat([]string{"Authorization"}, tokenHeaders, requestHeaders)
)

// ServeHook relays a push notification that the agent posts below /hooks/NAME/.
// The sealed URL is its only credential. The agent gets the webhook's status,
// and nothing else of its answer.
func (r *Relay) ServeHook(w http.ResponseWriter, req *http.Request) {
	ctx, cancel := r.untilClosed(req.Context())
	defer cancel()
	c := &call{from: rest10}
	out := &httpResponder{w: w, call: c}
	h, ok := r.openHook(req.URL.EscapedPath())
	switch {
	case !ok || r.opts.HasCaller != nil && !r.opts.HasCaller(h.Caller):
		// Anyone can send this, so it must not fill the ledger.
		r.opts.Log.Debug("refused a push notification for an unknown hook", "agent", r.peer.Name)
		_ = out.write(statusReply(http.StatusNotFound, "NOT_FOUND", "this gateway did not issue this push notification URL, or its caller is gone", nil))
	case req.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		_ = out.write(statusReply(http.StatusMethodNotAllowed, "UNIMPLEMENTED", "a push notification must use POST", nil))
	default:
		_ = out.write(r.relayHook(ctx, c, h, req))
	}
}

func (r *Relay) relayHook(ctx context.Context, c *call, h hook, req *http.Request) reply {
	m := r.describe(message.Caller{Name: h.Caller, Flow: h.Flow, Grant: h.Grant}, hookMethod, message.Response)
	body, err := r.readNotification(req, h.Version)
	if err != nil {
		r.fault(ctx, m, err)
		return statusReply(http.StatusBadRequest, "INVALID_ARGUMENT", err.Error(), nil)
	}
	headers := pick(req.Header, hookHeaders)
	m.Body, m.Headers = body, slices.DeleteFunc(slices.Clone(headers), h.gave)
	if err := r.leaveByHook(ctx, h, m); err != nil {
		r.fault(ctx, m, err)
		return r.failure(c, err)
	}
	var rep reply
	err = r.opts.Gate.Pass(ctx, m, func(body jsondoc.Value) error {
		status, err := r.notify(ctx, h.Target, body, headers, req.Header)
		rep.status = status
		if err != nil {
			r.fault(ctx, m, err)
			rep = statusReply(http.StatusBadGateway, "UNAVAILABLE", err.Error(), nil)
		}
		return nil
	})
	if err != nil {
		return r.failure(c, err)
	}
	return rep
}

func (r *Relay) readNotification(req *http.Request, version string) (jsondoc.Value, error) {
	raw, err := transport.ReadRequest(req, r.opts.Limits.MessageBytes)
	if err != nil {
		return jsondoc.Value{}, err
	}
	body, err := jsondoc.Parse(raw, r.opts.Limits.JSONDepth)
	if err != nil {
		return body, err
	}
	return convertNotification(body, version)
}

// gave reports whether a header holds only the token or credentials that the caller
// put in its push config. Such a header carries nothing of the agent's.
func (h hook) gave(header message.Header) bool {
	value := header.Value
	if scheme, rest, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic") {
		value = rest
	}
	return slices.ContainsFunc(h.Secrets, func(d []byte) bool {
		return bytes.Equal(d, digest(value)) || bytes.Equal(d, digest(header.Value))
	})
}

// notify posts a notification that has passed the gate, and returns the status.
func (r *Relay) notify(ctx context.Context, target string, body jsondoc.Value, headers []message.Header, original http.Header) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	u, err := url.Parse(target)
	if err != nil {
		return 0, errors.New("the webhook's URL is not valid")
	}
	req, err := newRequest(ctx, http.MethodPost, u, body.Raw())
	if err != nil {
		return 0, err
	}
	if transport.MediaType(original) == restMediaType {
		req.Header.Set("Content-Type", restMediaType)
	}
	addHeaders(req.Header, headers)
	if token := cmp.Or(req.Header.Get(tokenHeaders[0]), req.Header.Get(tokenHeaders[1])); token != "" {
		for _, name := range tokenHeaders {
			req.Header.Set(name, token)
		}
	}
	resp, err := r.opts.Guarded.Do(req)
	switch {
	case errors.Is(err, transport.ErrForbiddenAddress):
		return 0, fmt.Errorf("the webhook was not called: %w", transport.ErrForbiddenAddress)
	case err != nil:
		return 0, fmt.Errorf("the webhook cannot be reached: %w", transport.Anonymous(err))
	}
	_ = resp.Body.Close()
	if resp.StatusCode/100 != 2 && resp.StatusCode < http.StatusBadRequest {
		return 0, fmt.Errorf("the webhook answered with HTTP status %d", resp.StatusCode)
	}
	return resp.StatusCode, nil
}
