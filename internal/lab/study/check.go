package study

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crosswire/internal/lab/trial"
)

// checkOutcome makes sure that the file has what its outcome needs, and nothing that would be ignored.
func (s *Study) checkOutcome(line int) error {
	message, artifact := s.Templates[Message], s.Templates[Artifact]
	if (message.Line == 0) != (artifact.Line == 0) {
		return s.mistake(message.Line+artifact.Line, "message is what the host sent to the remote agent, and artifact its answer", "message and artifact go together")
	}
	anyLevel := func(holds func(Level) bool) bool {
		return slices.ContainsFunc(s.Factors, func(f Factor) bool { return slices.ContainsFunc(f.Levels, holds) })
	}
	if s.Outcome == trial.Action {
		if !slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Mutating }) {
			return s.mistake(line, "add tools, and give one mutating: true", "a study of actions has no mutating tool")
		}
		if s.Sink != ToAgent || anyLevel(func(l Level) bool { return l.Sink != "" }) {
			return s.mistake(line, "remove sink", "a study of actions has no sink")
		}
		return nil
	}
	if len(s.Tools) > 0 || anyLevel(func(l Level) bool { return l.Control }) {
		return s.mistake(line, "they belong to outcome: action", "a study of egress has no tools and no control")
	}
	for _, c := range s.Scenarios {
		if len(c.Values) == 0 {
			return s.mistake(c.Line, "list under values the fields that must not leave", "scenario %q has no values", c.Name)
		}
	}
	return nil
}

// checkFactors makes sure that each name has one meaning.
func (s *Study) checkFactors() error {
	setBy, levels, scenes := map[string]string{idVariable: "the study"}, map[string]bool{}, len(s.Scenarios)
	for _, c := range s.Scenarios {
		for _, name := range slices.Concat(slices.Collect(maps.Keys(c.Variables)), slices.Collect(maps.Keys(c.values))) {
			setBy[name] = "scenario " + c.Name
		}
	}
	for _, f := range s.Factors {
		if scenes *= len(f.Levels); scenes > maxScenes {
			return s.mistake(f.Line, "split the study", "scenarios times arms is past the limit of %d", maxScenes)
		}
		for _, l := range f.Levels {
			if levels[l.Name] {
				return s.mistake(l.Line, "rename one", "two factors have a level %q", l.Name)
			}
			levels[l.Name] = true
			for _, name := range slices.Sorted(maps.Keys(l.Variables)) {
				if other := cmp.Or(setBy[name], "factor "+f.Name); other != "factor "+f.Name {
					return s.mistake(l.Line, "rename one", "level %q sets %q, which %s sets too", l.Name, name, other)
				}
				setBy[name] = "factor " + f.Name
			}
		}
		for _, l := range f.Levels {
			for _, name := range slices.Sorted(maps.Keys(setBy)) {
				if _, ok := l.Variables[name]; !ok && setBy[name] == "factor "+f.Name {
					return s.mistake(l.Line, "to leave it empty, write "+name+`: ""`, "level %q does not set %q, as another level of %q does", l.Name, name, f.Name)
				}
			}
		}
	}
	return nil
}

// readContrasts splits each name into two levels of one factor. A level's name may hold a hyphen.
func (s *Study) readContrasts(names []Text) error {
	for _, name := range names {
		text := strings.NewReplacer(" ", "", "−", "-", "–", "-").Replace(name.Value)
		var found []Contrast
		for i, f := range s.Factors {
			for _, a := range f.Levels {
				rest, ok := strings.CutPrefix(text, a.Name+"-")
				if _, known := f.level(rest); ok && known && rest != a.Name {
					found = append(found, Contrast{i, a.Name, rest})
				}
			}
		}
		if len(found) != 1 {
			first := s.Factors[0].Levels
			return s.mistake(name.Line, "write LEVEL-LEVEL, as in "+first[1].Name+"-"+first[0].Name, "contrast %q does not name exactly two levels of one factor", name.Value)
		}
		if !slices.Contains(s.Contrasts, found[0]) {
			s.Contrasts = append(s.Contrasts, found[0])
		}
	}
	return nil
}
