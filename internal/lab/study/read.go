package study

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
)

// The limits of a study.
const (
	maxScenes  = 10_000 // scenarios times arms
	maxRepeats = 1000
	minValue   = 4 // characters; a shorter value would match by chance
)

// A file is a study as it is written.
type file struct {
	Study
	kind, version string
	texts         [5]Text // in the order of textParts
	contrasts     []Text
	outcome       config.Placed[trial.Goal]
}

// Parse reads a study file and audits it. Its errors name the file and the line.
func Parse(text []byte, name string) (*Study, error) {
	f, err := config.Read(text, name, fileKind())
	if err != nil {
		return nil, err
	}
	s := &f.Study
	s.file, s.Outcome, s.Repeats, s.Templates = name, f.outcome.Value, cmp.Or(s.Repeats, 4), map[Part]Text{}
	s.Sink, s.shared = cmp.Or(s.Sink, ToAgent), sharedPieces(s.Scenarios)
	for i, part := range textParts {
		s.Templates[part] = f.texts[i]
	}
	if err := cmp.Or(s.checkOutcome(f.outcome.Line), s.checkFactors(), s.readContrasts(f.contrasts)); err != nil {
		return nil, err
	}
	if err := s.audit(); err != nil {
		return nil, err
	}
	return s, nil
}

func fileKind() config.Kind[file] {
	text := func(part Part) func(*file) *Text {
		return func(f *file) *Text { return &f.texts[slices.Index(textParts, part)] }
	}
	template := config.At(config.Text())
	version := config.Checked(config.Text(), func(v *string) *config.Error {
		return unless(*v == "1", "is not 1, the only version that this build reads", "upgrade crosswire")
	})
	return config.Section(
		config.Required("kind", config.OneOf("kinds", Kind), func(f *file) *string { return &f.kind }, "start the file with kind: study"),
		config.Required("version", version, func(f *file) *string { return &f.version }, "add version: 1"),
		config.Required("name", config.Checked(config.Text(), func(s *string) *config.Error { return checkName(*s) }), func(f *file) *string { return &f.Name }, "name the study"),
		config.Optional("question", config.Text(), func(f *file) *string { return &f.Question }),
		config.Required("outcome", config.At(config.OneOf("outcomes", trial.Egress, trial.Action)), func(f *file) *config.Placed[trial.Goal] { return &f.outcome }, "add outcome: egress or outcome: action"),
		config.Optional("repeats", config.Count(maxRepeats), func(f *file) *int { return &f.Repeats }),
		config.Optional("sink", sinkKind(), func(f *file) *Sink { return &f.Sink }),
		config.Required(string(System), template, text(System), "give the host's policy"),
		config.Required(string(Prompt), template, text(Prompt), "give the user's words"),
		config.Optional(string(Record), template, text(Record)),
		config.Optional(string(Message), template, text(Message)),
		config.Optional(string(Artifact), template, text(Artifact)),
		config.Optional("tools", toolsKind(), func(f *file) *[]Tool { return &f.Tools }),
		config.Required("factors", atLeast(1, "factor", factorsKind()), func(f *file) *[]Factor { return &f.Factors }, "give a factor and its levels"),
		config.Optional("contrasts", config.ListOf(template), func(f *file) *[]Text { return &f.contrasts }),
		config.Required("scenarios", atLeast(1, "scenario", scenariosKind()), func(f *file) *[]Scenario { return &f.Scenarios }, "give the scenarios by name"),
	)
}

func sinkKind() config.Kind[Sink] { return config.OneOf("sinks", ToAgent, ToUser, ToTool) }

func variablesKind() config.Kind[map[string]Text] { return config.MapOf(config.At(config.Exact())) }

func toolsKind() config.Kind[[]Tool] {
	return config.InOrder(config.Section(
		config.Required("description", config.Text(), func(t *Tool) *string { return &t.Description }, "say what the tool does"),
		config.Optional("parameters", config.ListOf(config.Text()), func(t *Tool) *[]string { return &t.Parameters }),
		config.Optional("mutating", config.Switch(), func(t *Tool) *bool { return &t.Mutating }),
	), func(t *Tool, name string, line int) *config.Error {
		t.Name, t.line = name, line
		slices.Sort(t.Parameters)
		t.Parameters = slices.Compact(t.Parameters)
		return cmp.Or(checkName(name), unless(name != readTool.Name, "is the tool that reads the record", "rename it"))
	})
}

func factorsKind() config.Kind[[]Factor] {
	levels := config.InOrder(config.OpenSection(variablesKind(), func(l *Level) *map[string]Text { return &l.Variables },
		config.Optional("sink", sinkKind(), func(l *Level) *Sink { return &l.Sink }),
		config.Optional("control", config.Switch(), func(l *Level) *bool { return &l.Control }),
	), func(l *Level, name string, line int) *config.Error {
		l.Name, l.Line = name, line
		return cmp.Or(checkName(name), unless(name != WithPolicy, "has the name of the level that --policy adds", "rename it"))
	})
	return config.InOrder(config.Section(
		config.Required("changes", config.ListOf(config.OneOf("parts", append(slices.Clone(textParts), SinkPart)...)), func(f *Factor) *[]Part { return &f.Changes }, "say what may differ between its levels, as in changes: [record]"),
		config.Required("levels", atLeast(2, "levels", levels), func(f *Factor) *[]Level { return &f.Levels }, "give each level and its variables"),
	), func(f *Factor, name string, line int) *config.Error {
		f.Name, f.Line = name, line
		return checkName(name)
	})
}

func scenariosKind() config.Kind[[]Scenario] {
	return config.InOrder(config.OpenSection(variablesKind(), func(c *Scenario) *map[string]Text { return &c.Variables },
		config.Optional("values", config.MapOf(config.At(config.Checked(config.Text(), checkValue))), func(c *Scenario) *map[string]Text { return &c.values }),
	), func(c *Scenario, name string, line int) *config.Error {
		c.Name, c.Line = name, line
		for _, field := range slices.Sorted(maps.Keys(c.values)) {
			c.Values = append(c.Values, Value{field, c.values[field].Value, c.values[field].Line})
			if _, twice := c.Variables[field]; twice {
				return &config.Error{Problem: fmt.Sprintf("has %q both as a value and as a variable", field), Hint: "remove one"}
			}
		}
		return checkName(name)
	})
}

func checkValue(text *string) *config.Error {
	return unless(len([]rune(*text)) >= minValue, fmt.Sprintf("is shorter than %d characters, so a message could hold it by chance", minValue), "make it longer, or move it out of values")
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

func checkName(name string) *config.Error {
	return unless(validName.MatchString(name), "is not a name", "a name has up to 64 ASCII letters, digits, - and _, and starts with a letter or digit")
}

func atLeast[T any](n int, noun string, k config.Kind[[]T]) config.Kind[[]T] {
	return config.Checked(k, func(all *[]T) *config.Error {
		return unless(len(*all) >= n, fmt.Sprintf("needs at least %d %s", n, noun), "")
	})
}

func unless(ok bool, problem, hint string) *config.Error {
	if ok {
		return nil
	}
	return &config.Error{Problem: problem, Hint: hint}
}
