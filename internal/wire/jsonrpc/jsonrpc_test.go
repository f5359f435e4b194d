package jsonrpc

import (
	"strings"
	"testing"
)

func TestAmbiguousFramesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                       "batches",
		`{"id":1,"method":"ping"}`: `"jsonrpc"`,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`:                      `"id"`,
		`{"jsonrpc":"2.0","id":1,"method":7}`:                            `"method"`,
		`{"jsonrpc":"2.0","id":1,"method":"ping","result":{}}`:           "both",
		`{"jsonrpc":"2.0","id":1}`:                                       "exactly one",
		`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`: "letter case",
		`{"jsonrpc":"2.0","id":1,"method":"a","params":{},"paramſ":{}}`:  "letter case",
	} {
		if _, err := Parse([]byte(text), 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%s) = %v, want %q", text, err, want)
		}
	}
}

func TestAnAnswerRepeatsTheIDAsSent(t *testing.T) {
	for _, id := range []string{`"1"`, `1`, `9007199254740993`, `1.50`} {
		f, err := Parse([]byte(`{"jsonrpc":"2.0","id":`+id+`,"method":"ping"}`), 8)
		if err != nil || !f.IsRequest() {
			t.Fatalf("id %s: %v", id, err)
		}
		got := NewError(f.ID().Raw(), Errorf(CodeInternal, "a %q", "b"))
		want := `{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32603,"message":"a \"b\""}}`
		if string(got.Raw()) != want || !got.IsResponse() {
			t.Errorf("got %s, want %s", got.Raw(), want)
		}
	}
}
