package tap

import (
	"encoding/json"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/model"
)

func readMessages(request jsondoc.Value) model.Request {
	choice := request.Get("tool_choice")
	r := model.Request{
		System: textOf(request.Get("system")), MaxTokens: number(request.Get("max_tokens")), Effort: request.Get("output_config", "effort").Str(),
		OneCall: choice.Get("type").Is("any") && choice.Get("disable_parallel_tool_use").Kind() == jsondoc.True,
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
				addCall(&r, model.Call{ID: block.Get("id").Str(), Name: block.Get("name").Str(), Arguments: string(block.Get("input").Raw())})
			}
		}
	}
	for tool := range request.Get("tools").Elems() {
		addTool(&r, tool, "input_schema")
	}
	return r
}

func contentBlocks(a scriptedAnswer) (blocks []object) {
	if a.Text != "" || len(a.Calls) == 0 {
		blocks = append(blocks, object{"type": "text", "text": a.Text})
	}
	for _, c := range a.Calls {
		input := json.RawMessage(c.Arguments)
		if !json.Valid(input) { // this format has no way to carry them
			input = json.RawMessage("{}")
		}
		blocks = append(blocks, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": input})
	}
	return blocks
}

func wholeMessage(a scriptedAnswer) object {
	reason := "end_turn"
	switch {
	case a.Stop == model.Truncated:
		reason = "max_tokens"
	case a.Stop == model.Filtered:
		reason = "refusal"
	case len(a.Calls) > 0:
		reason = "tool_use"
	}
	return object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": a.model, "content": contentBlocks(a),
		"stop_reason": reason, "stop_sequence": nil, "usage": object{"input_tokens": 0, "output_tokens": 0},
	}
}

func streamMessage(a scriptedAnswer) string {
	message := wholeMessage(a)
	all := []object{{"type": "message_start", "message": with(message, object{"content": []any{}, "stop_reason": nil})}}
	for i, block := range contentBlocks(a) {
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
