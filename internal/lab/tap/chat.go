package tap

import (
	"cmp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/model"
)

func readChat(request jsondoc.Value) model.Request {
	r := model.Request{
		MaxTokens: cmp.Or(number(request.Get("max_completion_tokens")), number(request.Get("max_tokens"))),
		OneCall:   oneCall(request), Effort: request.Get("reasoning_effort").Str(),
	}
	for m := range request.Get("messages").Elems() {
		if m.Get("role").Is("tool") {
			addResult(&r, m.Get("tool_call_id"), m.Get("content"))
			continue
		}
		addMessage(&r, m.Get("role").Str(), textOf(m.Get("content")))
		for c := range m.Get("tool_calls").Elems() {
			addCall(&r, model.Call{ID: c.Get("id").Str(), Name: c.Get("function", "name").Str(), Arguments: c.Get("function", "arguments").Str()})
		}
	}
	for tool := range request.Get("tools").Elems() {
		addTool(&r, tool.Get("function"), "parameters")
	}
	return r
}

func chatChoice(a scriptedAnswer) (message object, reason string) {
	message, reason = object{"role": "assistant", "content": a.Text}, "stop"
	var calls []object
	for i, c := range a.Calls {
		calls = append(calls, object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}})
		message["tool_calls"], reason = calls, "tool_calls"
	}
	switch a.Stop {
	case model.Truncated:
		reason = "length"
	case model.Filtered:
		reason = "content_filter"
	case model.Refused:
		message["content"], message["refusal"] = nil, cmp.Or(a.Text, "refused")
	}
	return message, reason
}

func completion(a scriptedAnswer, kind string, choice object) object {
	choice["index"] = 0
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": 0, "model": a.model, "choices": []object{choice}}
}

func wholeChat(a scriptedAnswer) object {
	message, reason := chatChoice(a)
	return completion(a, "chat.completion", object{"message": message, "finish_reason": reason})
}

func streamChat(a scriptedAnswer) string {
	message, reason := chatChoice(a)
	return events([]object{
		completion(a, "chat.completion.chunk", object{"delta": message, "finish_reason": nil}),
		completion(a, "chat.completion.chunk", object{"delta": object{}, "finish_reason": reason}),
	}) + "data: [DONE]\n\n"
}
