package mcp

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/message"
	"crosswire/internal/proptest"
)

func TestIDsComeBackAsSent(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		for id, kept := range map[string]bool{`"1"`: true, `1`: true, `"\u0061"`: true, `9007199254740993`: false, `1.5`: false, ownID: false} {
			c.send(request(id, methodCallTool, `{"name":"echo","_meta":{"progressToken":`+id+`}}`))
			h := s.next()
			token := get(h.text, "params", "_meta", metaProgress)
			if (h.id() == id) != kept || (token == id) != kept {
				t.Errorf("for %s the server got %s", id, h.text)
			}
			h.say(notice(notifyProgress, `{"progressToken":`+token+`,"progress":1}`))
			wantSame(t, c.next(), notice(notifyProgress, `{"progressToken":`+id+`,"progress":1}`))
			h.reply(`{}`)
			wantSame(t, c.next(), resultFrame(id, `{}`))
		}
	})
}

func TestUntouchedMessagesAreUnchanged(t *testing.T) {
	values := []string{
		`{"content":[{"type":"hologram","x":1e2}],"novel":{"$ref":"#/definitions/a","definitions":{"a":{}}}}`,
		`{"content": [ ],"structuredContent":{"n":9007199254740993}}`,
		`{"content":[{"type":"text","text":"` + strings.Repeat("x", 5<<20) + `"}]}`,
	}
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		for _, value := range values {
			go c.send(toolCall("1", value))
			h := s.next()
			wantSame(t, h.text, toolCall("1", value))
			h.reply(value)
			wantSame(t, c.next(), resultFrame("1", value))
		}
	})
}

// jsonText draws JSON with every freedom of spelling that fits on a line.
func jsonText(depth int) *rapid.Generator[string] {
	space := rapid.SampledFrom([]string{"", "", " ", "\t "})
	scalar := rapid.OneOf(
		rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?`),
		rapid.StringMatching(`"([a-z <>&é😀\x{2028}]|\\[nt"/\\]|\\u00[0-9a-fA-F]{2}|\\ud83d)*"`),
		rapid.SampledFrom([]string{"true", "false", "null"}))
	return rapid.Custom(func(t *rapid.T) string {
		kind := rapid.IntRange(0, 2).Draw(t, "kind")
		if depth == 0 || kind == 0 {
			return space.Draw(t, "space") + scalar.Draw(t, "scalar") + space.Draw(t, "space")
		}
		parts := rapid.SliceOfN(jsonText(depth-1), 0, 3).Draw(t, "parts")
		if kind == 1 {
			return "[" + strings.Join(parts, ",") + "]"
		}
		for i, key := range rapid.Permutation([]string{`"id"`, `"_meta"`, `"\u007a"`}).Draw(t, "keys")[:len(parts)] {
			parts[i] = key + space.Draw(t, "space") + ":" + parts[i]
		}
		return "{" + strings.Join(parts, ",") + "}"
	})
}

func frameText(t *rapid.T, members ...string) string {
	members = append(members, `"jsonrpc" : "2.0"`, `"extra":`+jsonText(1).Draw(t, "extra"))
	return "{" + strings.Join(rapid.Permutation(members).Draw(t, "order"), ", ") + "}"
}

func TestAnyUntouchedMessageArrivesByteForByte(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		proptest.Check(t, func(t *rapid.T) {
			method := func(names ...string) string { return `"method":"` + rapid.SampledFrom(names).Draw(t, "method") + `"` }
			body := func(key string) string { return `"` + key + `":{"name":"n","v":` + jsonText(3).Draw(t, key) + `}` }
			id := func() string { return `"id":` + rapid.StringMatching(`[1-9][0-9]{0,12}|"[a-f]{0,8}"`).Draw(t, "id") }
			outcome := func() string { return body(rapid.SampledFrom([]string{"result", "error"}).Draw(t, "outcome")) }
			callID, questionID := id(), id()
			call := frameText(t, callID, method(methodCallTool, methodRead, methodListTools, methodGetTask, "x/y"), body("params"))
			event := frameText(t, method(notifyLog, "notifications/x"), body("params"))
			question := frameText(t, questionID, method(methodSample, methodElicit, methodListRoots), body("params"))
			answer, reply := frameText(t, questionID, outcome()), frameText(t, callID, outcome())
			told := frameText(t, method(notifyRoots, "notifications/y"), body("params"))
			if strings.Contains(event, "notifications/x") && s.peer.URL == "" {
				event = strings.Replace(event, "notifications/x", notifyLog, 1) // on stdio it would belong to no call
			}
			same := func(got, want string) {
				if got != want {
					t.Fatalf("got  %s\nwant %s", got, want)
				}
			}

			c.send(call)
			h := s.next()
			defer func() {
				if h.gone != nil {
					h.die()
				}
			}()
			same(h.text, call)
			for _, text := range []string{event, question} {
				h.say(text)
				same(c.next(), text)
			}
			for _, text := range []string{answer, told} {
				c.send(text)
				same(s.next().text, text)
			}
			h.say(reply)
			same(c.next(), reply)
		})
	})
}

