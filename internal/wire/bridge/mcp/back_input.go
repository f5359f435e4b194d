package mcp

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/bridge"
	"crosswire/internal/wire/bridge/semantics"
)

// open starts a round of questions.
func (c *toolCall) open(result jsondoc.Value) error {
	delete(c.params, "requestState")
	delete(c.params, "inputResponses")
	if state := result.Get("requestState"); state.Kind() == jsondoc.String {
		c.params["requestState"] = state.Str()
	}
	c.answers, c.meta = object{}, resultMeta(result)
	for _, input := range result.Get("inputRequests").Members() {
		c.asked = append(c.asked, input)
	}
	if len(c.asked) == 0 && c.params["requestState"] == nil {
		return c.back.malformed(errors.New("it asks for input, and does not say which"))
	}
	return nil
}

// question returns the task as it waits for the next answer.
func (c *toolCall) question() (bridge.Task, bridge.Step, error) {
	if !c.asked[0].Get("method").Is("elicitation/create") {
		why := bridge.Part{Text: "the server asked for the client's model or its roots, which this bridge does not offer"}
		return bridge.Task{State: "failed", Status: []bridge.Part{why}, Uses: []semantics.Feature{semantics.SamplingRoots}}, nil, nil
	}
	params := c.asked[0].Get("params")
	t := bridge.Task{State: "input_required", Metadata: c.meta, Status: []bridge.Part{{Text: params.Get("message").Str()}}}
	t.Uses = bridge.Dropped(params, "mode message url elicitationId requestedSchema _meta", "")
	if link := params.Get("url").Str(); link != "" {
		t.Status = append(t.Status, bridge.Part{Kind: bridge.Link, URL: link})
	}
	if hasFields(params) {
		t.Status = append(t.Status, bridge.Part{Text: "The answer's JSON Schema: " + string(params.Get("requestedSchema").Raw())})
	} else {
		t.Status = append(t.Status, bridge.Part{Text: "Answer accept, decline or cancel."})
	}
	return t, c.step, nil
}

func hasFields(params jsondoc.Value) bool {
	for range params.Get("requestedSchema", "properties").Members() {
		return true
	}
	return false
}

// answer takes req as the answer to the first open question, or to all of them if
// the task was cancelled. Consent is never read into free text.
func (c *toolCall) answer(req bridge.Request) error {
	params, actions := c.asked[0].Get("params"), []string{"accept", "decline", "cancel"}
	said := strings.TrimSpace(bridge.Words(req.Parts))
	given, _ := jsondoc.Parse([]byte(said), jsondoc.DefaultDepth) // it need not be JSON
	var answer any
	switch word := strings.ToLower(said); {
	case req.Withdrawn:
		answer = object{"action": "cancel"}
	case slices.ContainsFunc(actions, given.Get("action").Is) && !params.Get("requestedSchema", "properties", "action").Exists():
		answer = jsontext.Value(given.Raw())
	case !hasFields(params) && slices.Contains(actions, word):
		answer = object{"action": word}
	case !hasFields(params):
		return bridge.Faultf(semantics.InvalidInput, "answer accept, decline or cancel")
	default:
		content, err := req.Arguments(params.Get("requestedSchema").Raw())
		if err != nil {
			return err
		}
		answer = object{"action": "accept", "content": content}
	}
	for first := true; len(c.asked) > 0 && (first || req.Withdrawn); first = false {
		c.answers[c.asked[0].Key().Str()], c.asked = answer, c.asked[1:]
	}
	c.params["inputResponses"] = c.answers
	return nil
}
