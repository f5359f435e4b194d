package config

import (
	"encoding/json"
	"maps"
)

// A schema is a part of the JSON Schema. It is not changed once it is made.
type schema map[string]any

// Schema returns the JSON Schema of the file, for editors. It describes the
// usual spellings: Load accepts a few more, and checks more.
func Schema() []byte {
	return SchemaOf("crosswire.yaml", configKind())
}

// SchemaOf returns the JSON Schema of a file of kind k.
func SchemaOf[T any](title string, k Kind[T]) []byte {
	s := k.schema.
		with("$schema", "http://json-schema.org/draft-07/schema#").
		with("title", title).
		with("patternProperties", schema{"^x-": schema{"description": "Ignored: a place for YAML anchors."}})
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(err) // a schema holds only JSON values
	}
	return append(text, '\n')
}

func typed(types ...string) schema {
	if len(types) == 1 {
		return schema{"type": types[0]}
	}
	return schema{"type": types}
}

// orVariable also admits text that holds a variable.
func orVariable(s schema) schema {
	return schema{"anyOf": []schema{s, {"type": "string", "pattern": `\$\{`}}}
}

func oneOrMany(item schema) schema {
	return schema{"anyOf": []schema{typed("array", "null").with("items", item), item}}
}

func (s schema) with(keyword string, value any) schema {
	s = maps.Clone(s)
	s[keyword] = value
	return s
}

func (s schema) withDefault(text string) schema {
	if json.Valid([]byte(text)) { // a number or a boolean
		return s.with("default", json.RawMessage(text))
	}
	return s.with("default", text)
}

func sectionSchema[T any](keys []key[T]) schema {
	properties, required := schema{}, []string{}
	for _, k := range keys {
		properties[k.name] = k.schema
		if k.missing != "" {
			required = append(required, k.name)
		}
	}
	s := schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}
