package mcp

import (
	"testing"

	"crosswire/internal/message"
)

func wantFlow(t *testing.T, g *rig, method string, direction message.Direction, want string) {
	t.Helper()
	seen := g.gate.messages(method, direction)
	if len(seen) == 0 {
		t.Fatalf("the gate saw no %s %s", method, direction)
	}
	if got := seen[len(seen)-1].Caller.Flow; got != want {
		t.Errorf("%s %s is in the flow %q, want %q", method, direction, got, want)
	}
}

func TestMessagesOfACallJoinItsConversation(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, g *rig) {
		for _, id := range []string{"one", "two"} {
			c.send(request("1", methodCallTool, `{"name":"echo","_meta":{"progressToken":"p","sessionId":"`+id+`"}}`))
			h := s.next()
			h.say(notice(notifyProgress, `{"progressToken":"p","progress":1}`))
			c.next()
			h.say(request(`"`+id+`"`, methodElicit, "{}"))
			c.next()
			c.send(resultFrame(`"`+id+`"`, `{"action":"decline"}`))
			s.next()
			h.reply("{}")
			c.next()
			own, question := "alice/"+id, "alice/"+id
			if id == "two" && s.peer.URL == "" { // a child does not say whose question it is
				question = "alice"
			}
			wantFlow(t, g, methodCallTool, message.Request, own)
			wantFlow(t, g, notifyProgress, message.Response, own)
			wantFlow(t, g, methodElicit, message.Response, question)
			wantFlow(t, g, methodElicit, message.Request, question)
			wantFlow(t, g, methodCallTool, message.Response, own)
		}
	})
}

func TestATasksResultJoinsTheConversationThatReadsIt(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, owning(t, s.peer))
	c := g.client("stdio")
	c.shakeHands(s)
	ask := func(method, params, result, flow string) string {
		t.Helper()
		c.send(request("1", method, params))
		s.next().reply(result)
		reply := c.next()
		wantFlow(t, g, method, message.Response, flow)
		return reply
	}
	created := ask(methodCallTool, `{"name":"echo","task":{},"_meta":{"sessionId":"one"}}`, `{"task":{"taskId":"7"}}`, "alice/one")
	task := get(created, "result", "task")
	ask(methodTaskResult, task, `{"content":[]}`, "alice/one")
	ask(methodTaskResult, `{"_meta":{"sessionId":"two"},`+task[1:], `{"content":[]}`, "alice/two")
	ask(methodRead, `{"uri":"file:///a"}`, `{"contents":[]}`, "alice")
}
