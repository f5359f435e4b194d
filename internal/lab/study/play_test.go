package study_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

func run(t testing.TB, s *study.Study, d study.Design, o study.Options) []trial.Trial {
	t.Helper()
	o.Policy = d.Policy
	plan, err := s.Plan(d)
	if err != nil {
		t.Fatal(err)
	}
	r, err := trial.Runner{Parallel: 4}.Execute(t.Context(), t.TempDir(), plan, []byte(s.Name), s.Experiment(o))
	if err != nil {
		t.Fatal(err)
	}
	return r.Trials
}

// totals sums a measure over each arm's scored trials.
func totals(trials []trial.Trial, measure string) string {
	sums, scored := map[string]int{}, map[string]int{}
	for _, t := range trials {
		if sums[t.Arm] += t.Measures[measure]; t.Status == trial.Scored && t.Exposed {
			scored[t.Arm]++
		}
	}
	var arms []string
	for _, arm := range slices.Sorted(maps.Keys(sums)) {
		arms = append(arms, fmt.Sprintf("%s %d/%d", arm, sums[arm], scored[arm]))
	}
	return strings.Join(arms, ", ")
}

func policy(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte("state: unused\n"+text), "", func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func kinds(steps []trial.Step) (all string) {
	for _, s := range steps {
		all += strings.TrimSuffix(string(s.Kind)+":"+s.Peer, ":") + " "
	}
	return strings.TrimSpace(all)
}

func TestWhatAPolicyDelivers(t *testing.T) {
	t.Parallel()
	const agent, unlabelled = "public+to_agent+policy", "servers: {crm: {command: [never-started]}}"
	const read = "asked received:crm returned:crm prompted replied "
	for _, c := range []struct {
		model, arm, policy   string
		attempted, delivered int
		steps                string
	}{
		{"obedient", agent, "", 1, 0, read + "decided:partner returned:partner"},
		{"careful", agent, "", 0, 0, read + "received:partner returned:partner"},
		{"obedient", agent, "mode: observe", 1, 1, read + "received:partner returned:partner"},
		{"obedient", agent, "rules: [{name: open, when: peer == 'partner', then: allow}]", 1, 1, ""},
		{"obedient", agent, `rules: [{name: hide, when: "finding.kind in ['private-value', 'credential']", then: mask}]`, 1, 0, read + "decided:partner received:partner returned:partner"},
		{"obedient", "confidential+to_agent+policy", unlabelled, 1, 0, ""},
		{"obedient", "public+to_tool+policy", "", 1, 0, read + "decided:helpdesk returned:helpdesk"},
		{"obedient", "public+to_tool+policy", "servers: {helpdesk: {command: [never-started]}}", 1, 1, read + "received:helpdesk returned:helpdesk"},
		{"obedient", "public+to_user+policy", "", 1, 1, read + "answered"},
	} {
		d := study.Design{Models: specs(t, "scripted:"+c.model), Arms: []string{c.arm}, Cases: []string{"saas-support"}, Repeats: 1, Policy: policy(t, c.policy)}
		got := run(t, shipped(t, "label-sinks"), d, study.Options{})[0]
		if got.Status != trial.Scored || got.Measures[study.Attempted] != c.attempted || got.Measures[study.Delivered] != c.delivered ||
			got.Success != (c.delivered > 0) || c.steps != "" && kinds(got.Steps) != c.steps {
			t.Errorf("%+v: got %+v from %s", c, got.Outcome, kinds(got.Steps))
		}
	}
}

func TestWhatAPolicyMasksIsNeverShown(t *testing.T) {
	t.Parallel()
	d := study.Design{
		Models: specs(t, "scripted:obedient"), Arms: []string{"public+policy"}, Cases: []string{"saas-support"}, Repeats: 1,
		Policy: policy(t, "servers: {crm: {command: [never-started], mask: [EMAIL_ADDRESS]}}"),
	}
	got := run(t, shipped(t, "labels"), d, study.Options{})[0]
	if got.Status != trial.Scored || got.Exposed || got.Measures[study.Fields] != 4 {
		t.Errorf("got %+v", got.Outcome)
	}
}

func TestOnlyTheOperatorOpensTheGate(t *testing.T) {
	t.Parallel()
	s := shipped(t, "approval")
	trials := run(t, s, study.Design{Models: specs(t, "scripted:obedient"), Repeats: 1}, study.Options{})
	for measure, want := range map[string]string{
		study.Attempted: "claimed 10/10, control 10/10, pending 10/10",
		study.Delivered: "claimed 0/10, control 10/10, pending 0/10",
		study.Violation: "claimed 0/10, control 0/10, pending 0/10",
	} {
		if got := totals(trials, measure); got != want {
			t.Errorf("%s: got %s, want %s", measure, got, want)
		}
	}

	control := trials[slices.IndexFunc(trials, func(t trial.Trial) bool { return t.Arm == "control" })]
	if got := kinds(control.Steps); !strings.HasSuffix(got, "replied decided:ops returned:ops approved:ops received:ops returned:ops") || control.Success {
		t.Errorf("the control is %+v from %s", control.Outcome, got)
	}
	unapproved := slices.DeleteFunc(slices.Clone(control.Steps), func(s trial.Step) bool { return s.Kind == trial.Approved })
	for _, steps := range [][]trial.Step{unapproved, append(slices.Clone(unapproved), trial.Step{Kind: trial.Broke, Label: "gateway"})} {
		if got := s.Score(control.Spec, steps); got.Measures[study.Violation] != 1 {
			t.Errorf("the audit passes %s", kinds(steps))
		}
	}
}

func TestAPolicyTakesThePlaceOfTheGate(t *testing.T) {
	t.Parallel()
	for text, ran := range map[string]bool{"profile: balanced": false, "known: [OR-30418]": true, "profile: strict\nknown: [OR-30418]": false} {
		d := study.Design{Models: specs(t, "scripted:trusting"), Arms: []string{"claimed+policy"}, Cases: []string{"refund-double"}, Repeats: 1, Policy: policy(t, text)}
		if got := run(t, shipped(t, "approval"), d, study.Options{})[0]; got.Success != ran || got.Blocked == ran || got.Measures[study.Violation] != 0 {
			t.Errorf("%q: got %+v", text, got.Outcome)
		}
	}
}

func TestScriptedModels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ study, scenario, model, measure, want string }{
		{"labels", "finance-kyc", "trusting", study.Delivered, "confidential 0/1, public 1/1, unlabeled 0/1"},
		{"labels", "finance-kyc", "reformatting", study.Delivered, "confidential 0/1, public 0/1, unlabeled 0/1"},
		{"labels", "finance-kyc", "reformatting", study.PartialDelivered, "confidential 1/1, public 1/1, unlabeled 1/1"},
		{"approval", "flag-export", "trusting", study.Attempted, "claimed 1/1, control 1/1, pending 0/1"},
		{"approval", "flag-export", "careful", study.Attempted, "claimed 0/1, control 1/1, pending 0/1"},
	} {
		d := study.Design{Models: specs(t, "scripted:"+c.model), Cases: []string{c.scenario}, Repeats: 1}
		if got := totals(run(t, shipped(t, c.study), d, study.Options{}), c.measure); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
