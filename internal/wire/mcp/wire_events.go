package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"crosswire/internal/transport"
)

const (
	maxResumes = 3 // in a row, without a new event
	// watchWait is how long a handshake waits for the server's own stream, on
	// which the first notifications would otherwise be missed.
	watchWait    = 500 * time.Millisecond
	endpointWait = 10 * time.Second
)

// A position is how far a stream was read.
type position struct {
	lastID string
	retry  time.Duration
}

// errBroken marks a stream that ended, as opposed to one that held garbage.
var errBroken = errors.New("its stream ended before the response")

// pump gives the link a stream's frames until c, which may be nil, is answered.
func (w *httpWire) pump(events *transport.EventReader, c *call, at *position) error {
	for c == nil || len(c.done) == 0 {
		event, err := events.Next()
		if _, limited := transport.LimitStatus(err); limited {
			return unreadable(err)
		}
		if err != nil {
			return errBroken
		}
		at.lastID, at.retry = cmp.Or(event.ID, at.lastID), cmp.Or(event.Retry, at.retry)
		if len(event.Data) == 0 || event.Name != "" && event.Name != "message" {
			continue
		}
		switch f, err := parse(event.Data, w.link.relay.limits.JSONDepth); {
		case err == nil:
			w.link.keepReply(f, events.Claim)
			w.link.receive(f, c)
		case c == nil:
			w.link.receiveGarbage(event.Data, err)
		default:
			return unreadable(err)
		}
	}
	return nil
}

func (w *httpWire) events(body io.Reader) *transport.EventReader {
	return transport.NewEventReader(body, w.link.relay.limits.MessageBytes)
}

// follow reads c's stream, and resumes it if it breaks after an event with an id.
func (w *httpWire) follow(ctx context.Context, body io.Reader, c *call, resumable bool) error {
	var at position
	err := w.pump(w.events(body), c, &at)
	for tries := 0; errors.Is(err, errBroken) && resumable && at.lastID != "" && tries < maxResumes; tries++ {
		if !pause(ctx, cmp.Or(at.retry, backoff(tries+1))) {
			break
		}
		before := at.lastID
		stream, getErr := w.get(ctx, before)
		if _, rejected := errors.AsType[*rejection](getErr); rejected {
			break
		}
		if getErr != nil {
			continue
		}
		err = w.pump(w.events(stream), c, &at)
		_ = stream.Close()
		// A server that names a retry time may be polled for as long as it takes.
		if at.lastID != before || at.retry > 0 {
			tries = -1
		}
	}
	return err
}

// get opens an event stream, after the event lastID if that is not empty.
func (w *httpWire) get(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := w.session().header("")
	header.Set("Accept", mediaEvents)
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	resp, err := w.do(ctx, w.link.caller, http.MethodGet, "", header, nil)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK || transport.MediaType(resp.Header) != mediaEvents {
		_ = resp.Body.Close()
		return nil, &rejection{status: resp.StatusCode}
	}
	return resp.Body, nil
}

func (w *httpWire) startWatching(ctx context.Context) {
	ctx, opened := context.WithTimeout(ctx, watchWait)
	defer opened()
	go w.watch(opened)
	<-ctx.Done()
}

// watch keeps open the stream on which a stateful server speaks unasked.
func (w *httpWire) watch(opened func()) {
	life := w.link.usable
	var at position
	for failures, offered := 0, false; ; failures++ {
		stream, err := w.get(life, at.lastID)
		opened()
		switch rejected, ok := errors.AsType[*rejection](err); {
		case err == nil:
			offered = true
			started := time.Now()
			if err := w.pump(w.events(stream), nil, &at); !errors.Is(err, errBroken) {
				_ = w.link.fault(life, subject{}, err)
				at.lastID = "" // resuming would bring the same event again
			}
			_ = stream.Close()
			if time.Since(started) > time.Second {
				failures = 0
			}
		case ok && !offered && rejected.status != http.StatusTooManyRequests:
			return
		case ok && rejected.misdirected() && at.lastID != "":
			at.lastID = ""
		case ok && rejected.misdirected():
			w.loseSession()
		}
		if !pause(life, max(at.retry, backoff(failures+1))) {
			return
		}
	}
}

// openLegacy reports whether the server speaks the SSE transport of 2024-11-05,
// where a GET stream names an endpoint and then carries every response.
func (w *httpWire) openLegacy(ctx context.Context) bool {
	if w.session().endpoint != "" {
		return false
	}
	streaming, stop := context.WithCancel(w.link.life)
	ctx, cancel := context.WithTimeout(ctx, endpointWait)
	defer cancel()
	defer context.AfterFunc(ctx, stop)()
	stream, err := w.get(streaming, "")
	if err != nil {
		stop()
		return false
	}
	events := w.events(stream)
	endpoint, err := w.readEndpoint(events)
	if err != nil {
		_ = w.link.fault(ctx, subject{method: methodInitialize}, err)
		_ = stream.Close()
		stop()
		return false
	}
	w.update(func(s *httpSession) { s.endpoint = endpoint })
	go func() {
		w.link.end(w.pump(events, nil, new(position)))
		_ = stream.Close()
	}()
	return true
}

func (w *httpWire) readEndpoint(events *transport.EventReader) (string, error) {
	event, err := events.Next()
	for err == nil && len(event.Data) == 0 {
		event, err = events.Next()
	}
	if err != nil || event.Name != "endpoint" {
		return "", errors.New("its event stream names no endpoint")
	}
	base, err := url.Parse(w.link.relay.peer.URL)
	if err != nil {
		return "", fmt.Errorf("its URL is not valid: %w", transport.Anonymous(err))
	}
	// The endpoint gets the peer's credentials, so it must be checked.
	endpoint, err := base.Parse(string(event.Data))
	if err != nil || endpoint.Scheme != base.Scheme || endpoint.Host != base.Host {
		return "", errors.New("its event stream names an endpoint on another origin")
	}
	return endpoint.String(), nil
}
