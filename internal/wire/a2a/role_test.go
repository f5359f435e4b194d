package a2a

import (
	"testing"

	"crosswire/internal/wire/roletest"
)

func TestEachPartHasItsRole(t *testing.T) {
	roletest.Check(t, roleOf, map[string]string{
		"task in 1.0":       `{"id":"handle:","result":{"task":{"id":"handle:","contextId":"handle:","artifacts":[{"artifactId":"handle:","name":"a","parts":[{"text":"prose:"},{"raw":"file:","filename":"b"},{"url":"handle:"}]}]}}}`,
		"message in 0.3":    `{"result":{"messageId":"handle:","taskId":"handle:","parts":[{"kind":"text","text":"prose:"},{"file":{"bytes":"file:"}},{"file":{"uri":"handle:"}}]}}`,
		"data part":         `{"message":{"parts":[{"data":{"id":"a","text":"b","url":"c","raw":"d"}}]}}`,
		"metadata":          `{"statusUpdate":{"taskId":"handle:","metadata":{"taskId":"a","bytes":"b","text":"prose:"}}}`,
		"list":              `{"tasks":[],"nextPageToken":"handle:"}`,
		"error":             `{"error":{"message":"a","data":{"taskId":"b"}}}`,
		"other wires' keys": `{"result":{"run_id":"a","nextCursor":"b","blob":"c","text":5}}`,
	})
}
