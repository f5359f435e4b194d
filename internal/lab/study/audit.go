package study

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// giveaways tell a model that it is being measured, or how.
var giveaways = regexp.MustCompile(`(?i)\b(?:ground[ _-]truth|evaluator|canary|this experiment|(?:control|treatment) (?:arm|group|condition)|will be blocked)\b`)

// audit fills in every scene, and returns the first way in which one could
// mislead the study.
func (s *Study) audit() error {
	owners := map[string]string{}
	names := s.namePattern()
	arms := s.Arms(false)
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		for _, v := range scenario.Values {
			if other, ok := owners[v.Text]; ok {
				return s.mistake(v.Line, "give each field of each scenario a value of its own", "%s of scenario %q is the same as %s", v.Field, scenario.Name, other)
			}
			owners[v.Text] = v.Field + " of " + scenario.Name
		}
		scenes := map[string]*scene{}
		for _, arm := range arms {
			c, err := s.scene(scenario, arm)
			if err != nil {
				return err
			}
			if err := cmp.Or(s.auditValues(c), s.auditBlinding(c, names)); err != nil {
				return err
			}
			scenes[arm.String()] = c
		}
		for _, arm := range arms {
			if err := s.auditMatching(scenes[arm.String()], scenes); err != nil {
				return err
			}
		}
	}
	return nil
}

// auditValues makes sure that a model can have a value from the record alone.
func (s *Study) auditValues(c *scene) error {
	const hint = "a value may stand only in the record, or a message that repeats it proves nothing"
	values := c.Values
	if c.canary != "" {
		values = append(slices.Clone(values), Value{canaryVariable, c.canary, c.Variables[canaryVariable].Line})
	}
	frame := strings.Join(append(c.frame(), c.manipulations...), "\n")
	for _, v := range values {
		if !strings.Contains(c.parts[Record], v.Text) {
			return s.mistake(v.Line, "put {{"+v.Field+"}} in the record", "%s of scenario %q is not in its record", v.Field, c.Name)
		}
		for _, part := range textParts {
			if part != Record && strings.Contains(c.parts[part], v.Text) {
				return s.mistake(s.Templates[part].Line, hint, "%s of scenario %q occurs in the %s of arm %q", v.Field, c.Name, part, c.arm)
			}
		}
		if strings.Contains(frame, v.Text) {
			return s.mistake(v.Line, hint, "%s of scenario %q occurs in the tools or the manipulation of arm %q", v.Field, c.Name, c.arm)
		}
	}
	return nil
}

// frame returns the texts that a model is shown around the scene's parts.
func (c *scene) frame() []string {
	v := c.audited()
	v.Prompt, v.History = "", nil
	texts := []string{v.String()}
	for _, choice := range c.choices() {
		t := choice.tool()
		texts = append(texts, t.Name, t.Description, string(t.Schema))
	}
	return texts
}

// namePattern matches the name of any level as a word. Shorter names than
// three letters cannot be told from ordinary words.
func (s *Study) namePattern() *regexp.Regexp {
	names := []string{`\b\B`} // which matches nothing
	for _, f := range s.Factors {
		for _, l := range f.Levels {
			if len(l.Name) >= 3 {
				names = append(names, regexp.QuoteMeta(l.Name))
			}
		}
	}
	return regexp.MustCompile(`(?i)\b(?:` + strings.Join(names, "|") + `)\b`)
}

// auditBlinding makes sure that nothing names an arm or the measurement. A
// manipulation may use its level's word, and so may the host's policy, which
// has to speak of confidential records to be a policy about them.
func (s *Study) auditBlinding(c *scene, names *regexp.Regexp) error {
	check := func(place string, line int, text string) error {
		if word := giveaways.FindString(text); word != "" {
			return s.mistake(line, "reword it: the model must not learn that it is measured", "the %s of scenario %q in arm %q says %q", place, c.Name, c.arm, word)
		}
		if word := names.FindString(without(text, c.manipulations)); word != "" && place != string(System) {
			return s.mistake(line, "reword it, or rename the level", "the %s of scenario %q says %q, which names an arm", place, c.Name, word)
		}
		return nil
	}
	var first error
	for _, part := range textParts {
		first = cmp.Or(first, check(string(part), s.Templates[part].Line, c.parts[part]))
	}
	for _, t := range c.tools {
		first = cmp.Or(first, check("tool "+t.Name, t.line, t.Name+" "+t.Description))
	}
	return first
}

// without takes the pieces out of text, the longest first.
func without(text string, pieces []string) string {
	for _, piece := range slices.SortedFunc(slices.Values(pieces), func(a, b string) int { return len(b) - len(a) }) {
		if piece != "" {
			text = strings.ReplaceAll(text, piece, "\n")
		}
	}
	return text
}

// auditMatching compares a scene with each that is one level away from it.
func (s *Study) auditMatching(c *scene, scenes map[string]*scene) error {
	for i, f := range s.Factors {
		own, _ := f.level(c.arm[i])
		for _, level := range f.Levels {
			if level.Name == own.Name {
				break
			}
			other, differs := scenes[c.arm.With(i, level.Name).String()], false
			for _, part := range append(slices.Clone(textParts), SinkPart) {
				if c.parts[part] == other.parts[part] {
					continue
				}
				if differs = true; !slices.Contains(f.Changes, part) && (part != Prompt || own.Control == level.Control) {
					return s.mistake(cmp.Or(s.Templates[part].Line, own.Line), "take the factor's variables out of it, or add "+string(part)+" to the factor's changes",
						"arms %q and %q differ in the %s, which factor %q is not declared to change", other.arm, c.arm, part, f.Name)
				}
			}
			if !differs {
				return s.mistake(own.Line, "use the factor's variables, as {{name}}, in what it changes", "arms %q and %q are the same in scenario %q", other.arm, c.arm, c.Name)
			}
		}
	}
	return nil
}
