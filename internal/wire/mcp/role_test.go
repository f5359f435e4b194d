package mcp

import (
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/wire/jsonrpc"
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

func TestAToolsDefinitionGivesItsOutputSchemaAndItsClaim(t *testing.T) {
	list := jsondoc.MustParse([]byte(`{"id":1,"result":{"tools":[
		{"name":"read","outputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}},
		{"name":"write","annotations":{"readOnlyHint":"true"}}]}}`))
	tools := describe(jsonrpc.Frame{Value: list}, message.Response, subject{method: methodListTools}).Definitions
	if string(tools[0].Output.Raw()) != `{"type":"object"}` || tools[1].Output.Exists() {
		t.Errorf("the output schemas are %q and %q", tools[0].Output.Raw(), tools[1].Output.Raw())
	}
	req := jsonrpc.NewRequest([]byte("2"), methodCallTool, []byte(`{"name":"read"}`))
	if claims := describe(req, message.Request, subjectOf(Request{Frame: req})).ClaimsReadOnly; !claims(tools[0].Value) || claims(tools[1].Value) {
		t.Error("only the first tool claims to be read-only")
	}
}
