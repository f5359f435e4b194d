package model

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// ReadAnswer reads a whole HTTP answer in the wire format of a provider, which
// may be an event stream. Its errors are of type *Failure.
func ReadAnswer(format Provider, status int, streamed bool, body []byte) (Reply, error) {
	if status != http.StatusOK {
		return Reply{}, readFailure(status, body)
	}
	var events []jsondoc.Value
	if streamed {
		for reader := transport.NewEventReader(bytes.NewReader(body), len(body)+1); ; {
			event, err := reader.Next()
			if err != nil {
				break
			}
			doc, err := jsondoc.Parse(event.Data, jsondoc.DefaultDepth)
			if doc.Get("type").Is("error") || doc.Get("error").Kind() == jsondoc.Object {
				return Reply{}, readFailure(0, event.Data)
			} else if err == nil {
				events = append(events, doc)
			}
		}
		body = nil
	}
	switch format {
	case OpenAI:
		return assemble(body, events, addResponseEvent, readResponse)
	case Anthropic:
		return assemble(body, events, addMessageEvent, readMessage)
	}
	var chunks openai.ChatCompletionAccumulator
	return assemble(body, events, func(answer *openai.ChatCompletion, event jsondoc.Value) error {
		var chunk openai.ChatCompletionChunk
		err := json.Unmarshal(event.Raw(), &chunk)
		if chunk.ID = "any"; err == nil && !chunks.AddChunk(chunk) { // some servers change the id as they go
			err = malformed("has chunks that do not fit together")
		}
		*answer = chunks.ChatCompletion
		return err
	}, readChat)
}

// assemble reads an answer from its body, or else from its events.
func assemble[T any](body []byte, events []jsondoc.Value, add func(*T, jsondoc.Value) error, read func(*T) (Reply, error)) (Reply, error) {
	answer := new(T)
	if body != nil && json.Unmarshal(body, answer) != nil {
		return Reply{}, malformed("is not JSON of the provider's form")
	}
	for _, event := range events {
		if add(answer, event) != nil {
			return Reply{}, malformed("has an event that is not of the provider's form")
		}
	}
	return read(answer)
}

func addResponseEvent(answer *responses.Response, event jsondoc.Value) error {
	switch event.Get("type").Str() {
	case "response.completed", "response.incomplete", "response.failed":
		return json.Unmarshal(event.Get("response").Raw(), answer)
	}
	return nil
}

func addMessageEvent(answer *anthropic.Message, raw jsondoc.Value) error {
	var event anthropic.MessageStreamEventUnion
	if err := json.Unmarshal(raw.Raw(), &event); err != nil {
		return err
	}
	return answer.Accumulate(event)
}
