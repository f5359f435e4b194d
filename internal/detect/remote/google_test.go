package remote

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"crosswire/internal/detect/personal"
)

// askGoogle returns the errors of DLP and of Model Armor about one text.
func askGoogle(t *testing.T, text string, handler http.HandlerFunc) (dlp, armor error) {
	s := services(t, handler)
	s.ModelArmor.Token, s.ModelArmor.TokenCommand = secret, nil
	_, dlp = s.DLP.Detect(t.Context(), []byte(text), personal.Types())
	_, armor = s.ModelArmor.Screen(t.Context(), []byte(text))
	return dlp, armor
}

func TestDLPsEndpointFollowsItsLocation(t *testing.T) {
	for location, want := range map[string]string{"global": "https://dlp.googleapis.com", "europe-west3": "https://dlp.europe-west3.rep.googleapis.com"} {
		if got := (&DLP{Location: location}).endpoint(); got != want || !IsLocation(location) {
			t.Errorf("%s: got %s", location, got)
		}
	}
	if IsLocation("example.org/") {
		t.Error("a location can choose the host")
	}
}

func TestGooglesErrorIsShownWithoutWhatWasSent(t *testing.T) {
	for message, want := range map[string]string{
		"Billing is not enabled for project p.":             `"Billing is not enabled for project p."`,
		"Bad value 'Ana is zørb, 4111-11...' for " + secret: `"Bad value … is … for …"`,
		`Bad value z\u00f8rb or z%C3%B8rb`:                  `"Bad value … or …"`,
	} {
		dlp, armor := askGoogle(t, "Ana is zørb, 4111-1111", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"error":{"code":403,"status":"PERMISSION_DENIED","message":%q}}`, message)
		})
		for _, err := range []error{dlp, armor} {
			if !strings.HasSuffix(fmt.Sprint(err), "403 Forbidden, PERMISSION_DENIED: "+want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestOnly429IsRetriedAndOnlyAFewTimes(t *testing.T) {
	for _, c := range []struct {
		status, refusals int
		after            string
		requests         int
	}{{429, 2, "0", 3}, {429, 99, "0", 1 + maxRetries}, {429, 99, "60", 1}, {403, 99, "0", 1}} {
		var requests atomic.Int32
		s := services(t, func(w http.ResponseWriter, r *http.Request) {
			if int(requests.Add(1)) > c.refusals {
				standIn(w, r)
				return
			}
			w.Header().Set("Retry-After", c.after)
			w.WriteHeader(c.status)
		})
		found, err := s.DLP.Detect(t.Context(), []byte(nickname), personal.Types())
		if passes := c.requests > c.refusals; int(requests.Load()) != c.requests || passes != (err == nil) || passes != (len(found) == 1) {
			t.Errorf("%+v: got %v, %v in %d requests", c, found, err, requests.Load())
		}
	}
}

func TestSkippedFilterIsNoAllowance(t *testing.T) {
	for _, filter := range []string{`"pi_and_jailbreak":{"piAndJailbreakFilterResult":%s}`, `"sdp":{"sdpFilterResult":{"inspectResult":%s}}`} {
		for result, want := range map[string]string{
			`{"executionState":"EXECUTION_SUCCESS","matchState":"NO_MATCH_FOUND"}`:                        "<nil>",
			`{"executionState":"EXECUTION_SKIPPED","messageItems":[{"message":"Token limit exceeded."}]}`: `skipped or failed: "Token limit exceeded."`,
		} {
			_, err := askGoogle(t, nickname, func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"sanitizationResult":{"filterMatchState":"NO_MATCH_FOUND","invocationResult":"SUCCESS","filterResults":{`+filter+`}}}`, result)
			})
			if !strings.HasSuffix(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v, want %s", result, err, want)
			}
		}
	}
}
