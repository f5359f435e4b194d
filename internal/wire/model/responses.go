package model

import (
	"fmt"
	"slices"

	"crosswire/internal/jsondoc"
)

func writeResponsesRequest(name string, r Request) object {
	request := object{"model": name}
	setUnlessZero(request, "instructions", r.System)
	for _, m := range r.Messages {
		appendTo(request, "input", inputItems(m)...)
	}
	for _, t := range r.Tools {
		// This API takes a tool to be strict unless it is told otherwise.
		appendTo(request, "tools", with(writeTool(t, "parameters"), object{"type": "function", "strict": t.Strict}))
	}
	setUnlessZero(request, "max_output_tokens", r.MaxTokens)
	if r.Effort != "" {
		request["reasoning"] = object{"effort": r.Effort}
	}
	if r.OneCall {
		request["tool_choice"], request["parallel_tool_calls"] = "required", false
	}
	return request
}

func inputItems(m Message) (items []any) {
	switch {
	case m.Native != nil:
		return m.Native
	case m.Role == ToolResult:
		return []any{object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text}}
	case m.Text != "" || len(m.Calls) == 0:
		items = append(items, object{"role": m.Role, "content": m.Text})
	}
	for _, c := range m.Calls {
		items = append(items, functionCall(c))
	}
	return items
}

func functionCall(c Call) object {
	return object{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": c.Arguments}
}

func readFunctionCall(item jsondoc.Value) Call {
	return Call{item.Get("call_id").Str(), item.Get("name").Str(), item.Get("arguments").Str()}
}

func readResponsesRequest(request jsondoc.Value) Request {
	r := Request{
		System: request.Get("instructions").Str(), MaxTokens: number(request.Get("max_output_tokens")),
		OneCall: oneCall(request), Effort: request.Get("reasoning", "effort").Str(),
	}
	if input := request.Get("input"); input.Kind() == jsondoc.String {
		addMessage(&r, string(User), input.Str())
	}
	for item := range request.Get("input").Elems() {
		switch item.Get("type").Str() {
		case "function_call":
			addCall(&r, readFunctionCall(item))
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

func outputItems(a Answer) (items []object) {
	if a.Text != "" || len(a.Calls) == 0 {
		part := object{"type": "output_text", "text": a.Text, "annotations": []any{}}
		if a.Stop == Refused {
			part = object{"type": "refusal", "refusal": a.Text}
		}
		items = append(items, object{"type": "message", "id": "msg_" + a.ID, "role": "assistant", "status": "completed", "content": []object{part}})
	}
	for i, c := range a.Calls {
		items = append(items, with(functionCall(c), object{"id": fmt.Sprintf("fc_%s_%d", a.ID, i), "status": "completed"}))
	}
	return items
}

func writeResponsesReply(a Answer) object {
	response := object{
		"id": "resp_" + a.ID, "object": "response", "created_at": 0, "model": a.Model, "status": "completed",
		"output": outputItems(a), "parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{},
	}
	if reason := map[Stop]string{Truncated: "max_output_tokens", Filtered: "content_filter"}[a.Stop]; reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return response
}

func writeResponsesStream(a Answer) string {
	var all []object
	add := func(kind string, event object) {
		all = append(all, with(event, object{"type": "response." + kind, "sequence_number": len(all)}))
	}
	response := writeResponsesReply(a)
	add("created", object{"response": with(response, object{"status": "in_progress", "output": []any{}, "incomplete_details": nil})})
	for i, item := range outputItems(a) {
		at := object{"output_index": i, "item_id": item["id"]}
		if parts, ok := item["content"].([]object); ok {
			part, field := parts[0], "text"
			if a.Stop == Refused {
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

func readResponsesReply(answer jsondoc.Value) (Reply, error) {
	r := Reply{Message{Role: Assistant, Native: nativeParts(answer.Get("output"))}, Finished}
	var text []byte
	for item := range answer.Get("output").Elems() {
		switch item.Get("type").Str() {
		case "function_call":
			r.Calls = append(r.Calls, readFunctionCall(item))
		case "message":
			for part := range item.Get("content").Elems() {
				if text = append(text, part.Get("text").Str()+part.Get("refusal").Str()...); part.Get("type").Is("refusal") {
					r.Stop = Refused
				}
			}
		}
	}
	r.Text = string(text)
	switch failure := answer.Get("error"); {
	case failure.Get("code").Str() != "" || failure.Get("message").Str() != "":
		return Reply{}, readFailure(0, failure.Raw())
	case answer.Get("incomplete_details", "reason").Is("content_filter"):
		r.Stop = Filtered
	case answer.Get("status").Is("incomplete"):
		r.Stop = Truncated
	case !answer.Get("status").Is("completed"):
		return Reply{}, malformed("did not finish")
	}
	return r, nil
}

// readResponsesStream needs only the closing event, which repeats the whole answer.
func readResponsesStream(events []jsondoc.Value) (Reply, error) {
	for _, event := range slices.Backward(events) {
		switch event.Get("type").Str() {
		case "response.completed", "response.incomplete", "response.failed":
			return readResponsesReply(event.Get("response"))
		}
	}
	return Reply{}, malformed("did not finish")
}
