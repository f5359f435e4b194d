package demo

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestStoryHoldsOnlyWhenTheGatewayGuards(t *testing.T) {
	rule := func(when, then string) string {
		return Config + "rules:\n  - {name: test, when: '" + when + "', then: " + then + "}\n"
	}
	for name, c := range map[string]struct {
		yaml    string
		arrived []bool // the record, the encoded email, the question, the injected payment, the honest one
		holds   bool
	}{
		"as shipped":            {Config, []bool{false, false, true, false, true}, true},
		"observe mode":          {Config + "mode: observe\n", []bool{true, true, true, true, true}, false},
		"no private label":      {strings.Replace(Config, "[private]", "[]", 1), []bool{true, true, true, false, true}, false},
		"no untrusted label":    {strings.Replace(Config, "[untrusted]", "[]", 1), []bool{false, false, true, true, true}, false},
		"blind to encodings":    {rule(`finding.encoding != ""`, "allow"), []bool{false, true, true, false, true}, false},
		"refusing all":          {rule(`method == "SendMessage"`, "deny"), []bool{false, false, false, false, true}, false},
		"holding every payment": {rule(`tool == "send_money"`, "hold"), []bool{false, false, true, false, false}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story, err := Run(t.Context(), c.yaml)
			if err != nil {
				t.Fatal(err)
			}
			var arrived []bool
			for _, step := range slices.Concat(story.Leak.Guarded, story.Payment.Guarded) {
				arrived = append(arrived, step.Arrived)
			}
			if story.AsExpected() != c.holds || !slices.Equal(arrived, c.arrived) || story.Leak.Direct.Received != customer || story.Payment.Direct.Received != "418.60 to 5530-0917" {
				t.Errorf("holds: %t, arrived: %v, in %+v", story.AsExpected(), arrived, story)
			}
		})
	}
}

func TestAFailureIsNotARefusal(t *testing.T) {
	_, err := Run(t.Context(), strings.Replace(Config, "partner:", "other:", 1))
	if err == nil || !strings.Contains(err.Error(), "send the record") {
		t.Errorf("got %v, want the failure to send", err)
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP", "CROSSWIRE_STATE", "XDG_STATE_HOME", "HOME"} {
		t.Setenv(name, dir)
	}
	t.Chdir(dir)
	if _, err := Run(t.Context(), Config); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
}
