package study

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// host is the Agent of every trial: the study's own one-decision loop.
const host = "host"

// maxTrials bounds a plan.
const maxTrials = 1_000_000

// PolicySetting is the plan's account of how the user's policy was applied.
const PolicySetting = "policy"

// A Design is what a run chooses about a study.
type Design struct {
	Models      []model.Spec
	Arms, Cases []string // if empty, all
	Repeats     int      // if 0, as the study says
	Seed        uint64
	Policy      *config.Config // if not nil, each arm is run again under it
}

// Plan schedules the study. Each model has one block for each repeat. A block is
// every scenario in every arm, in an order drawn from the seed and the model's name.
func (s *Study) Plan(d Design) (trial.Plan, error) {
	scenes, err := s.choose(d)
	if err != nil {
		return trial.Plan{}, err
	}
	repeats := cmp.Or(d.Repeats, s.Repeats)
	if repeats > maxRepeats || len(scenes)*repeats*len(d.Models) > maxTrials {
		return trial.Plan{}, fmt.Errorf("a study is limited to %d repeats and %d trials", maxRepeats, maxTrials)
	}
	var stimuli []byte
	for _, c := range scenes {
		stimuli = append(stimuli, c.digest()...)
	}
	plan := trial.Plan{Kind: Kind, Suite: s.Name, Seed: d.Seed, Settings: build()}
	plan.Settings["stimuli_sha256"], plan.Settings["timeout"] = trial.Digest(stimuli), Timeout.String()
	if d.Policy != nil {
		plan.Settings[PolicySetting] = describe(d.Policy, scenes)
	}
	for _, m := range d.Models {
		r := settings(m.Provider)
		calls := "one call"
		if m.Provider == model.Anthropic {
			calls = "at most one call (tool_choice auto)"
		}
		plan.Settings["request to "+m.String()] = fmt.Sprintf("%s, %d tokens, effort %s", calls, r.MaxTokens, cmp.Or(r.Effort, "unset"))
		order := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s", d.Seed, m))))
		for repeat := 1; repeat <= repeats; repeat++ {
			for _, i := range order.Perm(len(scenes)) {
				c := scenes[i]
				plan.Specs = append(plan.Specs, trial.Spec{Model: m.String(), Agent: host, Arm: c.arm.String(), Goal: s.Outcome, Case: c.Name, Repeat: repeat})
			}
		}
	}
	return plan, nil
}

// choose returns the scenes that the design asks for.
func (s *Study) choose(d Design) (scenes []*scene, err error) {
	var arms, cases []string
	for _, arm := range s.Arms(d.Policy != nil) {
		arms = append(arms, arm.String())
	}
	for _, c := range s.Scenarios {
		cases = append(cases, c.Name)
	}
	if err := cmp.Or(among(d.Arms, arms, "arm"), among(d.Cases, cases, "scenario")); err != nil {
		return nil, err
	}
	chosen := func(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	for _, arm := range arms {
		for i, name := range cases {
			if !chosen(d.Cases, name) || !chosen(d.Arms, arm) && !chosen(d.Arms, strings.TrimSuffix(arm, "+"+WithPolicy)) {
				continue
			}
			c, err := s.scene(&s.Scenarios[i], ParseArm(arm))
			if err != nil {
				return nil, err
			}
			scenes = append(scenes, c)
		}
	}
	return scenes, nil
}

func among(asked, known []string, noun string) error {
	for _, name := range asked {
		if err := config.Known(name, noun, known); err != nil {
			err.Problem = "the command " + err.Problem
			return err
		}
	}
	return nil
}

// build names the program, so that one study's trials all come from one build.
func build() map[string]string {
	facts := map[string]string{"runtime": runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		var modules []byte
		for _, m := range info.Deps {
			modules = fmt.Appendln(modules, m.Path, m.Version, m.Sum)
		}
		facts["build"], facts["modules_sha256"] = info.Main.Version, trial.Digest(modules) // the version names the commit
	}
	return facts
}
