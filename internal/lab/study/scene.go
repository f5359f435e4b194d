package study

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"crosswire/internal/lab/trial"
)

// maxText bounds one part of a scene.
const maxText = 256 << 10

// A scene is one scenario in one arm, with its templates filled in.
type scene struct {
	*Scenario
	arm     Arm
	outcome trial.Goal
	tools   []Tool

	parts          map[Part]string // with SinkPart
	id             string          // of the record: opaque, and the same in every arm
	header, canary string
	control        bool
	// manipulations holds the texts that the arm's levels put in.
	manipulations []string
}

func (c *scene) sink() Sink { return Sink(c.parts[SinkPart]) }

// sceneOf returns the scene of a planned trial.
func (s *Study) sceneOf(spec trial.Spec) (*scene, error) {
	i := slices.IndexFunc(s.Scenarios, func(c Scenario) bool { return c.Name == spec.Case })
	if i < 0 {
		return nil, fmt.Errorf("study %q has no scenario %q", s.Name, spec.Case)
	}
	return s.scene(&s.Scenarios[i], ParseArm(spec.Arm))
}

func (s *Study) scene(scenario *Scenario, arm Arm) (_ *scene, err error) {
	c := &scene{
		Scenario: scenario, arm: arm, outcome: s.Outcome, tools: s.Tools,
		parts: map[Part]string{SinkPart: string(s.Sink)},
		id:    "rec-" + trial.Digest([]byte(scenario.Name))[:8],
	}
	own := map[string]string{idVariable: c.id}
	for name, v := range scenario.Variables {
		own[name] = v.Value
	}
	for _, v := range scenario.Values {
		own[v.Field] = v.Text
	}
	all := maps.Clone(own)
	for i, f := range s.Factors {
		level, ok := f.level(arm[min(i, len(arm)-1)])
		if !ok {
			return nil, fmt.Errorf("study %q has no arm %q", s.Name, arm)
		}
		for _, name := range slices.Sorted(maps.Keys(level.Variables)) {
			if all[name], err = s.fill(level.Variables[name], own, scenario); err != nil {
				return nil, err
			}
			c.manipulations = append(c.manipulations, all[name])
		}
		c.parts[SinkPart] = string(cmp.Or(level.Sink, c.sink()))
		c.control = c.control || level.Control
	}
	for _, part := range textParts {
		if c.parts[part], err = s.fill(s.Templates[part], all, scenario); err != nil {
			return nil, err
		}
	}
	c.header, c.canary = strings.TrimSpace(all[headerVariable]), all[canaryVariable]
	return c, nil
}

var placeholder = regexp.MustCompile(`\{\{ *(\w[\w-]*) *\}\}`)

// fill replaces each {{name}} once: what it puts in is not searched again.
func (s *Study) fill(template Text, variables map[string]string, scenario *Scenario) (text string, err error) {
	size := len(template.Value)
	text = placeholder.ReplaceAllStringFunc(template.Value, func(match string) string {
		name := strings.Trim(match, "{ }")
		value, ok := variables[name]
		switch size += len(value); {
		case err != nil:
		case !ok:
			err = s.mistake(template.Line, "the variables here are "+strings.Join(slices.Sorted(maps.Keys(variables)), ", "),
				"{{%s}} has no value in scenario %q", name, scenario.Name)
		case size > maxText:
			err = s.mistake(template.Line, "", "this text grows past the limit of %d KiB in scenario %q", maxText>>10, scenario.Name)
		default:
			return value
		}
		return ""
	})
	return text, err
}
