package mcp

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

func owning(t *testing.T, p Peer) Peer {
	store := must(ledger.Open(t.Context(), filepath.Join(t.TempDir(), "state"), ledger.Options{Scratch: true}))
	t.Cleanup(func() { _ = store.Close() })
	p.Owners = store
	return p
}

func related(id string) string { return `{"_meta":{"` + metaRelatedTask + `":{"taskId":` + id + `}}}` }

func TestEventsReachOnlyTheirTasksOwner(t *testing.T) {
	for _, wire := range []string{"stdio", "http"} {
		t.Run(wire, func(t *testing.T) {
			s := newPuppet(t, wire)
			c := newRig(t, owning(t, s.peer)).client("stdio")
			c.shakeHands(s)
			c.send(request("1", methodCallTool, `{"name":"echo","task":{}}`))
			h := s.next()
			h.say(notice(notifyTaskStatus, `{"taskId":"7"}`)) // before its handle
			id := get(c.next(), "params", "taskId")
			h.reply(`{"task":{"taskId":"7"}}`)
			wantSame(t, c.next(), resultFrame("1", `{"task":{"taskId":`+id+`}}`))
			if len(id) != 38 {
				t.Fatalf("the task's id is %s", id)
			}

			c.send(request("2", methodTaskResult, `{"taskId":`+id+`}`))
			h = s.next()
			h.say(notice(notifyTaskStatus, `{"taskId":"8"}`))
			h.say(notice(notifyLog, related(`"8"`)))
			h.say(request("5", methodElicit, related(`"8"`)))
			wantText(t, s.next().text, `"id":5`, "task not found")
			h.say(request("6", methodElicit, related(`"7"`)))
			wantSame(t, c.next(), request("6", methodElicit, related(id)))
			c.send(resultFrame("6", related(id)))
			wantSame(t, s.next().text, resultFrame("6", related(`"7"`)))

			h.say(request("7", methodTaskResult, `{"taskId":"the client's"}`))
			wantSame(t, c.next(), request("7", methodTaskResult, `{"taskId":"the client's"}`))
			c.send(resultFrame("7", related(`"the client's"`)))
			wantSame(t, s.next().text, resultFrame("7", related(`"the client's"`)))

			h.say(`{"jsonrpc":"2.0","id":2,"error":{"code":-32603,"message":"task 7 failed"}}`)
			wantText(t, c.next(), "task "+strings.Trim(id, `"`)+" failed")
		})
	}
}

func TestNewsOnAnotherStreamWaitsForTheHandle(t *testing.T) {
	s := newPuppet(t, "http")
	c := newRig(t, owning(t, s.peer)).client("stdio")
	c.shakeHands(s)
	c.send(request("1", methodRead, `{"uri":"a:b"}`))
	other := s.next()
	c.send(request("2", methodCallTool, `{"name":"echo","task":{}}`))
	h := s.next()
	other.say(notice(notifyTaskStatus, `{"taskId":"8"}`))
	other.say(notice(notifyTaskStatus, `{"taskId":"7"}`))
	h.reply(`{"task":{"taskId":"7"}}`)
	both := c.next() + c.next()
	if _, id, _ := strings.Cut(both, `"taskId":`); strings.Count(both, `"taskId":`+id[:38]) != 2 {
		t.Errorf("the client got %s", both)
	}
}

func TestASubscriptionLeavesOutForeignTasks(t *testing.T) {
	s := newPuppet(t, "http")
	c := newRig(t, owning(t, s.peer)).client("stdio")
	c.send(request("1", methodCallTool, `{"name":"echo",`+statelessMeta+`}`))
	s.next().reply(`{"resultType":"task","taskId":"7"}`)
	id := get(c.next(), "result", "taskId")
	c.send(request("2", methodListen, `{"notifications":{"taskIds":["8",`+id+`,"7"]},`+statelessMeta+`}`))
	h := s.next()
	wantSame(t, get(h.text, "params", "notifications"), `{"taskIds":["7"]}`)
	h.say(notice(notifyAcknowledged, `{"notifications":{"taskIds":["7"]}}`))
	wantSame(t, c.next(), notice(notifyAcknowledged, `{"notifications":{"taskIds":[`+id+`]}}`))
	h.say(notice(notifyTasks, `{"taskId":"7"}`))
	wantSame(t, c.next(), notice(notifyTasks, `{"taskId":`+id+`}`))
}

func TestEachCallersChildMayCountFromOne(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, owning(t, s.peer))
	ask := func(caller, method, params, result string) string {
		done := g.do(http.MethodPost, request("1", method, params), "Caller", caller)
		s.expect(method).reply(result)
		return await(t, done).body
	}
	ids := map[string]string{}
	for _, caller := range []string{"ann", "bob"} {
		ids[caller] = get(ask(caller, methodCallTool, `{"name":"echo","task":{}}`, `{"task":{"taskId":"1"}}`), "result", "task")
	}
	for caller, task := range ids {
		wantSame(t, ask(caller, methodGetTask, task, `{"taskId":"1"}`), resultFrame("1", task))
	}
	wantText(t, await(t, g.do(http.MethodPost, request("1", methodGetTask, ids["ann"]), "Caller", "bob")).body, "task not found")
}

func TestAnswersAreOutboundContent(t *testing.T) {
	const form, sample = `{"action":"accept","content":{"a":1}}`, `{"role":"assistant","content":{"type":"text","text":"hi"}}`
	for _, tc := range []struct {
		method, text, arguments string
		incidental              bool
	}{
		{methodElicit, resultFrame("1", form), form, true},
		{methodSample, resultFrame("1", sample), sample, true},
		{methodElicit, resultFrame("1", `{"action":"decline"}`), "", true},
		{methodPing, resultFrame("1", `{}`), "", true},
		{"", request("1", methodUpdateTask, `{"inputResponses":{"q":`+form+`}}`), `{"q":` + form + `}`, false},
		{"", notice(notifyCancelled, `{}`), "", true},
		{"", notice(methodCancelTask, `{}`), "", false},
		{"", notice("notifications/x", `{}`), "{}", false},
	} {
		m := described(tc.text, message.Request, tc.method)
		wantSame(t, fmt.Sprintln(tc.text, string(m.Arguments.Raw()), m.Incidental), fmt.Sprintln(tc.text, tc.arguments, tc.incidental))
	}
}
