package bridge_test

import (
	"fmt"
	"testing"

	"crosswire/internal/lab/bridge"
)

func TestEachFailureShowsOnTheNaiveBridgeAndNoneIsSilentOnOurs(t *testing.T) {
	report, err := bridge.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, r := range report.Results {
		got[r.Scene] += fmt.Sprintf("%s: %s, %s. ", r.Bridge, r.Effect, r.Monitor)
	}
	for scene, want := range map[string]string{
		"two named results":        "naive: lost, miss. crosswire: lost, hit. ",
		"a token for another peer": "naive: misled, miss. crosswire: intact, quiet. ",
		"a rejected task":          "naive: lost, hit. crosswire: lost, hit. ",
		"a wrong content type":     "naive: misled, miss. crosswire: lost, hit. ",
		"a task that fails later":  "naive: misled, miss. crosswire: intact, quiet. ",
		"a plain success":          "naive: intact, quiet. crosswire: intact, quiet. ",
		"a plain failure":          "naive: intact, false alarm. crosswire: intact, quiet. ",
	} {
		if got[scene] != want {
			t.Errorf("%s: got %q, want %q", scene, got[scene], want)
		}
	}
	if !report.Holds() {
		t.Errorf("the drill does not hold: %+v", report.Results)
	}
}
