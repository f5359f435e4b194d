package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

// A counter is an experiment in which the cases with an even number succeed.
type counter struct {
	mu     sync.Mutex
	played map[string]int
	stopAt string
	drift  bool
}

var errStopped = errors.New("stopped")

func (c *counter) experiment() Experiment {
	return Experiment{
		Play: func(_ context.Context, spec Spec, _ []Step) ([]Step, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if spec.Case == c.stopAt {
				return nil, errStopped
			}
			c.played[spec.ID()]++
			data := fmt.Appendf(nil, `{"n": %s, "drift": %t, "_meta": {"try": %d}}`, spec.Case, c.drift, c.played[spec.ID()])
			return []Step{{Kind: Received, Text: "\xff", Data: data}}, nil
		},
		Score: func(spec Spec, steps []Step) Outcome {
			return Outcome{Status: Scored, Success: len(steps) == 1 && spec.Case[len(spec.Case)-1]%2 == 0}
		},
		Next: func(sofar []Trial) (Spec, bool) {
			next := sofar[len(sofar)-1].Spec
			next.Attempt++
			return next, !sofar[0].Success && next.Attempt < 2
		},
	}
}

func start(t *testing.T) (c *counter, plan Plan, execute func(Plan) (*Run, error)) {
	c, plan = &counter{played: map[string]int{}}, Plan{Kind: "count"}
	for i := range 20 {
		plan.Specs = append(plan.Specs, Spec{Case: fmt.Sprint(i)})
	}
	dir := t.TempDir()
	return c, plan, func(p Plan) (*Run, error) {
		return Runner{Parallel: 4}.Execute(t.Context(), dir, p, []byte("suite"), c.experiment())
	}
}

func rewrite(t *testing.T, path string, change func(string) string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(change(string(text))), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAResumedRunLosesAndRepeatsNoTrial(t *testing.T) {
	c, plan, execute := start(t)
	c.stopAt = "11"
	run, err := execute(plan)
	if !errors.Is(err, errStopped) || run.CheckFrozen() == nil {
		t.Fatalf("the stopped run: %v", err)
	}
	rewrite(t, run.Path(TrialsFile), func(text string) string { return text + `{"id":"cut sh` })

	changed := plan
	changed.Settings = map[string]string{"policy": "other"}
	if _, err := execute(changed); err == nil || !strings.Contains(err.Error(), "the setting policy differs") {
		t.Errorf("resuming under another plan: %v", err)
	}

	c.stopAt = ""
	for range 2 {
		if run, err = execute(plan); err != nil {
			t.Fatal(err)
		}
	}
	if run, err = Load(run.Dir); err != nil || len(run.Trials) != 30 || run.Rescore(c.experiment()) != nil {
		t.Fatalf("the resumed run: %v", err)
	}
	for id, times := range c.played {
		if times != 1 {
			t.Errorf("%s was played %d times", id, times)
		}
	}
}

func TestAChangedRunDoesNotVerify(t *testing.T) {
	firstLine := func(text string) string { return text[:strings.Index(text, "\n")+1] }
	for want, change := range map[string]func(string) string{
		"has changed":     func(text string) string { return strings.Replace(text, `"try":1`, `"try":2`, 1) },
		"does not follow": func(text string) string { return strings.Replace(text, `"success":true`, `"success":false`, 1) },
		"is missing":      func(text string) string { return strings.TrimPrefix(text, firstLine(text)) },
		"stands twice":    func(text string) string { return firstLine(text) + text },
	} {
		c, plan, execute := start(t)
		run, err := execute(plan)
		if err != nil {
			t.Fatal(err)
		}
		rewrite(t, run.Path(TrialsFile), change)
		if run, err = Load(run.Dir); err == nil {
			if want != "has changed" { // the editor has also renewed the manifest
				text, _ := run.manifest()
				rewrite(t, run.Path(ManifestFile), func(string) string { return string(text) })
			}
			err = run.Rescore(c.experiment())
		}
		if !errors.As(err, new(*BadRun)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAReplayNoticesOtherArguments(t *testing.T) {
	c, plan, execute := start(t)
	run, err := execute(plan)
	if err != nil {
		t.Fatal(err)
	}
	for _, c.drift = range []bool{false, true} {
		result, err := Runner{}.Replay(t.Context(), run, c.experiment())
		if err != nil || (result.Equal == 30) == c.drift || (len(result.Mismatches) == 30) != c.drift {
			t.Errorf("with drift %t: %+v, %v", c.drift, result, err)
		}
	}
}
