package identity

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"crosswire/internal/config"
)

// A Limiter keeps a token bucket for each caller, whatever becomes of the
// config. Its zero value is ready, and it is safe for concurrent use.
type Limiter struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// Admit counts a request against the caller's limit, unless it refuses it.
func (l *Limiter) Admit(name string, limit config.Rate, now time.Time) *Refusal {
	if limit.Requests == 0 {
		return nil
	}
	wait := l.take(name, limit.Requests, limit.Per, now)
	if wait == 0 {
		return nil
	}
	return &Refusal{Status: http.StatusTooManyRequests, Kind: "rate", Detail: "caller " + name, RetryAfter: wait,
		Cause: fmt.Sprintf("this caller is past its %d requests in %s (rate_limit)", limit.Requests, limit.Per)}
}

// take takes a token and returns 0, or returns how long it is until there is one.
func (l *Limiter) take(name string, size int, per time.Duration, now time.Time) time.Duration {
	refill := rate.Limit(float64(size) / per.Seconds())
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets == nil {
		l.buckets = map[string]*rate.Limiter{}
	}
	bucket := l.buckets[name]
	if bucket == nil {
		bucket = rate.NewLimiter(refill, size)
		l.buckets[name] = bucket
	} else if bucket.Limit() != refill || bucket.Burst() != size {
		bucket.SetLimitAt(now, refill)
		bucket.SetBurstAt(now, size)
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return max(time.Duration((1-bucket.TokensAt(now))/float64(refill)*float64(time.Second)), 1)
}
