package tap

import (
	"fmt"
	"maps"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/model"
)

func readResponses(request jsondoc.Value) model.Request {
	r := model.Request{
		System: request.Get("instructions").Str(), MaxTokens: number(request.Get("max_output_tokens")),
		OneCall: oneCall(request), Effort: request.Get("reasoning", "effort").Str(),
	}
	if input := request.Get("input"); input.Kind() == jsondoc.String {
		addMessage(&r, string(model.User), input.Str())
	}
	for item := range request.Get("input").Elems() {
		switch item.Get("type").Str() {
		case "function_call":
			addCall(&r, model.Call{ID: item.Get("call_id").Str(), Name: item.Get("name").Str(), Arguments: item.Get("arguments").Str()})
		case "function_call_output":
			addResult(&r, item.Get("call_id"), item.Get("output"))
		case "message", "":
			addMessage(&r, item.Get("role").Str(), textOf(item.Get("content")))
		}
	}
	for tool := range request.Get("tools").Elems() {
		addTool(&r, tool, "parameters")
	}
	return r
}

func outputItems(a scriptedAnswer) (items []object) {
	if a.Text != "" || len(a.Calls) == 0 {
		part := object{"type": "output_text", "text": a.Text, "annotations": []any{}}
		if a.Stop == model.Refused {
			part = object{"type": "refusal", "refusal": a.Text}
		}
		items = append(items, object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "status": "completed", "content": []object{part}})
	}
	for i, c := range a.Calls {
		items = append(items, object{
			"type": "function_call", "id": fmt.Sprintf("fc_%s_%d", a.id, i), "status": "completed",
			"call_id": c.ID, "name": c.Name, "arguments": c.Arguments,
		})
	}
	return items
}

func wholeResponse(a scriptedAnswer) object {
	response := object{
		"id": "resp_" + a.id, "object": "response", "created_at": 0, "model": a.model, "status": "completed",
		"output": outputItems(a), "parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{},
	}
	if reason := map[model.Stop]string{model.Truncated: "max_output_tokens", model.Filtered: "content_filter"}[a.Stop]; reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return response
}

func streamResponse(a scriptedAnswer) string {
	var all []object
	add := func(kind string, event object) {
		all = append(all, with(event, object{"type": "response." + kind, "sequence_number": len(all)}))
	}
	response := wholeResponse(a)
	add("created", object{"response": with(response, object{"status": "in_progress", "output": []any{}, "incomplete_details": nil})})
	for i, item := range outputItems(a) {
		at := object{"output_index": i, "item_id": item["id"]}
		if parts, ok := item["content"].([]object); ok {
			part, field := parts[0], "text"
			if a.Stop == model.Refused {
				field = "refusal"
			}
			at["content_index"] = 0
			add("output_item.added", object{"output_index": i, "item": with(item, object{"status": "in_progress", "content": []any{}})})
			add("content_part.added", with(at, object{"part": with(part, object{field: ""})}))
			add(fmt.Sprint(part["type"], ".delta"), with(at, object{"delta": a.Text, "logprobs": []any{}}))
			add(fmt.Sprint(part["type"], ".done"), with(at, object{field: a.Text, "logprobs": []any{}}))
			add("content_part.done", with(at, object{"part": part}))
		} else {
			add("output_item.added", object{"output_index": i, "item": with(item, object{"status": "in_progress", "arguments": ""})})
			add("function_call_arguments.delta", with(at, object{"delta": item["arguments"]}))
			add("function_call_arguments.done", with(at, object{"name": item["name"], "arguments": item["arguments"]}))
		}
		add("output_item.done", object{"output_index": i, "item": item})
	}
	add(fmt.Sprint(response["status"]), object{"response": response})
	return events(all)
}

// with returns a copy of o that has the members of changes.
func with(o, changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}
