package contract_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/message"
	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

func between(t testing.TB, from, to string) *contract.Contract {
	t.Helper()
	a, errA := semantics.Find(from)
	b, errB := semantics.Find(to)
	if errA != nil || errB != nil {
		t.Fatal(errA, errB)
	}
	return contract.Between(a, b)
}

func wantSound(t *testing.T, c *contract.Contract) {
	t.Helper()
	for _, f := range c.Check().Findings {
		if f.Standing != contract.Admitted {
			t.Errorf("%s to %s: %+v", c.From, c.To, f)
		}
	}
}

func TestOurContractsAndTheirChainsAreSound(t *testing.T) {
	for _, a := range semantics.Names() {
		for _, b := range semantics.Names() {
			far := between(t, a, b)
			wantSound(t, far)
			if faithful := len(far.Losses) == 0; faithful != (far.Check().Impossible == nil) {
				t.Errorf("%s to %s loses %v, and the separation is %+v", a, b, far.Losses, far.Check().Impossible)
			}
			for _, c := range semantics.Names() {
				chain, err := contract.Compose(far, between(t, b, c))
				if err != nil {
					t.Fatal(err)
				}
				wantSound(t, chain)
			}
		}
	}
}

func TestEveryStateCanBeReached(t *testing.T) {
	for _, m := range semantics.Models() {
		for _, s := range m.States {
			if m.RunTo(s.Name) == nil || s.Meaning.Phase().Terminal() != (len(s.Next) == 0) {
				t.Errorf("%s: %+v", m.Name(), s)
			}
		}
	}
}

func TestPlantedViolationsAreCaught(t *testing.T) {
	for want, plant := range map[string]func(*contract.Contract){
		"compositionality|state-aliasing|unsafe|task 1 submitted,task 2 submitted,task 2 input-required": func(c *contract.Contract) { c.SharedTasks = true },
		"operational correspondence|asynchrony-mismatch|unsafe|submitted,input-required,working":         func(c *contract.Contract) { c.States["input-required"] = "failed" },
		"operational correspondence|capability-loss|undeclared|the caller uses file-bytes":               func(c *contract.Contract) { c.Keeps = c.Keeps[1:] },
		"operational correspondence|capability-loss|unsafe|a message uses push":                          func(c *contract.Contract) { c.Keeps = append(c.Keeps, semantics.Push) },
		"divergence reflection|asynchrony-mismatch|unsafe|submitted,auth-required":                       func(c *contract.Contract) { c.States["auth-required"] = "working" },
		"success sensitiveness|fault-masking|unsafe|submitted,rejected":                                  func(c *contract.Contract) { c.States["rejected"] = "completed" },
		"success sensitiveness|asynchrony-mismatch|unsafe|submitted":                                     func(c *contract.Contract) { c.States["submitted"] = "completed" },
		"success sensitiveness|fault-masking|unsafe|the caller sends,the peer raises internal":           func(c *contract.Contract) { c.Faults["internal"] = contract.AsSuccess },
		"authority preservation|authority-distortion|unsafe|the caller's credential has a limit on task": func(c *contract.Contract) { c.Scopes[semantics.Task] = contract.Carried },
		"authority preservation|authority-distortion|unsafe|the caller's credential has a limit on exp":  func(c *contract.Contract) { c.Scopes[semantics.Expiry] = contract.Dropped },
		"state faithfulness|state-aliasing|undeclared|submitted,canceled":                                func(c *contract.Contract) { c.States["canceled"] = "tool-error" },
		"state faithfulness|state-aliasing|unsafe|submitted,input-required":                              func(c *contract.Contract) { c.States["input-required"] = "cancelled" },
	} {
		c := between(t, "a2a", "mcp")
		plant(c)
		result := c.Check()
		if result.Sound || !slices.ContainsFunc(result.Findings, func(f contract.Finding) bool {
			return result.Criteria[f.Criterion] != contract.Holds &&
				strings.HasPrefix(fmt.Sprintf("%s|%s|%s|%s", f.Criterion, f.Kind, f.Standing, strings.Join(f.Run, ",")), want)
		}) {
			t.Errorf("no finding %s in %+v", want, result.Findings)
		}
	}
}

