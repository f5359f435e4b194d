package a2a

import (
	"bytes"
	"net/http"
	"slices"

	"crosswire/internal/jsondoc"
)

const (
	// An event waits until lookAhead bytes of the text after it have arrived. The gate is
	// also shown up to lookBehind bytes of the text before it.
	lookAhead, lookBehind = 128, 512
	maxWaiting            = 1024 // events
	maxStrands            = 256
)

// A lookahead delays a stream's events until the text after them is known, so
// that the gate can mask a value that is cut across several. It keeps their
// order and changes none.
type lookahead struct {
	deliver func(reply) error
	waiting []chunk
	before  map[string][]byte // by strand
}

// A chunk is an event with its text. A strand is a series of events whose texts join
// up: those of one artifact, or all the status messages.
type chunk struct {
	reply
	strand string
	text   []byte
	last   bool // of its strand
}

// sendAndLookAhead is send, with a lookahead if the peer's replies are masked.
// What is still waiting when a stream breaks is dropped: it may be half a value.
func (r *Relay) sendAndLookAhead(c *call, to *endpoint, req *http.Request, opened func(), each func(reply) error) error {
	if !r.peer.Masked {
		return r.send(c, to, req, opened, each)
	}
	l := lookahead{deliver: each}
	if err := r.send(c, to, req, opened, func(rep reply) error { return l.add(rep, to.result(rep.body)) }); err != nil {
		return err
	}
	return l.release(true)
}

// chunkOf returns the chunk for an event. Flowing reports whether more events can
// follow without the caller doing anything, so that it is safe to wait for them.
func chunkOf(rep reply, event jsondoc.Value) (c chunk, flowing bool) {
	for _, wrapper := range []string{"artifactUpdate", "statusUpdate"} {
		if inner := field(event, wrapper); inner.Exists() {
			event = inner
		}
	}
	c.reply = rep
	parts := event.Get("status", "message", "parts")
	if artifact := event.Get("artifact"); artifact.Exists() {
		parts, flowing = artifact.Get("parts"), true
		c.strand, c.last = "artifact "+field(artifact, "artifactId").Str(), field(event, "lastChunk").Kind() == jsondoc.True
	} else {
		flowing = slices.ContainsFunc([]string{"working", "TASK_STATE_WORKING"}, event.Get("status", "state").Is)
	}
	for part := range parts.Elems() {
		c.text = append(c.text, part.Get("text").Text()...)
	}
	return c, flowing && rep.event
}

func (l *lookahead) add(rep reply, event jsondoc.Value) error {
	if rep.failed {
		return l.deliver(rep)
	}
	c, flowing := chunkOf(rep, event)
	l.waiting = append(l.waiting, c)
	return l.release(!flowing)
}

// release delivers the events that need wait no longer.
func (l *lookahead) release(all bool) error {
	for len(l.waiting) > 0 {
		c := l.waiting[0]
		after, known := l.after()
		if !known && !all && len(l.waiting) < maxWaiting {
			return nil
		}
		if l.before == nil || len(l.before) > maxStrands {
			l.before = map[string][]byte{}
		}
		c.before, c.after = l.before[c.strand], after
		seen := slices.Concat(c.before, c.text[max(len(c.text)-lookBehind, 0):])
		l.before[c.strand] = seen[max(len(seen)-lookBehind, 0):]
		l.waiting = l.waiting[1:]
		if err := l.deliver(c.reply); err != nil {
			return err
		}
	}
	return nil
}

// after returns the text that continues the first waiting event, and whether that is enough.
func (l *lookahead) after() (text []byte, known bool) {
	first := l.waiting[0]
	for i, c := range l.waiting {
		if c.strand != first.strand {
			continue
		}
		if i > 0 {
			text = append(text, c.text[:min(len(c.text), lookBehind)]...)
		}
		if len(first.text) == 0 || c.last || len(text) >= lookAhead || endsSentence(c.text) {
			return text, true
		}
	}
	return text, false
}

func endsSentence(text []byte) bool {
	return slices.ContainsFunc([]string{"...", "…", ".\n", "?\n", "!\n"}, func(end string) bool { return bytes.HasSuffix(text, []byte(end)) })
}
