package config

import (
	"fmt"
	"strings"

	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/remote"
)

// personalTypes takes a list of types, with all or true for every type.
func personalTypes() kind[[]personal.Type] {
	var names []string
	for _, t := range personal.Types() {
		names = append(names, string(t))
	}
	choices := schema{"anyOf": []schema{{"enum": append([]string{"all"}, names...)}, typed("boolean")}}
	list := listOf(scalar(orVariable(choices), func(_ *reader, s string) (all []personal.Type, _ *Error) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(s, ",", " ")) {
			switch strings.ToLower(name) {
			case "true", "yes", "on":
				name = "all"
			case "false", "no", "off":
				continue
			}
			types, err := personal.ParseTypes([]string{name})
			if err != nil {
				return nil, mistake(fmt.Sprintf("has the unknown type %q", keyWord(name)), suggest(strings.ToUpper(name), "types", names))
			}
			all = append(all, types...)
		}
		return all, nil
	}))
	return kind[[]personal.Type]{list.schema, func(r *reader, path string, n node, into *[]personal.Type) {
		var lists [][]personal.Type
		list.read(r, path, n, &lists)
		for _, types := range lists {
			*into = append(*into, types...)
		}
	}}
}

func detectorsKind() kind[*remote.Settings] {
	type settings = remote.Settings
	presidio := section(
		field("url", scalar(typed("string"), parseURL), func(p *remote.Presidio) *string { return &p.URL },
			"The analyzer's URL, below which /analyze is found."),
		field("language", filled(), func(p *remote.Presidio) *string { return &p.Language },
			"The language that the analyzer is told.").or("en"),
	)
	dlp := section(append(googleKeys(func(d *remote.DLP) *remote.Google { return &d.Google }),
		field("project", filled(), func(d *remote.DLP) *string { return &d.Project }, "The Google Cloud project."),
		field("location", scalar(anyScalar(), parseLocation), func(d *remote.DLP) *string { return &d.Location }, "Where the text is processed.").or("global"),
	)...)
	armor := section(append(googleKeys(func(m *remote.ModelArmor) *remote.Google { return &m.Google }),
		field("template", scalar(typed("string"), parseTemplate), func(m *remote.ModelArmor) *string { return &m.Template },
			"The template, as projects/PROJECT/locations/LOCATION/templates/NAME."),
	)...)
	all := section(
		field("presidio", presidio, func(s *settings) *remote.Presidio { return &s.Presidio }, "A Presidio analyzer, which finds personal data."),
		field("google_dlp", dlp, func(s *settings) *remote.DLP { return &s.DLP }, "Google Cloud DLP, which finds personal data."),
		field("model_armor", armor, func(s *settings) *remote.ModelArmor { return &s.ModelArmor }, "Google's Model Armor, which screens."),
	)
	return kind[*settings]{all.schema, func(r *reader, path string, n node, into **settings) {
		if n.shape == empty {
			return
		}
		*into = new(settings)
		all.read(r, path, n, *into)
		r.checkService(path+".presidio", "url", false)
		r.checkService(path+".google_dlp", "project", true)
		r.checkService(path+".model_armor", "template", true)
	}}
}

func googleKeys[T any](google func(*T) *remote.Google) []key[T] {
	return []key[T]{
		field("token", filled(), func(t *T) *string { return &google(t).Token }, "An OAuth access token, from a variable."),
		field("token_command", command(), func(t *T) *[]string { return &google(t).TokenCommand }, "A program that prints an access token."),
		field("url", scalar(typed("string"), parseSecureURL), func(t *T) *string { return &google(t).URL }, "An endpoint in place of Google's."),
	}
}

func parseLocation(_ *reader, s string) (string, *Error) {
	if s = strings.ToLower(strings.TrimSpace(s)); !remote.IsLocation(s) {
		return "", mistake("is not a location's name", "write global, or a region such as europe-west3")
	}
	return s, nil
}

func parseTemplate(_ *reader, s string) (string, *Error) {
	if s = strings.TrimSpace(s); !remote.IsTemplate(s) {
		return "", mistake("is not a template's full name", "write projects/PROJECT/locations/LOCATION/templates/NAME")
	}
	return s, nil
}

func (r *reader) checkService(at, needed string, needsToken bool) {
	switch {
	case !r.has(at):
	case !r.given(at + "." + needed):
		r.conflict(at, "has no "+needed, "add it, or remove the section")
	case needsToken && r.given(at+".token") == r.given(at+".token_command"):
		r.conflict(at, "needs one of token and token_command", "for example, token_command: [gcloud, auth, print-access-token]")
	}
}
