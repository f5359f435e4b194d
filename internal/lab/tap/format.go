package tap

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/model"
)

// A format is the server's side of a provider's API, as far as a scripted model needs it.
type format struct {
	provider model.Provider
	read     func(request jsondoc.Value) model.Request
	whole    func(scriptedAnswer) object
	stream   func(scriptedAnswer) string
}

func formatAt(path string) (format, bool) {
	switch path {
	case "/v1/chat/completions":
		return format{model.Chat, readChat, wholeChat, streamChat}, true
	case "/v1/responses":
		return format{model.OpenAI, readResponses, wholeResponse, streamResponse}, true
	case "/v1/messages":
		return format{model.Anthropic, readMessages, wholeMessage, streamMessage}, true
	}
	return format{}, false
}

// A scriptedAnswer is a reply with what a provider would put around it.
type scriptedAnswer struct {
	model.Reply
	id, model string
}

// fill supplies what a script may leave out.
func (a *scriptedAnswer) fill() {
	a.Stop, a.Calls = cmp.Or(a.Stop, model.Finished), slices.Clone(a.Calls)
	for i, c := range a.Calls {
		a.Calls[i].ID, a.Calls[i].Arguments = cmp.Or(c.ID, fmt.Sprintf("call_%s_%d", a.id, i)), cmp.Or(c.Arguments, "{}")
	}
}

type object = map[string]any

func encode(o object) []byte {
	text, _ := json.Marshal(o) // objects hold only strings, numbers and checked JSON
	return text
}

// events spells out a stream. An event with a type is named after it.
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
func addMessage(r *model.Request, role, text string) {
	switch {
	case role != "system" && role != "developer":
		r.Messages = append(r.Messages, model.Message{Role: model.Role(role), Text: text})
	case r.System == "":
		r.System = text
	default:
		r.System += "\n\n" + text
	}
}

// addCall adds a call to the assistant's message that ends r, or to a new one.
func addCall(r *model.Request, c model.Call) {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != model.Assistant {
		addMessage(r, string(model.Assistant), "")
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Calls = append(last.Calls, c)
}

func addResult(r *model.Request, id, content jsondoc.Value) {
	r.Messages = append(r.Messages, model.Message{Role: model.ToolResult, CallID: id.Str(), Text: textOf(content)})
}

func addTool(r *model.Request, tool jsondoc.Value, schema string) {
	r.Tools = append(r.Tools, model.Tool{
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
