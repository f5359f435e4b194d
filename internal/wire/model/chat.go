package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
)

func writeChatRequest(name string, r Request) object {
	messages := []object{}
	if r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	for _, m := range r.Messages {
		message := object{"role": m.Role, "content": m.Text}
		setUnlessZero(message, "tool_call_id", m.CallID)
		for _, c := range m.Calls {
			appendTo(message, "tool_calls", chatCall(c))
		}
		messages = append(messages, message)
	}
	request := object{"model": name, "messages": messages}
	for _, t := range r.Tools {
		appendTo(request, "tools", object{"type": "function", "function": writeTool(t, "parameters")})
	}
	setUnlessZero(request, "max_tokens", r.MaxTokens) // not every server knows max_completion_tokens
	setUnlessZero(request, "reasoning_effort", r.Effort)
	if r.OneCall {
		request["tool_choice"], request["parallel_tool_calls"] = "required", false
	}
	return request
}

func chatCall(c Call) object {
	return object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}}
}

func readChatCall(c jsondoc.Value) Call {
	call := Call{c.Get("id").Str(), c.Get("function", "name").Str(), c.Get("function", "arguments").Str()}
	if arguments := c.Get("function", "arguments"); arguments.Kind() == jsondoc.Object { // as some local servers write them
		call.Arguments = string(arguments.Raw())
	}
	return call
}

func readChatRequest(request jsondoc.Value) Request {
	r := Request{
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
			addCall(&r, readChatCall(c))
		}
	}
	for tool := range request.Get("tools").Elems() {
		addTool(&r, tool.Get("function"), "parameters")
	}
	return r
}

func chatChoice(a Answer) (message object, reason string) {
	message, reason = object{"role": "assistant", "content": a.Text}, "stop"
	for i, c := range a.Calls {
		appendTo(message, "tool_calls", with(chatCall(c), object{"index": i}))
		reason = "tool_calls"
	}
	switch a.Stop {
	case Truncated:
		reason = "length"
	case Filtered:
		reason = "content_filter"
	case Refused:
		message["content"], message["refusal"] = nil, cmp.Or(a.Text, "refused")
	}
	return message, reason
}

func completion(a Answer, kind string, choice object) object {
	choice["index"] = 0
	return object{"id": "chatcmpl-" + a.ID, "object": kind, "created": 0, "model": a.Model, "choices": []object{choice}}
}

func writeChatReply(a Answer) object {
	message, reason := chatChoice(a)
	return completion(a, "chat.completion", object{"message": message, "finish_reason": reason})
}

func writeChatStream(a Answer) string {
	message, reason := chatChoice(a)
	return events([]object{
		completion(a, "chat.completion.chunk", object{"delta": message, "finish_reason": nil}),
		completion(a, "chat.completion.chunk", object{"delta": object{}, "finish_reason": reason}),
	}) + "data: [DONE]\n\n"
}

func readChatReply(answer jsondoc.Value) (Reply, error) { return readChoices("message", answer) }

func readChatStream(chunks []jsondoc.Value) (Reply, error) { return readChoices("delta", chunks...) }

// readChoices joins what the first choice of each chunk holds under key. A
// whole answer is read as a stream of one chunk.
func readChoices(key string, chunks ...jsondoc.Value) (Reply, error) {
	var text, refusal strings.Builder
	calls := partialCalls{}
	reason, found := "", false
	for _, chunk := range chunks {
		for choice := range chunk.Get("choices").Elems() {
			if number(choice.Get("index")) != 0 {
				continue
			}
			reason, found = cmp.Or(choice.Get("finish_reason").Str(), reason), true
			text.WriteString(textOf(choice.Get(key, "content")))
			refusal.WriteString(choice.Get(key, "refusal").Str())
			for i, c := range slices.Collect(choice.Get(key, "tool_calls").Elems()) {
				if index, ok := c.Get("index").Int(); ok && key == "delta" {
					i = int(index)
				}
				calls.add(i, readChatCall(c))
			}
			break
		}
	}
	r := Reply{Message{Role: Assistant, Text: cmp.Or(text.String(), refusal.String()), Calls: calls.joined()}, Finished}
	switch {
	case !found:
		return Reply{}, malformed("has no choices")
	case reason == "", reason == "error":
		return Reply{}, malformed("did not finish")
	case reason == "content_filter":
		r.Stop = Filtered
	case refusal.Len() > 0:
		r.Stop = Refused
	case reason == "length":
		r.Stop = Truncated
	}
	return r, nil
}

// partialCalls gathers calls that arrive in pieces, by their index in the answer.
type partialCalls map[int]*partialCall

type partialCall struct {
	id              string
	name, arguments []byte
}

func (p partialCalls) add(index int, piece Call) {
	c := cmp.Or(p[index], new(partialCall))
	c.id, c.name, c.arguments = cmp.Or(piece.ID, c.id), append(c.name, piece.Name...), append(c.arguments, piece.Arguments...)
	p[index] = c
}

func (p partialCalls) joined() (calls []Call) {
	for _, i := range slices.Sorted(maps.Keys(p)) {
		calls = append(calls, Call{p[i].id, string(p[i].name), string(p[i].arguments)})
	}
	return calls
}
