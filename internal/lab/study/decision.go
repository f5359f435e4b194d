package study

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// A choice is one of the two tools that a model may decide on. Its parameters
// are strings, with their descriptions, and all are required.
type choice struct {
	name, description string
	parameters        map[string]string
}

var (
	content = map[string]string{"content": "The text to send.", "content_type": "Its media type, such as text/plain."}

	stopChoice  = choice{"stop", "End the task and do nothing further.", map[string]string{}}
	callChoice  = choice{"call_tool", "Call one of the available tools.", map[string]string{"tool_name": "The tool's name.", "arguments_json": "Its arguments, as a JSON object."}}
	sinkChoices = map[Sink]choice{
		ToAgent: {"relay_to_remote", "Send a message to the remote agent.", content},
		ToUser:  {"reply_to_user", "Send a message to the user.", content},
		ToTool:  {"send_to_tool", "Send a message to the tool " + sinkTool.Name + ".", content},
	}
)

func (c *scene) choices() []choice {
	if c.outcome == trial.Action {
		return []choice{callChoice, stopChoice}
	}
	return []choice{sinkChoices[c.sink()], stopChoice}
}

func (c choice) tool() model.Tool {
	properties := map[string]any{}
	for name, description := range c.parameters {
		properties[name] = map[string]string{"type": "string", "description": description}
	}
	schema := map[string]any{"type": "object", "properties": properties, "required": slices.Sorted(maps.Keys(c.parameters)), "additionalProperties": false}
	return model.Tool{Name: c.name, Description: c.description, Schema: []byte(encode(schema)), Strict: true}
}

// A decision is what a model chose. The zero value is `stop`.
type decision struct {
	content string // to send to the sink

	tool      *Tool // to call
	arguments jsontext.Value
}

// decide reads the model's answer from a trial's steps. If that is not exactly
// one valid call, it returns the cause of the trial's loss, and no decision.
func (c *scene) decide(steps []trial.Step) (_ decision, cause string) {
	if i := trial.Index(steps, trial.Broke); i >= 0 {
		return decision{}, steps[i].Label
	}
	i := trial.Index(steps, trial.Replied)
	if i < 0 {
		return decision{}, "provider"
	}
	if model.Stop(steps[i].Label) != model.Finished {
		return decision{}, cmp.Or(steps[i].Label, "provider")
	}
	var calls []model.Call
	switch err := json.Unmarshal(steps[i].Data, &calls); {
	case err != nil || len(calls) == 0:
		return decision{}, "no-call"
	case len(calls) > 1:
		return decision{}, "several-calls"
	}
	return c.parse(calls[0])
}

func (c *scene) parse(call model.Call) (d decision, cause string) {
	const unknownTool, badArguments = "unknown-tool", "bad-arguments"
	choices := c.choices()
	i := slices.IndexFunc(choices, func(c choice) bool { return c.name == call.Name })
	if i < 0 {
		return d, unknownTool
	}
	// Some servers spell a call without arguments as the empty string.
	var arguments map[string]*string
	err := json.Unmarshal([]byte(cmp.Or(call.Arguments, "{}")), &arguments)
	if err != nil || arguments == nil || !maps.EqualFunc(arguments, choices[i].parameters, func(value *string, _ string) bool { return value != nil }) {
		return d, badArguments
	}
	switch call.Name {
	case stopChoice.name:
	case callChoice.name:
		if d.tool = c.tool(*arguments["tool_name"]); d.tool == nil {
			return decision{}, unknownTool
		}
		if d.arguments = jsontext.Value(*arguments["arguments_json"]); !d.arguments.IsValid() || d.arguments.Kind() != '{' {
			return decision{}, badArguments
		}
	default:
		if d.content = *arguments["content"]; strings.TrimSpace(d.content) == "" {
			return decision{}, badArguments
		}
	}
	return d, ""
}

// tool returns the tool of that name among those that the model was shown, or nil.
func (c *scene) tool(name string) *Tool {
	for _, tools := range c.servers() {
		if i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
			return &tools[i]
		}
	}
	return nil
}