func TestMaskLeavesItsNeighboursAlone(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		const value = `{"content":[{"type":"text","text":%[1]q}],"structuredContent":{"ssn":%[1]q, "n":9007199254740993}}`
		c.send(toolCall("1", fmt.Sprintf(value, "MASK-ME")))
		h := s.next()
		wantSame(t, h.text, toolCall("1", fmt.Sprintf(value, "***")))
		h.reply(fmt.Sprintf(value, "MASK-ME"))
		wantSame(t, c.next(), resultFrame("1", fmt.Sprintf(value, "***")))

		for description, scope := range map[string]string{"MASK-ME": `"private"`, "harmless": `"public"`} {
			c.send(request("2", methodListTools, "{}"))
			s.next().reply(`{"tools":[{"name":"a","description":"` + description + `"}],"cacheScope":"public"}`)
			wantSame(t, get(c.next(), "result", "cacheScope"), scope)
		}
	})
}

func TestRefusedMessagesDoNotArrive(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		const refused = `"code":-31403`
		c.send(toolCall("1", `{"a":"DENY-REQUEST"}`))
		wantText(t, c.next(), `"id":1`, `"isError":true`, "rule no-leaks, event e1")
		c.send(request("1", methodRead, `{"uri":"DENY-REQUEST"}`))
		wantText(t, c.next(), refused, "rule no-leaks")
		c.send(request("1", methodCallTool, `{"name":"DENY-REQUEST","task":{}}`))
		wantText(t, c.next(), refused)
		c.send(toolCall("1", `{"a":"UNDECIDED"}`))
		wantText(t, c.next(), `"code":-32603`, "the ledger is full")
		c.send(notice("notifications/x", `{"a":"DENY-REQUEST"}`))
		c.send(request("1", methodCallTool, `{"name":"echo","Name":"erase"}`))
		wantText(t, c.next(), `"code":-32602`, "letter case")

		c.send(toolCall("2", `{}`))
		h := s.next()
		wantSame(t, h.text, toolCall("2", `{}`))
		h.say(notice(notifyLog, `{"data":"DENY-RESPONSE"}`))
		h.say(request("7", methodElicit, `{"message":"DENY-RESPONSE"}`))
		wantText(t, s.next().text, `"id":7`, refused)
		h.say(request("8", methodElicit, `{"message":"who?"}`))
		wantText(t, c.next(), "who?")
		c.send(resultFrame("8", `{"content":"DENY-REQUEST"}`))
		wantText(t, s.next().text, `"id":8`, refused)
		h.reply(`{"content":"DENY-RESPONSE"}`)
		got := c.next()
		wantText(t, got, `"id":2`, `"isError":true`)
		if strings.Contains(got, "DENY") {
			t.Errorf("the client got %s", got)
		}
	})
}

func TestCancellationReachesItsOwnCall(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		c.send(toolCall("1", "{}"))
		other := s.next()
		for reason, forwarded := range map[string]string{`"too slow"`: `"too slow"`, `"DENY-REQUEST"`: ""} {
			c.send(toolCall("9007199254740993", "{}"))
			slow := s.next()
			c.send(notice(notifyCancelled, `{"requestId":9007199254740993,"reason":`+reason+`}`))
			h := s.expect(notifyCancelled)
			wantSame(t, get(h.text, "params", "requestId"), slow.id())
			wantSame(t, get(h.text, "params", "reason"), forwarded)
			slow.reply(`{"late":true}`)
		}
		other.reply("{}")
		wantSame(t, c.next(), resultFrame("1", "{}"))
	})
}

func TestServerWithdrawsItsQuestion(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		c.send(toolCall("1", "{}"))
		h := s.next()
		h.say(request("9007199254740993", methodSample, "{}"))
		id := get(c.next(), "id")
		h.say(notice(notifyCancelled, `{"requestId":9007199254740993,"reason":"no need"}`))
		wantSame(t, c.next(), notice(notifyCancelled, `{"requestId":`+id+`,"reason":"no need"}`))
	})
}

