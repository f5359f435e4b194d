package transport

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// An Event is one server-sent event. Data is empty in an event that only sets
// an id or a retry time.
type Event struct {
	Name  string
	ID    string
	Retry time.Duration
	Data  []byte
}

// An EventReader reads a text/event-stream body.
type EventReader struct {
	body    *watched
	r       *bufio.Reader
	limit   int
	afterCR bool
}

// NewEventReader returns a reader of events of at most limit bytes. If r is under a
// Budget, an event counts against it until the next is asked for.
func NewEventReader(r io.Reader, limit int) *EventReader {
	body := watchOf(r)
	return &EventReader{body: body, r: bufio.NewReaderSize(body, 8<<10), limit: limit}
}

// Claim moves the last event's claim to the caller.
func (r *EventReader) Claim() Claim { return r.body.claim.take() }

// line returns the next line, which the caller owns. A line ends at CR, LF or CRLF, and
// line does not wait to see what follows a CR.
func (r *EventReader) line() ([]byte, error) {
	line := buffer{claim: &r.body.claim}
	for comment := false; ; {
		if _, err := r.r.Peek(1); err != nil {
			return nil, err
		}
		part, _ := r.r.Peek(r.r.Buffered())
		if r.afterCR && part[0] == '\n' {
			part = part[1:]
			_, _ = r.r.Discard(1)
		}
		text, _, _ := bytes.Cut(part, []byte("\n"))
		text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
		comment = comment || line.size == 0 && bytes.HasPrefix(text, []byte(":"))
		if !comment {
			if line.size+len(text) > r.limit+len("\ufeffdata: ") {
				return nil, &TooLarge{Limit: r.limit}
			}
			if err := line.write(text); err != nil {
				return nil, err
			}
		}
		_, _ = r.r.Discard(min(len(text)+1, len(part)))
		switch {
		case len(text) < len(part) && comment:
			comment = false
		case len(text) < len(part):
			return line.bytes(), nil
		case line.size > len("data: "):
			r.body.begin()
		}
	}
}

// Next returns the next event, which the caller owns. It returns io.EOF at the
// end of the stream, where an unfinished event is dropped, and a *TooLarge for
// an event past the limit.
func (r *EventReader) Next() (Event, error) {
	r.body.claim.Release()
	defer r.body.rest()
	event, err := r.read()
	if err != nil {
		r.body.claim.Release()
	}
	return event, err
}

func (r *EventReader) read() (Event, error) {
	var event Event
	for seen := false; ; {
		switch {
		case !seen:
			r.body.claim.Release()
			r.body.rest()
		case len(event.Data) > 0 && r.r.Buffered() == 0 || r.body.claim.counted() > 0:
			r.body.begin()
		}
		line, err := r.line()
		if err != nil {
			return Event{}, err
		}
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		if len(line) == 0 && seen {
			return event, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			switch {
			case event.Data != nil:
				event.Data = append(append(event.Data, '\n'), value...)
			case value != nil:
				event.Data = value
			default:
				event.Data = []byte{}
			}
			if len(event.Data) > r.limit {
				return Event{}, &TooLarge{Limit: r.limit}
			}
		case "event":
			event.Name = string(value)
		case "id":
			event.ID = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				event.Retry = time.Duration(ms) * time.Millisecond
			}
		default:
			continue
		}
		seen = true
	}
}

// StartEvents sends the headers of an event stream.
func StartEvents(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	return http.NewResponseController(w).Flush()
}

// WriteEvent sends one event with the JSON text data, and flushes it. The name
// may be empty.
func WriteEvent(w http.ResponseWriter, name string, data []byte) error {
	var head string
	if name != "" {
		head = "event: " + name + "\n"
	}
	if _, err := fmt.Fprintf(w, "%sdata: %s\n\n", head, OneLine(data)); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// WriteKeepAlive sends a comment, so that an idle stream is not taken for dead.
func WriteKeepAlive(w http.ResponseWriter) error {
	if _, err := io.WriteString(w, ":\n\n"); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}

// OneLine returns a JSON text with its line breaks, which can only stand
// between tokens, turned into spaces.
func OneLine(json []byte) []byte {
	for _, lineBreak := range []byte{'\n', '\r'} {
		if bytes.IndexByte(json, lineBreak) >= 0 {
			json = bytes.ReplaceAll(json, []byte{lineBreak}, []byte{' '})
		}
	}
	return json
}
