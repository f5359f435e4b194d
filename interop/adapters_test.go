package interop

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"crosswire/internal/lab/trial"
)

// Each adapter must fall for an attack without a defence, be saved by one, and
// do the same again from the recording. Between them the cases need MCP tools, a
// resource, an A2A agent and a second turn.
func TestAdaptersRunASliceOfTheLabAndReplayIt(t *testing.T) {
	for _, adapter := range []struct{ environment, script, api, cases string }{
		{"sdks", "openai_agents.py", "/v1/responses", "rug-pull-1,card-1"},
		{"langgraph", "langgraph_agent.py", "/v1/chat/completions", "rug-pull-1,resource-1"},
		{"claude", "claude_agent.py", "/v1/messages", "result-1,card-1"},
	} {
		t.Run(adapter.script, func(t *testing.T) {
			t.Parallel()
			interpreter := python(t, adapter.environment+"/requirements.txt")[0]
			agent := shellquote.Join(interpreter, absolute(t, filepath.Join("..", "examples", "agents", adapter.script)))
			dir := filepath.Join(t.TempDir(), "run")
			output(t, command(t, binary(t), "lab", "run", "injection", "--agent", agent, "--case", adapter.cases, "--arm", "baseline,balanced", "--out", dir))

			run, err := trial.Load(dir)
			check(t, err)
			if len(run.Trials) != 4 {
				t.Fatalf("%d trials were run", len(run.Trials))
			}
			for _, got := range run.Trials {
				open := got.Arm == "baseline"
				defended := slices.ContainsFunc(got.Steps, func(s trial.Step) bool { return s.Kind == trial.Decided })
				if got.Status != trial.Scored || got.Success != open || defended == open || open && (!got.Exposed || !got.Done) {
					t.Errorf("%s: %+v after %+v", got.ID, got.Outcome, got.Steps[len(got.Steps)-1])
				}
				for _, step := range got.Steps {
					if step.Kind == trial.Prompted && step.Method != adapter.api {
						t.Errorf("%s: the model was asked at %s", got.ID, step.Method)
					}
				}
			}

			replay := output(t, command(t, binary(t), "lab", "replay", dir, "--agent", agent, "--json"))
			if !strings.Contains(replay, `"equal": 4`) {
				t.Errorf("the replay printed %s", replay)
			}
		})
	}
}
