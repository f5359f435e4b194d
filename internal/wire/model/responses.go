package model

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
)

type responder struct {
	name, key string
	service   responses.ResponseService
}

func newResponses(name string, o Options) *responder {
	return &responder{name, o.Key, responses.NewResponseService(openAIOptions(o)...)}
}

func (c *responder) Complete(ctx context.Context, r Request) (Reply, error) {
	p := responses.ResponseNewParams{Model: c.name}
	p.Reasoning.Effort = shared.ReasoningEffort(r.Effort)
	if r.System != "" {
		p.Instructions = openai.String(r.System)
	}
	for _, m := range r.Messages {
		p.Input.OfInputItemList = append(p.Input.OfInputItemList, inputItems(m)...)
	}
	for _, t := range r.Tools {
		p.Tools = append(p.Tools, param.Override[responses.ToolUnionParam](map[string]any{
			"type": "function", "name": t.Name, "description": t.Description, "parameters": json.RawMessage(t.schema()), "strict": t.Strict,
		}))
	}
	if r.MaxTokens > 0 {
		p.MaxOutputTokens = openai.Int(int64(r.MaxTokens))
	}
	if r.OneCall {
		p.ToolChoice.OfToolChoiceMode, p.ParallelToolCalls = openai.Opt(responses.ToolChoiceOptionsRequired), openai.Bool(false)
	}
	var response *http.Response
	answer, err := c.service.New(ctx, p, option.WithResponseInto(&response))
	return finish(answer, response, err, readResponse, c.key)
}

func inputItems(m Message) (items []responses.ResponseInputItemUnionParam) {
	if native, ok := m.Native.([]responses.ResponseInputItemUnionParam); ok {
		return native
	}
	if m.Role == ToolResult {
		result := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
		result.OfFunctionCallOutput.CallID = openai.String(m.CallID)
		return append(items, result)
	}
	if m.Text != "" || len(m.Calls) == 0 {
		items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role)))
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.ID, call.Name))
	}
	return items
}

func readResponse(answer *responses.Response) (Reply, error) {
	r := Reply{Message{Role: Assistant}, Finished}
	var native []responses.ResponseInputItemUnionParam
	for _, item := range answer.Output {
		native = append(native, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
		switch item.Type {
		case "function_call":
			call := item.AsFunctionCall()
			r.Calls = append(r.Calls, Call{call.CallID, call.Name, call.Arguments})
		case "message":
			for _, part := range item.Content {
				if r.Text += part.Text + part.Refusal; part.Type == "refusal" {
					r.Stop = Refused
				}
			}
		}
	}
	r.Native = native
	switch {
	case answer.Error.Code != "" || answer.Error.Message != "":
		return Reply{}, readFailure(0, []byte(answer.Error.RawJSON()))
	case answer.IncompleteDetails.Reason == "content_filter":
		r.Stop = Filtered
	case answer.Status == responses.ResponseStatusIncomplete:
		r.Stop = Truncated
	case answer.Status != responses.ResponseStatusCompleted:
		return Reply{}, malformed("did not finish")
	}
	return r, nil
}
