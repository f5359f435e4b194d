package busy

import (
	"net/http"
	"testing"
)

func TestTheWaitIsReadInEitherForm(t *testing.T) {
	const none = -1
	for after, want := range map[string]int64{
		"17": 17, "0": 0, "1.2": 2, "1e99": 365 * 24 * 3600, "Tue, 05 May 2026 10:01:30 GMT": 90, "Tue, 05 May 2026 09:00:00 GMT": 0,
		"": none, "-3": none, "NaN": none, "soon": none,
	} {
		header := http.Header{"Retry-After": {after}, "Date": {"Tue, 05 May 2026 10:00:00 GMT"}}
		got := int64(none)
		if e := From(&http.Response{StatusCode: http.StatusTooManyRequests, Header: header}); e != nil {
			got = e.Seconds()
		}
		if got != want || From(&http.Response{StatusCode: http.StatusAccepted, Header: header}) != nil {
			t.Errorf("%q: got %d, want %d, and only with an error status", after, got, want)
		}
	}
}
