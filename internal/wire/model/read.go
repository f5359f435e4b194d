package model

import (
	"encoding/json"
	"strings"

	"crosswire/internal/jsondoc"
)

// textOf reads content that is a string or a list of parts.
func textOf(content jsondoc.Value) string {
	if content.Kind() != jsondoc.Array {
		return content.Str()
	}
	var texts []string
	for part := range content.Elems() {
		if text := part.Get("text"); text.Exists() {
			texts = append(texts, text.Str())
		}
	}
	return strings.Join(texts, "\n")
}

// addMessage adds a message of the user, the assistant or the system to r.
func addMessage(r *Request, role, text string) {
	switch {
	case role != "system" && role != "developer":
		r.Messages = append(r.Messages, Message{Role: Role(role), Text: text})
	case r.System == "":
		r.System = text
	default:
		r.System += "\n\n" + text
	}
}

// addCall adds a call to the assistant's message that ends r, or to a new one.
func addCall(r *Request, c Call) {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != Assistant {
		addMessage(r, string(Assistant), "")
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Calls = append(last.Calls, c)
}

func addResult(r *Request, id, content jsondoc.Value) {
	r.Messages = append(r.Messages, Message{Role: ToolResult, CallID: id.Str(), Text: textOf(content)})
}

func addTool(r *Request, tool jsondoc.Value, schema string) {
	r.Tools = append(r.Tools, Tool{
		Name: tool.Get("name").Str(), Description: tool.Get("description").Str(),
		Schema: tool.Get(schema).Raw(), Strict: tool.Get("strict").Kind() == jsondoc.True,
	})
}

func number(v jsondoc.Value) int {
	n, _ := v.Int()
	return int(n)
}

// oneCall reads OpenAI's way to ask for exactly one call.
func oneCall(request jsondoc.Value) bool {
	return request.Get("tool_choice").Is("required") && request.Get("parallel_tool_calls").Kind() == jsondoc.False
}

// nativeParts returns a list's elements as they were written, for Message.Native.
func nativeParts(list jsondoc.Value) []any {
	parts := []any{}
	for part := range list.Elems() {
		parts = append(parts, json.RawMessage(part.Raw()))
	}
	return parts
}