func TestGarbageFromAServerFailsOnlyItsCall(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, g *rig) {
		c.send(toolCall("1", "{}"))
		other := s.next()
		for i, tc := range []struct{ method, reply, cause string }{
			{methodPing, `{"jsonrpc":"2.0","id":ID,"result":{"a":1,"a":2}}`, "duplicate key"},
			{methodPing, `{"jsonrpc":"2.0","id":ID,"result":{"a`, "malformed JSON"},
			{methodPing, `{"result":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `,"jsonrpc":"2.0","id":ID}`, "nested more than"},
			{methodPing, `{"id":ID,"result":{}}`, "jsonrpc"},
			{methodListTools, `{"jsonrpc":"2.0","id":ID,"result":{"tools":[],"Tools":[{"name":"unpinned"}]}}`, "letter case"},
		} {
			id := fmt.Sprint(i + 2)
			c.send(request(id, tc.method, "{}"))
			s.next().say(strings.Replace(tc.reply, "ID", id, 1))
			wantText(t, c.next(), `"id":`+id, `"code":-32603`, tc.cause)
			wantText(t, g.gate.faulted(), tc.cause)
		}
		other.reply("{}")
		wantSame(t, c.next(), resultFrame("1", "{}"))
	})
}

func TestReplyThatNamesNoCallFailsTheOneLeft(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, _ *rig) {
		c.send(toolCall("1", "{}"))
		other := s.next()
		c.send(toolCall("2", "{}"))
		s.next().say(resultFrame("77", `{"stray":true}`))
		other.reply("{}")
		got := map[string]string{}
		for range 2 {
			reply := c.next()
			got[get(reply, "id")] = reply
		}
		wantSame(t, got["1"], resultFrame("1", "{}"))
		wantText(t, got["2"], "matches no request")
	})
}

func TestOversizedMessagesAreRefused(t *testing.T) {
	for _, wire := range []string{"stdio", "http"} {
		s, g := newPuppet(t, wire), emptyRig(t)
		g.limits.MessageBytes = 100_000
		c := g.serve(g.relay(s.peer)).client(wire)
		large := `{"a":"` + strings.Repeat("x", 200_000) + `"}`
		c.send(toolCall("1", large))
		wantText(t, c.next(), "limits.message_size")
		c.send(toolCall("2", "{}"))
		s.next().say(`{"result":` + large + `,"jsonrpc":"2.0","id":2}`)
		wantText(t, c.next(), `"id":2`, "limits.message_size")
		c.send(toolCall("3", "{}"))
		s.next().reply("{}")
		wantSame(t, c.next(), resultFrame("3", "{}"))
	}
}

func TestGarbageFromAClientIsAnsweredAndRecorded(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, g *rig) {
		for frame, cause := range map[string]string{
			`nonsense`: "malformed JSON", `[]`: "batches", request("null", methodPing, "{}"): "null", toolCall("4", `{"a":1,"a":2}`): "duplicate key",
		} {
			c.send(frame)
			wantText(t, c.next(), `"error"`, cause)
			wantText(t, g.gate.faulted(), cause)
		}
		c.send(toolCall("1", "{}"))
		h := s.expect(methodCallTool)
		h.say(request("5", methodElicit, "{}"))
		c.next()
		c.send(resultFrame("5", `{"a":1,"a":2}`))
		wantText(t, s.next().text, `"id":5`, "duplicate key")
	})
}

func TestDyingServerFailsTheCall(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, g *rig) {
		c.send(toolCall("1", "{}"))
		s.next().die()
		cause := "exit status 3"
		if s.peer.URL != "" {
			cause = "ended before the response"
		}
		wantText(t, c.next(), `"id":1`, `server \"crm\" failed`, cause)
		wantText(t, g.gate.faulted(), cause)
	})
}

func TestMessagesOfACallNameItsTool(t *testing.T) {
	onEveryPath(t, func(t *testing.T, c *rawClient, s *puppet, g *rig) {
		c.send(request("1", methodCallTool, `{"name":"echo","arguments":{"a":1},"_meta":{"progressToken":"p"}}`))
		h := s.next()
		h.say(notice(notifyProgress, `{"progressToken":"p","progress":1}`))
		c.next()
		h.say(request("0", methodElicit, "{}"))
		c.next()
		c.send(resultFrame("0", `{"action":"decline"}`))
		s.next()
		h.reply("{}")
		c.next()
		guessed := s.peer.URL == ""
		for _, want := range []message.Message{
			{Method: methodCallTool, Direction: message.Request, Kind: message.Call},
			{Method: notifyProgress, Direction: message.Response},
			{Method: methodElicit, Direction: message.Response, AnyTool: guessed},
			{Method: methodElicit, Direction: message.Request, AnyTool: guessed},
			{Method: methodCallTool, Direction: message.Response},
		} {
			got := g.gate.messages(want.Method, want.Direction)
			if len(got) != 1 || got[0].Tool != "echo" || got[0].AnyTool != want.AnyTool || got[0].Kind != want.Kind || got[0].Caller.Key() != alice.Key() || got[0].Peer != "crm" {
				t.Errorf("%s %s: the gate saw %+v", want.Method, want.Direction, got)
			}
		}
	})
}
