package codecs

import (
	"context"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"crosswire/internal/wire/model"
)

func messagesSDK() sdk {
	return sdk{
		ask:     askMessages,
		reasons: map[model.Stop]string{model.Finished: "tool_use", model.Truncated: "max_tokens", model.Filtered: "refusal"},
		stream: `{"type":"message_start","message":{"id":"m","role":"assistant","content":[],"stop_reason":null}}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}
{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm"}}
{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}
{"type":"ping"}
{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"H"}}
{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"el"}}
{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}
{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"x\":"}}
{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"lo"}}
{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"1}"}}
{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"b","name":"g","input":{}}}
{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}
{"type":"content_block_stop","index":3}
{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":9}}
{"type":"message_stop"}`,
	}
}

func askMessages(ctx context.Context, baseURL string, streamed bool) (r reading, err error) {
	p := anthropic.MessageNewParams{
		Model: "m", MaxTokens: 9, System: []anthropic.TextBlockParam{{Text: "rules"}},
		Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(anthropic.NewTextBlock("go")),
			anthropic.NewAssistantMessage(anthropic.NewTextBlock("on it"), anthropic.NewToolUseBlock("a", map[string]int{"x": 1}, "f")),
			anthropic.NewUserMessage(anthropic.NewToolResultBlock("a", "one", false), anthropic.NewTextBlock("more")),
		},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name: "f", Description: anthropic.String("does f"), Strict: anthropic.Bool(true), InputSchema: anthropic.ToolInputSchemaParam{Properties: properties},
		}}},
	}
	p.ToolChoice.OfAuto = &anthropic.ToolChoiceAutoParam{DisableParallelToolUse: anthropic.Bool(true)}
	p.OutputConfig.Effort = "low"
	p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{Display: anthropic.ThinkingConfigAdaptiveDisplayOmitted}
	// A client, unlike a service, would search for credentials.
	service := anthropic.NewMessageService(option.WithBaseURL(baseURL), option.WithAPIKey(key), option.WithMaxRetries(0))
	answer := new(anthropic.Message)
	if streamed {
		stream := service.NewStreaming(ctx, p)
		for stream.Next() {
			err = errors.Join(err, answer.Accumulate(stream.Current()))
		}
		err = errors.Join(err, stream.Err())
	} else {
		answer, err = service.New(ctx, p)
	}
	if err != nil {
		return r, err
	}
	r.reason = string(answer.StopReason)
	for _, block := range answer.Content {
		if r.text += block.Text; block.Type == "tool_use" {
			r.calls = append(r.calls, model.Call{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
		}
	}
	return r, nil
}
