package mcp

import (
	"fmt"
	"strings"
	"testing"
)

func TestPipedRequestsKeepTheirOrderAndFinish(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	lines := []string{request("0", methodInitialize, initializeParams), "", notice(notifyInitialized, "{}")}
	for i := range 50 {
		lines = append(lines, toolCall(fmt.Sprint(i+1), "{}"))
	}
	in := strings.Join(lines, "\r\n")
	var out logBuffer
	done := make(chan error)
	go func() {
		done <- ServeStdio(t.Context(), g.backend, alice, strings.NewReader(in), &out, g.limits, g.log)
	}()
	s.expect(methodInitialize).reply(initializeResult)
	s.expect(notifyInitialized)
	var calls []heard
	for i := range 50 {
		calls = append(calls, s.next())
		wantSame(t, calls[i].id(), fmt.Sprint(i+1))
	}
	calls[0].say(request("0", methodElicit, "{}"))
	wantText(t, s.next().text, "no longer connected")
	for _, h := range calls {
		h.reply("{}")
	}
	if err := await(t, done); err != nil || strings.Count(out.String(), `"result"`) != 51 {
		t.Errorf("ServeStdio = %v, and wrote %s", err, &out)
	}
	await(t, s.ended)
}

func TestChatterIsOnlyLogged(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	c := g.client("stdio")
	c.send(request("0", methodInitialize, initializeParams))
	h := s.next()
	for _, line := range []string{"Welcome to CRM 2.0", "[INFO] ready", `{"level":30,"id":0}`, "{ port: 80 }", "42"} {
		h.say(line)
	}
	h.reply(initializeResult)
	wantSame(t, c.next(), resultFrame("0", initializeResult))
	_ = g.backend.(*Relay).Close()
	wantText(t, g.logs.String(), "Welcome to CRM 2.0", `"started \x1b[2J"`)
	wantSame(t, g.gate.faulted(), "")
}

func TestRestartedChildHearsTheSetupAgain(t *testing.T) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	child := c.shakeHands(s)
	for _, step := range [][2]string{{methodSubscribe, "a"}, {methodSubscribe, "b"}, {methodUnsubscribe, "a"}} {
		c.send(request("1", step[0], `{"uri":"`+step[1]+`"}`))
		s.next().reply("{}")
		c.next()
	}
	child.die()
	h := s.expect(methodInitialize)
	wantSame(t, get(h.text, "params"), initializeParams)
	c.send(toolCall("2", "{}"))
	h.reply(initializeResult)
	s.expect(notifyInitialized)
	h = s.expect(methodSubscribe)
	wantText(t, h.text, `"b"`)
	h.reply("{}")
	s.expect(methodCallTool).reply("{}")
	wantSame(t, c.next(), resultFrame("2", "{}"))
}

func TestRestartsBackOff(t *testing.T) {
	s := newSupervisor(emptyRig(t).relay(childPeer("crash")), alice, nobody{})
	defer s.Close()
	s.failures = 8
	for _, want := range []string{"exit status 2", "(exit status 2); it is tried again in"} {
		_, err := s.Call(t.Context(), ownRequest(methodPing, nil))
		wantText(t, fmt.Sprint(err), want)
	}
}

func TestMissingCommandIsNamedWithoutItsArguments(t *testing.T) {
	_, err := emptyRig(t).relay(Peer{Name: "crm", Command: []string{"no-such-program", "--key=secret"}}).Probe(t.Context(), alice)
	wantSame(t, fmt.Sprint(err), `server "crm" failed: its command was not found`)
}

func TestTaskReportsProgressAfterItsCall(t *testing.T) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	c.send(request("1", methodCallTool, `{"name":"echo","task":{},"_meta":{"progressToken":9007199254740993}}`))
	h := s.next()
	h.reply(`{"task":{"taskId":"t"}}`)
	c.next()
	h.say(notice(notifyProgress, `{"progressToken":`+get(h.text, "params", "_meta", metaProgress)+`}`))
	wantText(t, c.next(), "9007199254740993")
}
