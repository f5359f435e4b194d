package identity

import (
	"log/slog"
	"net/http"
	"sync"
	"time"
)

const (
	kindToken       = "token"
	kindCertificate = "certificate"
	kindSignature   = "signature"
)

// A Refusal says why a request gets no further.
type Refusal struct {
	Status     int
	Kind       string // one of a few fixed words
	Cause      string // for the sender
	Detail     string // for the operator alone
	RetryAfter time.Duration
}

func unauthorized(kind, cause string) *Refusal {
	return &Refusal{Status: http.StatusUnauthorized, Kind: kind, Cause: cause}
}

// BadBearer is the refusal of a bearer token.
func BadBearer(cause string) *Refusal { return unauthorized(kindToken, cause) }

// BadToken reports whether a bearer token was sent and is not valid.
func (r *Refusal) BadToken() bool { return r.Status == http.StatusUnauthorized && r.Kind == kindToken }

// Each kind of refusal may take this many lines of the log in each period.
const (
	journalLines  = 5
	journalPeriod = time.Minute
)

// A Journal logs refusals at a rate that strangers cannot raise, and so that a
// flood of one kind does not hide another. Its zero value is ready, and it is
// safe for concurrent use.
type Journal struct {
	lines    Limiter
	mu       sync.Mutex
	unlogged map[string]int
}

// Note logs a refusal, or counts it for the next line of its kind.
func (j *Journal) Note(log *slog.Logger, r *Refusal, from string, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unlogged == nil {
		j.unlogged = map[string]int{}
	}
	if j.lines.take(r.Kind, journalLines, journalPeriod, now) > 0 {
		j.unlogged[r.Kind]++
		return
	}
	log.Warn("a request was refused", "kind", r.Kind, "cause", r.Cause, "detail", r.Detail, "from", from, "unlogged", j.unlogged[r.Kind])
	j.unlogged[r.Kind] = 0
}
