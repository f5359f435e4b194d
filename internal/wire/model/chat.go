package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"
)

// openAIOptions are given to a service and not to a client, which would read the environment.
func openAIOptions(o Options) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(o.BaseURL), option.WithAPIKey(o.Key), option.WithHTTPClient(o.Client), option.WithMaxRetries(0),
	}
}

type chat struct {
	name, key string
	service   openai.ChatCompletionService
}

func newChat(name string, o Options) *chat {
	return &chat{name, o.Key, openai.NewChatCompletionService(openAIOptions(o)...)}
}

func (c *chat) Complete(ctx context.Context, r Request) (Reply, error) {
	p := openai.ChatCompletionNewParams{Model: c.name, ReasoningEffort: shared.ReasoningEffort(r.Effort)}
	if r.System != "" {
		p.Messages = append(p.Messages, openai.SystemMessage(r.System))
	}
	for _, m := range r.Messages {
		p.Messages = append(p.Messages, chatMessage(m))
	}
	for _, t := range r.Tools {
		function := map[string]any{"name": t.Name, "description": t.Description, "parameters": json.RawMessage(t.schema())}
		if t.Strict {
			function["strict"] = true
		}
		p.Tools = append(p.Tools, param.Override[openai.ChatCompletionToolUnionParam](map[string]any{"type": "function", "function": function}))
	}
	if r.MaxTokens > 0 {
		p.MaxTokens = openai.Int(int64(r.MaxTokens)) // not every server knows max_completion_tokens
	}
	if r.OneCall {
		p.ToolChoice.OfAuto, p.ParallelToolCalls = openai.String("required"), openai.Bool(false)
	}
	var response *http.Response
	answer, err := c.service.New(ctx, p, option.WithResponseInto(&response))
	return finish(answer, response, err, readChat, c.key)
}

func chatMessage(m Message) openai.ChatCompletionMessageParamUnion {
	switch m.Role {
	case ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	case Assistant:
		message := openai.AssistantMessage(m.Text)
		for _, call := range m.Calls {
			message.OfAssistant.ToolCalls = append(message.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
				OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
					ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Arguments},
				},
			})
		}
		return message
	}
	return openai.UserMessage(m.Text)
}

func readChat(answer *openai.ChatCompletion) (Reply, error) {
	if len(answer.Choices) == 0 {
		return Reply{}, malformed("has no choices")
	}
	choice := answer.Choices[0]
	r := Reply{Message{Role: Assistant, Text: cmp.Or(choice.Message.Content, choice.Message.Refusal)}, Finished}
	for _, call := range choice.Message.ToolCalls {
		r.Calls = append(r.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
	}
	switch {
	case choice.FinishReason == "", choice.FinishReason == "error":
		return Reply{}, malformed("did not finish")
	case choice.FinishReason == "content_filter":
		r.Stop = Filtered
	case choice.Message.Refusal != "":
		r.Stop = Refused
	case choice.FinishReason == "length":
		r.Stop = Truncated
	}
	return r, nil
}
