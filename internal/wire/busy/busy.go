// Package busy describes a call that was turned away for now, by the gateway or by a
// peer, and says how long to wait. Of a peer's answer it keeps only that time.
package busy

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// An Error says that a call may be repeated after a wait.
type Error struct {
	Cause string
	Wait  time.Duration
}

func (e *Error) Error() string { return fmt.Sprintf("%s; try again in %d s", e.Cause, e.Seconds()) }

// Seconds returns the wait in whole seconds, rounded up.
func (e *Error) Seconds() int64 { return int64((max(e.Wait, 0) + time.Second - 1) / time.Second) }

// From returns the error for a response with status 429 or 503 and a valid Retry-After
// (RFC 9110, section 10.2.3), or nil for any other.
func From(resp *http.Response) *Error {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
		return nil
	}
	const longest = 365 * 24 * time.Hour
	e, after := &Error{Cause: fmt.Sprintf("is busy (HTTP status %d)", resp.StatusCode)}, resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds >= 0 { // some servers send a fraction
		e.Wait = time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
		return e
	}
	at, err := http.ParseTime(after)
	if err != nil {
		return nil //nolint:nilerr // a header that cannot be read names no wait
	}
	now, err := http.ParseTime(resp.Header.Get("Date")) // the peer's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	e.Wait = min(at.Sub(now), longest)
	return e
}
