package transport

import (
	"net/http"
	"testing"
	"time"
)

func TestTheWaitIsWhatTheServerAsksFor(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for after, want := range map[string][2]float64{
		"7": {7, 7}, "0.25": {0.25, 0.25}, "1e99": {3600, 3600},
		"Tue, 01 Jan 2030 00:00:09 GMT": {9, 9}, "Mon, 01 Jan 2029 00:00:00 GMT": {0, 0},
		"": {2, 4}, "soon": {2, 4}, "-1": {2, 4}, "NaN": {2, 4},
	} {
		if got := RetryWait(http.Header{"Retry-After": {after}}, 2, now).Seconds(); got < want[0] || got > want[1] {
			t.Errorf("Retry-After %q gives %v s, want %v", after, got, want)
		}
	}
}
