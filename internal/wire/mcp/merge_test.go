package mcp

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func (g *rig) named(name string, p Peer) *Relay {
	p.Name = name
	return g.relay(p)
}

func (g *rig) merge(relays ...*Relay) *rig {
	return g.serve(Merge(func() []*Relay { return relays }, g.log))
}

func TestMergedServersWorkBesideAMissingOne(t *testing.T) {
	t.Parallel()
	for _, client := range []string{lastStateful, firstStateless} {
		for _, front := range []string{"stdio", "http"} {
			t.Run(client+" "+front, func(t *testing.T) {
				t.Parallel()
				g := emptyRig(t)
				g.merge(g.named("old", sdkPeer(t, "stdio", lastStateful)), g.named("new", sdkPeer(t, "http", firstStateless)),
					g.named("gone", Peer{Command: []string{"no-such-program"}}))
				c := g.connect(front, client)
				c.exercise("old__", lastStateful)
				c.exercise("new__", firstStateless)
				wantText(t, c.InitializeResult().Instructions, `Server "gone" is not available: its command was not found`)
				wantText(t, fmt.Sprint(must(c.ListTools(t.Context(), nil)).Meta[metaUnavailable]), "gone:its command was not found")
				wantText(t, g.logs.String(), "peer=gone")
			})
		}
	}
}

func TestMergedNamesAreSafeAndDistinct(t *testing.T) {
	safe := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	name := rapid.StringMatching(`[ab_.é-]{1,4}|[ab_]{38,70}`)
	proptest.Check(t, func(t *rapid.T) {
		peers := rapid.SliceOfNDistinct(name, 2, 2, rapid.ID).Draw(t, "peers")
		m, tool := &member{prefix: namePrefix(peers[0]), aliases: map[string]string{}}, name.Draw(t, "tool")
		alias := m.alias(tool)
		original, _ := m.original(alias)
		if merged := m.prefix + alias; !safe.MatchString(merged) || original != tool || strings.HasPrefix(merged, namePrefix(peers[1])) {
			t.Fatalf("%q is merged as %q and restored as %q", tool, merged, original)
		}
	})
}

func TestRespelledNameWorksOnAnotherConnection(t *testing.T) {
	s, g, long := newPuppet(t, "http"), emptyRig(t), strings.Repeat("t", 60)
	g.merge(g.named("a.b", s.peer))
	tools := `{"tools":[{"name":"` + long + `"}]}`
	c := g.client("stdio")
	c.send(request("1", methodListTools, "{}"))
	s.next().reply(tools)
	name := regexp.MustCompile(`"name":("[A-Za-z0-9_-]{1,64}")`).FindStringSubmatch(c.next())[1]
	g.client("stdio").send(request("1", methodCallTool, `{"name":`+name+`}`))
	s.expect(methodListTools).reply(tools)
	wantSame(t, s.next().text, request("1", methodCallTool, `{"name":"`+long+`"}`))
}

func TestMergedQuestionsAndTasksFindTheirServer(t *testing.T) {
	a, b, g := newPuppet(t, "stdio"), newPuppet(t, "stdio"), emptyRig(t)
	c := g.merge(g.named("a", a.peer), g.named("b", b.peer)).client("stdio")
	var asked []string
	var calls []heard
	for i, s := range []*puppet{a, b} {
		c.send(request(fmt.Sprint(i), methodCallTool, `{"name":"`+"ab"[i:i+1]+`__echo"}`))
		calls = append(calls, s.next())
		calls[i].say(request("0", methodElicit, "{}"))
		asked = append(asked, get(c.next(), "id"))
	}
	c.send(resultFrame(asked[1], `{"for":"b"}`))
	c.send(resultFrame(asked[0], `{"for":"a"}`))
	wantSame(t, a.next().text, resultFrame("0", `{"for":"a"}`))
	wantSame(t, b.next().text, resultFrame("0", `{"for":"b"}`))

	calls[1].reply(`{"task":{"taskId":"7"}}`)
	c.send(request("3", methodGetTask, get(c.next(), "result", "task")))
	wantSame(t, b.next().text, request("3", methodGetTask, `{"taskId":"7"}`))
	c.send(toolCall("4", "{}"))
	wantText(t, c.next(), `"code":-32602`, "a__, b__")
}

func TestResourceGoesOnlyToTheOneServerThatOffersIt(t *testing.T) {
	g := emptyRig(t)
	c := g.merge(g.named("a", sdkPeer(t, "http", lastStateful)), g.named("b", sdkPeer(t, "http", lastStateful))).client("stdio")
	c.send(request("0", methodInitialize, initializeParams))
	c.next()
	for uri, want := range map[string]string{"note://" + lastStateful: "both offer", "note://private": `"code":-32002`} {
		c.send(request("1", methodRead, `{"uri":"`+uri+`"}`))
		wantText(t, c.next(), want)
	}
	if got := g.gate.messages(methodRead, "request"); len(got) > 0 {
		t.Errorf("%s was asked", got[0].Peer)
	}
}

func TestSlowServerJoinsLater(t *testing.T) {
	s, g := newPuppet(t, "stdio"), emptyRig(t)
	g.merge(g.named("slow", s.peer)).backend.(*merged).wait = time.Millisecond
	c := g.client("stdio")
	c.send(request("0", methodInitialize, initializeParams))
	wantText(t, c.next(), "has not answered yet")
	c.send(notice(notifyInitialized, "{}"))
	c.send(request("1", methodPing, "{}"))
	c.next()
	s.greet()
	wantText(t, c.next(), notifyTools)
}

func TestMembersChangeOnReload(t *testing.T) {
	a, b, g := newPuppet(t, "stdio"), newPuppet(t, "stdio"), emptyRig(t)
	var member atomic.Pointer[Relay]
	member.Store(g.named("a", a.peer))
	c := g.serve(Merge(func() []*Relay { return []*Relay{member.Load()} }, g.log)).client("stdio")
	c.send(request("0", methodInitialize, initializeParams))
	c.send(notice(notifyInitialized, "{}"))
	a.greet()
	c.next()
	member.Store(g.named("b", b.peer))
	c.send(request("1", methodListTools, "{}"))
	wantSame(t, get(b.greet().text, "params"), initializeParams)
	b.next().reply(`{"tools":[{"name":"x"}]}`)
	wantText(t, c.next()+c.next()+c.next()+c.next(), notifyTools, `"b__x"`)
	await(t, a.ended)
}
