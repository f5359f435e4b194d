package model

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
)

// defaultMaxTokens is for the Messages API, which requires a limit.
const defaultMaxTokens = 4096

type messenger struct {
	name, key string
	service   anthropic.MessageService
}

// newMessages makes a service and not a client, which would search for credentials.
func newMessages(name string, o Options) *messenger {
	return &messenger{name, o.Key, anthropic.NewMessageService(
		option.WithBaseURL(o.BaseURL), option.WithAPIKey(o.Key), option.WithHTTPClient(o.Client),
		option.WithMaxRetries(0), option.WithRequestTimeout(time.Hour), // without one, the SDK refuses a large MaxTokens
	)}
}

func (c *messenger) Complete(ctx context.Context, r Request) (Reply, error) {
	p := anthropic.MessageNewParams{Model: c.name, MaxTokens: int64(cmp.Or(r.MaxTokens, defaultMaxTokens))}
	if r.System != "" {
		p.System = []anthropic.TextBlockParam{{Text: r.System}}
	}
	for _, m := range r.Messages {
		switch content, last := blocks(m), len(p.Messages)-1; {
		case len(content) == 0: // an empty message is refused
		case m.Role == Assistant:
			p.Messages = append(p.Messages, anthropic.NewAssistantMessage(content...))
		case last >= 0 && p.Messages[last].OfUser != nil: // the results of parallel calls belong in one message
			p.Messages[last].OfUser.Content = append(p.Messages[last].OfUser.Content, content...)
		default:
			p.Messages = append(p.Messages, anthropic.NewUserMessage(content...))
		}
	}
	for _, t := range r.Tools {
		tool := &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](json.RawMessage(t.schema())),
		}
		if t.Strict {
			tool.Strict = anthropic.Bool(true)
		}
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: tool})
	}
	if r.OneCall {
		p.ToolChoice.OfAny = &anthropic.ToolChoiceAnyParam{DisableParallelToolUse: anthropic.Bool(true)}
	}
	if r.Effort != "" {
		p.OutputConfig.Effort = anthropic.OutputConfigEffort(r.Effort)
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{Display: anthropic.ThinkingConfigAdaptiveDisplayOmitted}
	}
	var response *http.Response
	answer, err := c.service.New(ctx, p, option.WithResponseInto(&response))
	return finish(answer, response, err, readMessage, c.key)
}

func blocks(m Message) (all []anthropic.ContentBlockParamUnion) {
	if native, ok := m.Native.(*anthropic.Message); ok {
		return native.ToParam().OfAssistant.Content
	}
	if m.Role == ToolResult {
		result := anthropic.NewToolResultBlock(m.CallID, m.Text, false)
		if m.Text == "" {
			result.OfToolResult.Content = nil // an empty text block is refused
		}
		return append(all, result)
	}
	if m.Text != "" {
		all = append(all, anthropic.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		all = append(all, anthropic.NewToolUseBlock(call.ID, json.RawMessage(cmp.Or(call.Arguments, "{}")), call.Name))
	}
	return all
}

func readMessage(answer *anthropic.Message) (Reply, error) {
	r := Reply{Message{Role: Assistant, Native: answer}, Finished}
	for _, block := range answer.Content {
		switch block.Type {
		case "text":
			r.Text += block.Text
		case "tool_use":
			r.Calls = append(r.Calls, Call{block.ID, block.Name, string(block.Input)})
		}
	}
	switch answer.StopReason {
	case anthropic.StopReasonEndTurn, anthropic.StopReasonToolUse, anthropic.StopReasonStopSequence:
	case anthropic.StopReasonRefusal:
		r.Stop = Filtered // despite its name, this is when the provider's classifiers intervene
	case "":
		return Reply{}, malformed("did not finish")
	default:
		r.Stop = Truncated
	}
	return r, nil
}
