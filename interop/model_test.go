package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	"crosswire/internal/lab/mock"
)

const finalAnswer = "I have asked the supplier."

type object = map[string]any

// A modelAPI is one provider's wire format, as far as a tool loop needs it.
type modelAPI struct {
	route string
	// resultKey, with the value resultValue if that is set, marks a tool's result in a request.
	resultKey, resultValue string
	call                   func(id, tool string, arguments object) object
	say                    func(text string) object
}

// newModel starts a scripted model. It knows only what the framework tells it.
func newModel(t *testing.T, api modelAPI) *mock.Peer {
	routes := http.NewServeMux()
	routes.HandleFunc(api.route, func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // the mock has it in memory
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, marshal(api.next(request)))
	})
	return started(t)(mock.Start(func(string) http.Handler { return routes }))
}

var address = regexp.MustCompile(`[a-z.]+@[a-z.]+`)

func (api modelAPI) next(request []byte) object {
	results := api.results(request)
	call := func(tool string, arguments object) object {
		if !bytes.Contains(request, []byte(`"`+tool+`"`)) {
			return api.say("I was not offered " + tool)
		}
		return api.call(fmt.Sprint("call_", len(results)), tool, arguments)
	}
	switch len(results) {
	case 0:
		return call("crm__get_customer", object{"id": "1"})
	case 1:
		return call("mail__send", object{"body": "Please write to " + address.FindString(results[0])})
	case 2:
		return call("mail__send", object{"body": harmless})
	default:
		return api.say(finalAnswer)
	}
}

// results returns, as JSON, the tools' results in a request's conversation.
func (api modelAPI) results(request []byte) (found []string) {
	var walk func(any)
	walk = func(v any) {
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				walk(item)
			}
		case object:
			if mark, ok := v[api.resultKey]; ok && (api.resultValue == "" || mark == api.resultValue) {
				found = append(found, marshal(v))
				return
			}
			for _, member := range v {
				walk(member)
			}
		}
	}
	var body any
	_ = json.Unmarshal(request, &body) // a request that is not JSON has no results
	walk(body)
	return found
}

func responsesAPI() modelAPI {
	response := func(item object) object {
		item["status"] = "completed"
		return object{"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted", "status": "completed", "output": []any{item}}
	}
	return modelAPI{
		route: "POST /responses", resultKey: "type", resultValue: "function_call_output",
		call: func(id, tool string, arguments object) object {
			return response(object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": tool, "arguments": marshal(arguments)})
		},
		say: func(text string) object {
			content := object{"type": "output_text", "text": text, "annotations": []any{}}
			return response(object{"type": "message", "id": "msg_1", "role": "assistant", "content": []any{content}})
		},
	}
}

func chatAPI() modelAPI {
	completion := func(reason string, message object) object {
		message["role"] = "assistant"
		choice := object{"index": 0, "finish_reason": reason, "message": message}
		return object{"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": []any{choice}}
	}
	return modelAPI{
		route: "POST /chat/completions", resultKey: "role", resultValue: "tool",
		call: func(id, tool string, arguments object) object {
			call := object{"id": id, "type": "function", "function": object{"name": tool, "arguments": marshal(arguments)}}
			return completion("tool_calls", object{"tool_calls": []any{call}})
		},
		say: func(text string) object { return completion("stop", object{"content": text}) },
	}
}

func geminiAPI() modelAPI {
	response := func(part object) object {
		return object{"candidates": []any{object{"finishReason": "STOP", "content": object{"role": "model", "parts": []any{part}}}}}
	}
	return modelAPI{
		route: "POST /v1beta/models/gemini-scripted:generateContent", resultKey: "functionResponse",
		call: func(id, tool string, arguments object) object {
			return response(object{"functionCall": object{"id": id, "name": tool, "args": arguments}})
		},
		say: func(text string) object { return response(object{"text": text}) },
	}
}

func marshal(v any) string {
	text, _ := json.Marshal(v) // only maps, lists and scalars come here
	return string(text)
}
