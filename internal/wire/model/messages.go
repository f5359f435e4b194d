package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"crosswire/internal/jsondoc"
)

const (
	anthropicVersion = "2026-10-21"
	defaultMaxTokens = 4096 // the Messages API requires a limit
)

func writeMessagesRequest(name string, r Request) object {
	messages := []object{}
	for _, m := range r.Messages {
		switch content, last := inputBlocks(m), len(messages)-1; {
		case len(content) == 0: // an empty message is refused
		case m.Role == Assistant:
			messages = append(messages, object{"role": Assistant, "content": content})
		case last >= 0 && messages[last]["role"] == User: // the results of parallel calls belong in one message
			appendTo(messages[last], "content", content...)
		default:
			messages = append(messages, object{"role": User, "content": content})
		}
	}
	request := object{"model": name, "messages": messages, "max_tokens": cmp.Or(r.MaxTokens, defaultMaxTokens)}
	if r.System != "" {
		appendTo(request, "system", textBlock(r.System))
	}
	for _, t := range r.Tools {
		appendTo(request, "tools", writeTool(t, "input_schema"))
	}
	if r.OneCall {
		// The newest models answer "any", which forces a call, with HTTP 400.
		request["tool_choice"] = object{"type": "auto", "disable_parallel_tool_use": true}
	}
	if r.Effort != "" {
		request["output_config"], request["thinking"] = object{"effort": r.Effort}, object{"type": "adaptive", "display": "omitted"}
	}
	return request
}

func inputBlocks(m Message) (blocks []any) {
	switch {
	case m.Native != nil:
		return m.Native
	case m.Role == ToolResult:
		result := object{"type": "tool_result", "tool_use_id": m.CallID, "is_error": false}
		if m.Text != "" { // an empty text block is refused
			appendTo(result, "content", textBlock(m.Text))
		}
		return []any{result}
	case m.Text != "":
		blocks = append(blocks, textBlock(m.Text))
	}
	for _, c := range m.Calls {
		blocks = append(blocks, toolUse(c))
	}
	return blocks
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func toolUse(c Call) object {
	input := json.RawMessage(c.Arguments)
	if !json.Valid(input) { // this API has no way to carry arguments that are not JSON
		input = json.RawMessage("{}")
	}
	return object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": input}
}

func readToolUse(block jsondoc.Value) Call {
	return Call{block.Get("id").Str(), block.Get("name").Str(), string(block.Get("input").Raw())}
}

func readMessagesRequest(request jsondoc.Value) Request {
	r := Request{
		System: textOf(request.Get("system")), MaxTokens: number(request.Get("max_tokens")), Effort: request.Get("output_config", "effort").Str(),
		OneCall: request.Get("tool_choice", "disable_parallel_tool_use").Kind() == jsondoc.True,
	}
	for m := range request.Get("messages").Elems() {
		content := m.Get("content")
		for block := range content.Elems() {
			if block.Get("type").Is("tool_result") {
				addResult(&r, block.Get("tool_use_id"), block.Get("content"))
			}
		}
		if text := textOf(content); text != "" {
			addMessage(&r, m.Get("role").Str(), text)
		}
		for block := range content.Elems() {
			if block.Get("type").Is("tool_use") {
				addCall(&r, readToolUse(block))
			}
		}
	}
	for tool := range request.Get("tools").Elems() {
		addTool(&r, tool, "input_schema")
	}
	return r
}

func outputBlocks(a Answer) (blocks []object) {
	if a.Text != "" || len(a.Calls) == 0 {
		blocks = append(blocks, textBlock(a.Text))
	}
	for _, c := range a.Calls {
		blocks = append(blocks, toolUse(c))
	}
	return blocks
}

func writeMessagesReply(a Answer) object {
	reason := "end_turn"
	switch {
	case a.Stop == Truncated:
		reason = "max_tokens"
	case a.Stop == Filtered:
		reason = "refusal"
	case len(a.Calls) > 0:
		reason = "tool_use"
	}
	return object{
		"id": "msg_" + a.ID, "type": "message", "role": "assistant", "model": a.Model, "content": outputBlocks(a),
		"stop_reason": reason, "stop_sequence": nil, "usage": object{"input_tokens": 0, "output_tokens": 0},
	}
}

func writeMessagesStream(a Answer) string {
	message := writeMessagesReply(a)
	all := []object{{"type": "message_start", "message": with(message, object{"content": []any{}, "stop_reason": nil})}}
	for i, block := range outputBlocks(a) {
		empty, delta := object{"text": ""}, object{"type": "text_delta", "text": a.Text}
		if input, ok := block["input"].(json.RawMessage); ok {
			empty, delta = object{"input": object{}}, object{"type": "input_json_delta", "partial_json": string(input)}
		}
		all = append(all,
			object{"type": "content_block_start", "index": i, "content_block": with(block, empty)},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	return events(append(all,
		object{"type": "message_delta", "delta": object{"stop_reason": message["stop_reason"], "stop_sequence": nil}, "usage": message["usage"]},
		object{"type": "message_stop"}))
}

func readMessagesReply(answer jsondoc.Value) (Reply, error) {
	m := Message{Role: Assistant, Native: nativeParts(answer.Get("content"))}
	var text strings.Builder
	for block := range answer.Get("content").Elems() {
		switch block.Get("type").Str() {
		case "text":
			text.WriteString(block.Get("text").Str())
		case "tool_use":
			m.Calls = append(m.Calls, readToolUse(block))
		}
	}
	m.Text = text.String()
	return withStopReason(m, answer.Get("stop_reason").Str())
}

func readMessagesStream(events []jsondoc.Value) (Reply, error) {
	type block struct {
		start  jsondoc.Value
		deltas []byte
	}
	var blocks []block
	reason := ""
	for _, event := range events {
		switch i, delta := number(event.Get("index")), event.Get("delta"); event.Get("type").Str() {
		case "content_block_start":
			if i != len(blocks) {
				return Reply{}, malformed("has blocks that are out of order")
			}
			blocks = append(blocks, block{start: event.Get("content_block")})
		case "content_block_delta":
			if i < 0 || i >= len(blocks) {
				return Reply{}, malformed("continues a block that it did not start")
			}
			blocks[i].deltas = append(blocks[i].deltas, delta.Get("text").Str()+delta.Get("partial_json").Str()...)
		case "message_delta":
			reason = delta.Get("stop_reason").Str()
		}
	}
	m := Message{Role: Assistant}
	var text strings.Builder
	for _, b := range blocks {
		switch b.start.Get("type").Str() {
		case "text":
			text.WriteString(b.start.Get("text").Str() + string(b.deltas))
		case "tool_use":
			call := readToolUse(b.start)
			call.Arguments = cmp.Or(string(b.deltas), call.Arguments)
			m.Calls = append(m.Calls, call)
		}
	}
	m.Text = text.String()
	return withStopReason(m, reason)
}

func withStopReason(m Message, reason string) (Reply, error) {
	switch reason {
	case "end_turn", "tool_use", "stop_sequence":
		return Reply{m, Finished}, nil
	case "refusal": // despite its name, this is when the provider's classifiers intervene
		return Reply{m, Filtered}, nil
	case "":
		return Reply{}, malformed("did not finish")
	}
	return Reply{m, Truncated}, nil
}
