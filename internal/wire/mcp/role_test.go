package mcp

import (
	"testing"

	"crosswire/internal/wire/roletest"
)

func TestEachPartHasItsRole(t *testing.T) {
	roletest.Check(t, roleOf, map[string]string{
		"tool result":       `{"id":"handle:","result":{"content":[{"type":"text","text":"prose:"},{"type":"image","mimeType":"image/png","data":"file:"},{"type":"resource_link","uri":"handle:","name":"a"}]}}`,
		"structured result": `{"result":{"structuredContent":{"id":"a","text":"b","uri":"c","blob":"d","image":{"mimeType":"e","data":"f"}}}}`,
		"resources":         `{"result":{"contents":[{"uri":"handle:","text":"prose:"},{"uri":"handle:","blob":"file:"}]}}`,
		"templates":         `{"result":{"resourceTemplates":[{"uriTemplate":"handle:","description":"a"}],"nextCursor":"handle:"}}`,
		"task":              `{"result":{"task":{"taskId":"handle:","statusMessage":"a"},"requestState":"handle:"}}`,
		"call":              `{"params":{"name":"a","arguments":{"id":"b","url":"c","text":"prose:"},"_meta":{"progressToken":"handle:"}}}`,
		"elicitation":       `{"params":{"mode":"url","url":"handle:","message":"a"}}`,
		"sampling":          `{"params":{"messages":[{"content":{"text":"prose:"}}],"metadata":{"id":"a"}}}`,
		"cancellation":      `{"params":{"requestId":"handle:","reason":"a"}}`,
		"error":             `{"error":{"message":"a","data":{"uri":"b","text":"c"}}}`,
		"log entry":         `{"params":{"level":"info","data":"a"}}`,
		"other wires' keys": `{"result":{"run_id":"a","contextId":"b","bytes":"c","text":5}}`,
	})
}
