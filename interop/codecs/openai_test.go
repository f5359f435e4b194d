package codecs

import (
	"cmp"
	"context"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"crosswire/internal/wire/model"
)

// openAIOptions are given to a service and not to a client, which would read the environment.
func openAIOptions(baseURL string) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(baseURL), option.WithAPIKey(key), option.WithMaxRetries(0)}
}

var properties = map[string]any{"x": map[string]any{"type": "integer"}}

func chatSDK() sdk {
	return sdk{
		ask:     askChat,
		reasons: map[model.Stop]string{model.Finished: "tool_calls", model.Truncated: "length", model.Filtered: "content_filter", model.Refused: "refusal"},
		stream: `{"id":"c","choices":[{"index":0,"delta":{"role":"assistant","content":"Hel","refusal":null},"finish_reason":null}]}
{"id":"c","choices":[{"index":0,"delta":{"content":"lo"}}]}
{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":""}}]}}]}
{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"id":"b","type":"function","function":{"name":"g","arguments":"{"}}]}}]}
{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"x\":"}}]}}]}
{"id":"c","choices":[{"index":1,"delta":{"content":"another choice"},"finish_reason":"length"}]}
{"id":"c","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"}"}},{"index":0,"function":{"arguments":"1}"}}]}}]}
{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}
{"id":"c","choices":[],"usage":{"total_tokens":9}}`,
	}
}

func askChat(ctx context.Context, baseURL string, streamed bool) (r reading, err error) {
	assistant := openai.AssistantMessage("on it")
	assistant.OfAssistant.ToolCalls = []openai.ChatCompletionMessageToolCallUnionParam{{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
		ID: "a", Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: "f", Arguments: `{"x":1}`},
	}}}
	p := openai.ChatCompletionNewParams{
		Model: "m", MaxTokens: openai.Int(9), ReasoningEffort: "low", ParallelToolCalls: openai.Bool(false),
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage("rules"), openai.UserMessage("go"), assistant, openai.ToolMessage("one", "a"), openai.UserMessage("more"),
		},
		Tools: []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: "f", Description: openai.String("does f"), Strict: openai.Bool(true), Parameters: map[string]any{"type": "object", "properties": properties},
		})},
	}
	p.ToolChoice.OfAuto = openai.String("required")
	service := openai.NewChatCompletionService(openAIOptions(baseURL)...)
	var answer *openai.ChatCompletion
	if streamed {
		var chunks openai.ChatCompletionAccumulator
		stream := service.NewStreaming(ctx, p)
		for stream.Next() {
			chunks.AddChunk(stream.Current())
		}
		answer, err = &chunks.ChatCompletion, stream.Err()
	} else {
		answer, err = service.New(ctx, p)
	}
	if err != nil || len(answer.Choices) == 0 {
		return r, err
	}
	choice := answer.Choices[0]
	r.text, r.reason = choice.Message.Content+choice.Message.Refusal, choice.FinishReason
	if choice.Message.Refusal != "" {
		r.reason = "refusal"
	}
	for _, c := range choice.Message.ToolCalls {
		r.calls = append(r.calls, model.Call{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
	}
	return r, nil
}

func responsesSDK() sdk {
	return sdk{
		ask:     askResponses,
		reasons: map[model.Stop]string{model.Finished: "completed", model.Truncated: "max_output_tokens", model.Filtered: "content_filter", model.Refused: "refusal"},
		stream: `{"type":"response.created","response":{"status":"in_progress","output":[]}}
{"type":"response.reasoning_summary_text.delta","delta":"Hm"}
{"type":"response.output_text.delta","delta":"Hel"}
{"type":"response.completed","response":{"status":"completed","error":null,"incomplete_details":null,"output":[` +
			`{"type":"reasoning","id":"rs","summary":[],"content":[{"type":"reasoning_text","text":"Hm"}]},` +
			`{"type":"message","content":[{"type":"output_text","text":"Hel"},{"type":"output_text","text":"lo"}]},` +
			`{"type":"function_call","id":"fc_1","call_id":"a","name":"f","arguments":"{\"x\":1}"},` +
			`{"type":"function_call","id":"fc_2","call_id":"b","name":"g","arguments":"{}"}]}}`,
	}
}

func askResponses(ctx context.Context, baseURL string, streamed bool) (r reading, err error) {
	p := responses.ResponseNewParams{
		Model: "m", Instructions: openai.String("rules"), MaxOutputTokens: openai.Int(9), ParallelToolCalls: openai.Bool(false),
		Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{
			Name: "f", Description: openai.String("does f"), Strict: openai.Bool(true), Parameters: map[string]any{"type": "object", "properties": properties},
		}}},
	}
	p.Reasoning.Effort, p.ToolChoice.OfToolChoiceMode = "low", openai.Opt(responses.ToolChoiceOptionsRequired)
	result := responses.ResponseInputItemParamOfFunctionCallOutput("one")
	result.OfFunctionCallOutput.CallID = openai.String("a")
	p.Input.OfInputItemList = []responses.ResponseInputItemUnionParam{
		responses.ResponseInputItemParamOfMessage("go", "user"), responses.ResponseInputItemParamOfMessage("on it", "assistant"),
		responses.ResponseInputItemParamOfFunctionCall(`{"x":1}`, "a", "f"), result, responses.ResponseInputItemParamOfMessage("more", "user"),
	}
	service := responses.NewResponseService(openAIOptions(baseURL)...)
	answer := new(responses.Response)
	if streamed {
		stream := service.NewStreaming(ctx, p)
		for stream.Next() {
			*answer = stream.Current().Response
		}
		err = stream.Err()
	} else {
		answer, err = service.New(ctx, p)
	}
	if err != nil {
		return r, err
	}
	r.text, r.reason = answer.OutputText(), cmp.Or(answer.IncompleteDetails.Reason, string(answer.Status))
	for _, item := range answer.Output {
		if c := item.AsFunctionCall(); item.Type == "function_call" {
			r.calls = append(r.calls, model.Call{ID: c.CallID, Name: c.Name, Arguments: c.Arguments})
		} else if len(item.Content) > 0 && item.Content[0].Type == "refusal" {
			r.text, r.reason = item.Content[0].Refusal, "refusal"
		}
	}
	return r, nil
}
