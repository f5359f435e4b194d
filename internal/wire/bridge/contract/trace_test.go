package contract_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestTraceIsReadInEachProtocol(t *testing.T) {
	for _, c := range []struct{ to, trace, want string }{
		{"a2a", "\ufeffevent: x\r\ndata: {\"result\":{\"statusUpdate\":{\"taskId\":\"t\",\"status\":{\"state\":\"TASK_STATE_INPUT_REQUIRED\"}}}}\r\n\r\n", "[{2 t input-required  []}]"},
		{"a2a@0.3", `{"result":{"kind":"task","id":"t","status":{"state":"failed"},"metadata":{"crosswire/losses":[{"kind":"k","feature":"f"}]}}}`, "[{1 t failed  [k:f]}]"},
		{"a2a", `{"error":{"code":-32001}}` + "\n" + `{"error":{"code":7}}`, "[{1   task-not-found []} {2   7 []}]"},
		{"mcp", `{"result":{"taskId":"t","status":"completed","result":{"isError":true}}}`, "[{1 t tool-error  []}]"},
		{"mcp", `{"method":"notifications/progress","params":{}}` + "\n" + `{"result":{"content":[]}}`, "[{2  completed  []}]"},
		{"acp", `{"type":"run.awaiting","run":{"run_id":"r","status":"awaiting"}}` + "\n" + `{"code":"not_found"}`, "[{1 r awaiting  []} {2   not_found []}]"},
		{"anp", `{"result":null}`, "[{1  result  []}]"},
		{"anp", "{}\n{", "t.jsonl:2: this line is not one JSON message"},
		{"acp", `{"result":{}}`, "t.jsonl holds no state or fault of acp@0.2"},
	} {
		trace, err := between(t, "a2a", c.to).ReadTrace(strings.NewReader(c.trace), "t.jsonl")
		if got := fmt.Sprint(trace); got != c.want && fmt.Sprint(err) != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.trace, got, err, c.want)
		}
	}
}

func FuzzTrace(f *testing.F) {
	f.Add(`data: {"result":{"content":[],"_meta":{"crosswire/losses":[{"kind":"capability-loss"}]}}}`)
	c := between(f, "a2a", "mcp")
	f.Fuzz(func(t *testing.T, text string) {
		trace, _ := c.ReadTrace(strings.NewReader(text), "t")
		for _, flag := range c.Monitor(trace) {
			if flag.Line < 1 || flag.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%+v is on no line", flag)
			}
		}
	})
}