func TestSeparationGivesTheTwoRuns(t *testing.T) {
	got := between(t, "a2a", "acp").Check().Impossible
	if fmt.Sprint(got.Runs) != "[[submitted auth-required] [submitted input-required]]" {
		t.Errorf("got %+v", got)
	}
}

func TestChainBlamesTheHopThatLoses(t *testing.T) {
	chain, err := contract.Compose(between(t, "a2a", "acp"), between(t, "acp", "anp"))
	if err != nil {
		t.Fatal(err)
	}
	const far, near = "a2a@1.0>acp@0.2", "acp@0.2>anp@1.1"
	for subject, c := range map[string]struct {
		got  []message.Loss
		want []string
	}{
		"auth-required": {chain.StateLoss("auth-required"), []string{far, near}},
		"canceled":      {chain.StateLoss("canceled"), []string{near}},
		"completed":     {chain.StateLoss("completed"), nil},
		"history":       {chain.FeatureLoss(semantics.History), []string{far}},
		"file bytes":    {chain.FeatureLoss(semantics.FileBytes), []string{near}},
	} {
		if !slices.EqualFunc(c.got, c.want, func(l message.Loss, hop string) bool { return l.Hop == hop }) {
			t.Errorf("%s: got %#v, want %q", subject, c.got, c.want)
		}
	}
	if _, err := contract.Compose(chain, chain); err == nil {
		t.Error("bridges that do not meet were composed")
	}
}

func TestFileIsReadAsItWasWrittenAndMistakesHaveLines(t *testing.T) {
	for _, indent := range []string{"  ", "\t"} {
		text, _ := json.MarshalIndent(between(t, "acp", "a2a"), "", indent)
		parsed, err := contract.Parse(append([]byte("\ufeff"), text...), "c.json")
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := json.MarshalIndent(parsed, "", indent); string(again) != string(text) {
			t.Errorf("got %s", again)
		}
		for wrong, want := range map[[2]string]string{
			{`"acp@0.2",`, `"acq",`}:                            "c.json:3: ",
			{`"awaiting": "input-required"`, `"awaiting": "x"`}: "c.json:8: ",
			{`"awaiting": "input-required",`, ``}:               "awaiting",
			{`"version": 1`, `"version": 2`}:                    "c.json:2: ",
		} {
			_, err := contract.Parse([]byte(strings.Replace(string(text), wrong[0], wrong[1], 1)), "c.json")
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v", wrong, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	text, _ := json.Marshal(between(f, "anp", "mcp"))
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := contract.Parse(text, "c.json"); err == nil && len(c.Check().Criteria) != 6 {
			t.Error("a criterion was not decided")
		}
	})
}

func TestMonitor(t *testing.T) {
	ours, silent := between(t, "a2a", "acp"), between(t, "a2a", "acp")
	silent.Records = false
	type trace = []contract.Observation
	for name, c := range map[string]struct {
		contract *contract.Contract
		trace    trace
		want     string
	}{
		"a clean run":        {ours, trace{{Task: "1", State: "created"}, {Task: "2", State: "failed"}, {Task: "1", State: "completed"}}, ""},
		"a recorded loss":    {ours, trace{{State: "failed", Losses: ours.StateLoss("rejected")}}, "declared state-aliasing"},
		"an undeclared loss": {ours, trace{{Losses: []message.Loss{{Kind: message.CapabilityLoss, Feature: "file-bytes"}}}}, "undeclared capability-loss"},
		"a task that rises":  {ours, trace{{Task: "1", State: "completed"}, {Task: "1", State: "awaiting"}}, "undeclared asynchrony-mismatch"},
		"a strange state":    {ours, trace{{State: "cancelling"}}, "undeclared state-aliasing"},
		"no record":          {silent, trace{{State: "failed"}}, "possible state-aliasing"},
	} {
		var got []string
		for _, flag := range c.contract.Monitor(c.trace) {
			got = append(got, fmt.Sprint(flag.Standing, " ", flag.Kind))
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
