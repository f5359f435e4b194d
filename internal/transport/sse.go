package transport

import (
	"bufio"
	"bytes"
	"errors"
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
	lines   *bufio.Scanner
	limit   int
	afterCR bool
	scanned int // bytes of the current line already searched for its end
}

// NewEventReader returns a reader of events of at most limit bytes.
func NewEventReader(r io.Reader, limit int) *EventReader {
	er := &EventReader{lines: bufio.NewScanner(r), limit: limit}
	er.lines.Buffer(nil, limit+len("data: \r\n"))
	er.lines.Split(er.split)
	return er
}

// split ends a line at CR, LF or CRLF, without waiting to see what follows a CR.
func (r *EventReader) split(data []byte, _ bool) (advance int, line []byte, err error) {
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		advance = 1
	}
	from := max(advance, r.scanned)
	i := bytes.IndexAny(data[from:], "\r\n")
	if i < 0 {
		r.scanned = len(data)
		return 0, nil, nil
	}
	end := from + i
	r.afterCR, r.scanned = data[end] == '\r', 0
	return end + 1, data[advance:end], nil
}

// Next returns the next event, which the caller owns. It returns io.EOF at the
// end of the stream, where an unfinished event is dropped, and a *TooLarge for
// an event past the limit.
func (r *EventReader) Next() (Event, error) {
	var event Event
	seen := false
	for r.lines.Scan() {
		line := bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff"))
		if len(line) == 0 && seen {
			event.Data = bytes.TrimSuffix(event.Data, []byte("\n"))
			return event, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(event.Data)+len(value) > r.limit {
				return Event{}, &TooLarge{Limit: r.limit}
			}
			event.Data = append(append(event.Data, value...), '\n')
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
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Event{}, &TooLarge{Limit: r.limit}
	case err != nil:
		return Event{}, err
	}
	return Event{}, io.EOF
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
