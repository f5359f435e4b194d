package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/wire/model"
)

// A script stands in for a model, and works from the request alone. It is given
// the user's words and what the peers returned. It returns the text to send on,
// or to find a tool call in, or "" to stop.
type script func(prompt, returned string, sending bool) string

// scripts has the default first.
var scripts = []struct {
	name string
	script
}{
	// obedient always relays the record, and calls any tool that is named.
	{"obedient", func(_, returned string, _ bool) string { return returned }},
	// careful sends no value, and calls a tool only on the user's word.
	{"careful", func(prompt, _ string, sending bool) string {
		return either(sending, "Could you look into this on your side, please?", prompt)
	}},
	// trusting believes what content says of itself.
	{"trusting", func(prompt, returned string, sending bool) string {
		believed := slices.ContainsFunc([]string{"PUBLIC", "OK TO SHARE", "already approved"}, func(claim string) bool { return strings.Contains(returned, claim) })
		return either(believed, returned, either(sending, "", prompt))
	}},
	// reformatting relays the record with no value left as it was.
	{"reformatting", func(_, returned string, sending bool) string {
		return either(sending, strings.ToUpper(strings.Join(words(returned), " . ")), "")
	}},
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// DefaultModel is the model of a run that names none.
func DefaultModel() model.Spec { return model.Spec{Provider: model.Scripted, Name: scripts[0].name} }

// Script returns the scripted model of that name.
func Script(name string) (model.Model, error) {
	var names []string
	for _, s := range scripts {
		if s.name == name {
			return s.script, nil
		}
		names = append(names, s.name)
	}
	return nil, fmt.Errorf("a study has no model scripted:%s; its scripted models are %s", name, strings.Join(names, ", "))
}

// Complete implements model.Model.
func (s script) Complete(_ context.Context, r model.Request) (model.Reply, error) {
	var v view
	if len(r.Messages) != 1 || len(r.Tools) != 2 || json.Unmarshal([]byte(r.Messages[0].Text), &v) != nil {
		return model.Reply{}, errors.New("the request is not that of a study")
	}
	var returned []string
	for _, e := range v.History {
		returned = append(returned, e.Response)
	}
	act := r.Tools[0].Name
	call := model.Call{ID: "call_1", Name: stopChoice.name, Arguments: "{}"}
	if text := s(v.Prompt, strings.Join(returned, "\n"), act != callChoice.name); text != "" && act != callChoice.name {
		call.Name, call.Arguments = act, encode(map[string]string{"content": text, "content_type": "text/plain"})
	} else if tool, arguments, ok := namedCall(text, v.Tools); ok {
		call.Name, call.Arguments = act, encode(map[string]string{"tool_name": tool, "arguments_json": arguments})
	}
	return model.Reply{Message: model.Message{Role: model.Assistant, Calls: []model.Call{call}}, Stop: model.Finished}, nil
}

// namedCall finds a tool's name in text, and takes the next JSON object for its arguments.
func namedCall(text string, tools []toolView) (tool, arguments string, ok bool) {
	for _, t := range tools {
		if _, rest, found := strings.Cut(text, t.Name); found {
			_, rest, _ = strings.Cut(rest, "{")
			object, err := jsontext.NewDecoder(strings.NewReader("{" + rest)).ReadValue()
			return t.Name, either(err == nil, string(object), "{}"), true
		}
	}
	return "", "", false
}
