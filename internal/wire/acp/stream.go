package acp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"crosswire/internal/transport"
)

const (
	// A part waits until lookAhead bytes of the text after it have arrived. The gate is
	// also shown up to lookBehind bytes of the text before it.
	lookAhead, lookBehind = 128, 512
	maxWaiting            = 1024 // events
)

// A chunk is a reply with the text that its stream has around it.
type chunk struct {
	Reply
	before, after []byte
}

// readEvents delivers a stream up to the event at which its run stops. If the
// agent's replies are masked, a part waits for the text after it, so that the gate
// can mask a value that is cut in two. What waits when a stream breaks is dropped.
func (c *call) readEvents(ctx context.Context, resp *http.Response) error {
	events := transport.NewEventReader(resp.Body, c.to.Limits.MessageBytes)
	var waiting []Reply
	var before []byte
	for {
		rep, err := c.nextEvent(events)
		if err != nil {
			return err
		}
		waiting = append(waiting, rep)
		ended := endsStream(rep.Body)
		for len(waiting) > 0 {
			text, after := textOf(waiting[0]), textAfter(waiting)
			whole := ended || rep.Body.Get("type").Is("message.completed")
			if c.opts.Masked && !whole && len(text) > 0 && len(after) < lookAhead && len(waiting) < maxWaiting {
				break
			}
			piece := chunk{Reply: waiting[0]}
			if c.opts.Masked && len(text) > 0 {
				piece.before, piece.after = before, after
				before = slices.Concat(before, text[max(len(text)-lookBehind, 0):])
				before = before[max(len(before)-lookBehind, 0):]
			}
			if err := c.deliver(ctx, piece); err != nil {
				return err
			}
			waiting = waiting[1:]
		}
		if ended {
			return nil
		}
	}
}

func (c *call) nextEvent(events *transport.EventReader) (rep Reply, err error) {
	for {
		event, err := events.Next()
		switch {
		case errors.Is(err, io.EOF):
			return rep, c.to.Blame("ended its stream while the run was going on")
		case err != nil:
			return rep, c.to.Blame("broke off its stream: %v", transport.Anonymous(err))
		case len(event.Data) > 0 && event.Name != "ping":
			body, err := c.to.Object(event.Data)
			return Reply{Status: http.StatusOK, Body: body, Event: true}, err
		}
	}
}

func textOf(rep Reply) []byte { return rep.Body.Get("part", "content").Text() }

// textAfter returns the start of the text that follows the first event's.
func textAfter(waiting []Reply) (after []byte) {
	for _, rep := range waiting[1:] {
		text := textOf(rep)
		if after = append(after, text[:min(len(text), lookBehind)]...); len(after) >= lookAhead {
			break
		}
	}
	return after
}
