package mcp

import (
	"testing"

	"crosswire/internal/message"
)

func TestAReplyKnowsWhatWasAsked(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, owning(t, s.peer))
	c := g.client("stdio")
	c.shakeHands(s)
	ask := func(method, params, result, want string) string {
		t.Helper()
		c.send(request("1", method, params))
		s.next().reply(result)
		reply := c.next()
		replies := g.gate.messages(method, message.Response)
		if got := string(replies[len(replies)-1].Asked.Raw()); got != want {
			t.Errorf("the reply to %s was asked %q, want %q", method, got, want)
		}
		return reply
	}
	ask(methodRead, `{"uri":"file:///a.go"}`, `{"contents":[]}`, `{"uri":"file:///a.go"}`)
	created := ask(methodCallTool, `{"name":"echo","arguments":{"path":"b.go"},"task":{}}`, `{"task":{"taskId":"7"}}`, `{"path":"b.go"}`)
	ask(methodTaskResult, get(created, "result", "task"), `{"content":[]}`, `{"path":"b.go"}`)
}
