package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

type object = map[string]any

func encode(o object) []byte {
	text, _ := json.Marshal(o) // objects hold only strings, numbers and checked JSON
	return text
}

// events writes an event stream. An event with a type is named after it.
func events(all []object) string {
	var text strings.Builder
	for _, event := range all {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(&text, "event: %s\n", name)
		}
		fmt.Fprintf(&text, "data: %s\n\n", encode(event))
	}
	return text.String()
}

// with returns a copy of o that has the members of changes.
func with(o, changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

func setUnlessZero[T comparable](o object, key string, value T) {
	if value != *new(T) {
		o[key] = value
	}
}

// appendTo adds items to the list under key, which it starts if there is none.
func appendTo(o object, key string, items ...any) {
	list, _ := o[key].([]any)
	o[key] = append(list, items...)
}

func writeTool(t Tool, schemaKey string) object {
	if len(t.Schema) == 0 {
		t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	tool := object{"name": t.Name, "description": t.Description, schemaKey: t.Schema}
	setUnlessZero(tool, "strict", t.Strict)
	return tool
}
