package transport

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const firstWait = time.Second // doubled for each further retry

// RetryWait returns the wait that a server asks for in Retry-After (RFC 9110,
// section 10.2.3). Without one it grows with each retry, and is partly random so
// that parallel calls do not return together.
func RetryWait(header http.Header, retries int, now time.Time) time.Duration {
	after := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	if date, err := http.ParseTime(after); err == nil {
		return max(0, date.Sub(now))
	}
	wait := firstWait << retries
	return wait/2 + rand.N(wait/2)
}
