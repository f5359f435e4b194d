package anp

import (
	"testing"

	"crosswire/internal/wire/roletest"
)

func TestEachPartHasItsRole(t *testing.T) {
	roletest.Check(t, roleOf, map[string]string{
		"string result": `{"id":"handle:","result":"prose:"}`,
		"object result": `{"id":"handle:","result":{"id":"a","url":"b","blob":"c","result":"d","text":"prose:","data":{"text":"e"}}}`,
		"number result": `{"result":5}`,
		"error":         `{"error":{"message":"a","data":{"text":"b"}}}`,
	})
}
