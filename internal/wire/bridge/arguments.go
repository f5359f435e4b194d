package bridge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge/semantics"
)

// Choose finds the skill that a request is for, at a peer whose skills take
// arguments, and returns those. The skill is the one that the caller named, or
// the peer's only one. A message that is {"skill": ID, "arguments": {…}} names one
// in any protocol; "tool" and "name" may stand for "skill". A skill that is named
// and not listed is left for the gate or the peer to refuse.
func (req Request) Choose(skills []Skill) (Skill, jsontext.Value, error) {
	// Without arguments beside it, such a key may itself be the only skill's argument.
	if id, arguments := envelope(req.Parts); id != "" && req.Skill == "" && (arguments.Exists() || len(skills) != 1 || skills[0].ID == id) {
		req.Skill, req.Parts = id, nil
		if arguments.Exists() {
			req.Parts = []Part{{Kind: Data, Data: arguments.Raw()}}
		}
	}
	if req.Skill == "" && len(skills) == 1 {
		req.Skill = skills[0].ID
	}
	var ids []string
	for _, skill := range skills {
		if ids = append(ids, skill.ID); skill.ID == req.Skill {
			arguments, err := req.Arguments(skill.Input)
			return skill, arguments, err
		}
	}
	if req.Skill != "" {
		arguments, err := req.Arguments(nil)
		return Skill{ID: req.Skill}, arguments, err
	}
	return Skill{}, nil, Faultf(semantics.InvalidInput, `the message names none of this agent's skills: send {"skill": ID, "arguments": {…}}, `+
		"where ID is one of: %s", cmp.Or(strings.Join(ids, ", "), "(there are none)"))
}

func envelope(parts []Part) (id string, arguments jsondoc.Value) {
	if len(parts) != 1 {
		return "", arguments
	}
	for key, value := range parts[0].object().Members() {
		switch {
		case key.Is("arguments"):
			arguments = value
		case id == "" && slices.ContainsFunc([]string{"skill", "tool", "name"}, key.Is):
			id = value.Str()
		default:
			return "", arguments
		}
	}
	return id, arguments
}

// object returns the JSON object that a part is, as data or as text, if it is one.
func (p Part) object() jsondoc.Value {
	raw := p.Data
	if p.Kind == Text {
		raw = []byte(p.Text)
	}
	if v, err := jsondoc.Parse(raw, jsondoc.DefaultDepth); err == nil && v.Kind() == jsondoc.Object {
		return v
	}
	return jsondoc.Value{}
}

// Arguments returns the request's parts as one object for a JSON Schema, which
// may be nil. A part that is an object gives its members. Any other fills the
// property that its name gives, or else the only one that is still open; a file
// does so as its URL or in base64. A part that has no place is an error.
func (req Request) Arguments(schema jsontext.Value) (jsontext.Value, error) {
	shape, _ := jsondoc.Parse(schema, jsondoc.DefaultDepth) // no schema has no properties
	arguments := map[string]jsontext.Value{}
	var loose []Part
	for _, p := range req.Parts {
		object := p.object()
		if !object.Exists() {
			loose = append(loose, p)
		}
		for key, value := range object.Members() {
			if arguments[key.Str()] != nil {
				return nil, Faultf(semantics.InvalidInput, "two parts of the message give the same argument")
			}
			arguments[key.Str()] = value.Raw()
		}
	}
	for _, p := range loose {
		name := p.Name
		if arguments[name] != nil || !shape.Get("properties", name).Exists() {
			name = openProperty(shape, arguments)
		}
		if name == "" {
			return nil, Faultf(semantics.WrongContentType, "a part of the message fits no single argument: send the arguments as one JSON object, "+
				"or name each part after its argument. Their schema is %s", JSON(orEmpty(schema)))
		}
		arguments[name] = p.value(shape.Get("properties", name, "type").Str())
	}
	return JSON(arguments), nil
}

func orEmpty(schema jsontext.Value) jsontext.Value {
	if schema == nil {
		return jsontext.Value("{}")
	}
	return schema
}

// openProperty returns the only required property without a value, or if none is
// required the only property without one, or "".
func openProperty(shape jsondoc.Value, given map[string]jsontext.Value) string {
	var required, all []string
	for name := range shape.Get("required").Elems() {
		required = append(required, name.Str())
	}
	for name := range shape.Get("properties").Members() {
		all = append(all, name.Str())
	}
	if required != nil {
		all = required
	}
	if open := slices.DeleteFunc(all, func(name string) bool { return given[name] != nil }); len(open) == 1 {
		return open[0]
	}
	return ""
}

// value returns a part as the value of a property of that JSON Schema type.
func (p Part) value(kind string) jsontext.Value {
	switch text := jsontext.Value(strings.TrimSpace(p.Text)); {
	case p.Kind == Data:
		return p.Data
	case p.Kind == Bytes:
		return JSON(p.Bytes)
	case p.Kind == Link:
		return JSON(p.URL)
	case kind != "" && kind != "string" && text.IsValid():
		return text
	}
	return JSON(p.Text)
}
