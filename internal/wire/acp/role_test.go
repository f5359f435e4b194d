package acp

import (
	"testing"

	"crosswire/internal/wire/roletest"
)

func TestEachPartHasItsRole(t *testing.T) {
	roletest.Check(t, roleOf, map[string]string{
		"run":               `{"run_id":"handle:","session_id":"handle:","output":[{"parts":[{"content":"prose:"},{"content_type":"text/markdown","content":"prose:"},{"content_type":"application/json","content":"document:"},{"content_encoding":"base64","content":"file:"},{"content_url":"handle:"}]}]}`,
		"part event":        `{"type":"message.part","part":{"content_type":"text/plain","content":"prose:","metadata":{"url":"a","id":"b"}}}`,
		"generic event":     `{"type":"generic","generic":{"run_id":"a","text":"prose:","content_encoding":"base64","content":"b"}}`,
		"session":           `{"id":"handle:","history":["a"]}`,
		"text resource":     `{"content":"a"}`,
		"binary resource":   `{"content_encoding":"base64","content":"file:"}`,
		"error":             `{"message":"a","data":{"run_id":"b","text":"c","parts":[{"content":"d"}]}}`,
		"other wires' keys": `{"taskId":"a","nextCursor":"b","blob":"c"}`,
	})
}
