package mcp

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const notFound = `,"error":{"code":-32601,"message":"Method not found"}}`

func (h heard) unknown() { h.say(`{"jsonrpc":"2.0","id":` + h.id() + notFound) }

// greet plays a stateful server's part in a handshake.
func (p *puppet) greet() heard {
	h := p.expect(methodInitialize)
	h.reply(initializeResult)
	p.expect(notifyInitialized)
	return h
}

func statelessRequest(method, members string) string {
	return request("1", method, "{"+members+statelessMeta+"}")
}

func TestStatefulChildIsFoundHoweverItTakesTheProbe(t *testing.T) {
	for name, react := range map[string]func(heard){"error": heard.unknown, "silence": func(heard) {}, "crash": func(h heard) { h.die() }} {
		t.Run(name, func(t *testing.T) {
			s := newPuppet(t, "stdio")
			g := newRig(t, s.peer)
			if name == "silence" {
				g.backend.(*Relay).discoverWait = 200 * time.Millisecond
			}
			c := g.client("http")
			c.send(statelessRequest(methodListTools, ""))
			react(s.expect(methodDiscover))
			s.greet()
			h := s.next()
			wantSame(t, h.text, request("1", methodListTools, "{}"))
			h.reply(`{"tools":[]}`)
			wantText(t, c.next(), `"resultType":"complete"`, `"ttlMs":0`, `"cacheScope":"private"`, metaServerInfo)
		})
	}
}

func TestSlowStatelessChildIsNotTakenForStateful(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	g.backend.(*Relay).discoverWait = 200 * time.Millisecond
	c := g.client("stdio")
	c.send(statelessCall("{}"))
	probe, hello := s.expect(methodDiscover), s.expect(methodInitialize)
	probe.reply(`{"supportedVersions":["2026-07-28"]}`)
	hello.unknown()
	wantSame(t, s.next().text, statelessCall("{}"))
}

func translated(t *testing.T) (*rawClient, *puppet, heard) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	c.send(statelessRequest(methodDiscover, ""))
	s.next().unknown()
	child := s.greet()
	wantText(t, c.next(), `"supportedVersions":["2026-07-28"`)
	return c, s, child
}

func TestRequestStateWorksOnceAndForItsOwnCall(t *testing.T) {
	c, s, _ := translated(t)
	c.send(statelessCall("{}"))
	h := s.next()
	h.say(request("4", methodPing, "{}"))
	wantSame(t, s.next().text, resultFrame("4", "{}"))
	h.say(request("5", methodSample, "{}"))
	wantText(t, s.next().text, `"id":5`, "does not support")
	h.say(request("6", methodElicit, `{"message":"Who?"}`))
	asked := c.next()
	wantSame(t, get(asked, "result", "inputRequests"), `{"1":{"method":"elicitation/create","params":{"message":"Who?"}}}`)
	retry := statelessRequest(methodCallTool, `"name":"echo","inputResponses":{"1":{"action":"decline"}},"requestState":`+get(asked, "result", "requestState")+",")

	c.send(strings.Replace(retry, "echo", "erase", 1))
	wantText(t, c.next(), `"code":-32602`)
	c.send(retry)
	wantSame(t, s.next().text, resultFrame("6", `{"action":"decline"}`))
	h.reply(`{"content":[]}`)
	wantText(t, c.next(), `"resultType":"complete"`)
	c.send(retry)
	wantText(t, c.next(), `"code":-32602`)
}

func TestQuestionDuringAListWaitsForTheNextCall(t *testing.T) {
	c, s, child := translated(t)
	c.send(statelessRequest(methodListTools, ""))
	list := s.next()
	child.say(request("0", methodListRoots, "{}"))
	list.reply(`{"tools":[]}`)
	c.next()
	c.send(statelessCall("{}"))
	asked := c.next()
	wantText(t, asked, methodListRoots)
	c.send(statelessRequest(methodCallTool, `"name":"echo","inputResponses":{"1":{"roots":[]}},"requestState":`+get(asked, "result", "requestState")+","))
	wantText(t, s.next().text+s.next().text, resultFrame("0", `{"roots":[]}`), methodCallTool)
}

func TestNewCapabilityOpensANewSession(t *testing.T) {
	c, s, _ := translated(t)
	c.send(strings.Replace(statelessRequest(methodRead, `"uri":"a",`), "roots", "sampling", 1))
	wantText(t, s.greet().text, `"sampling"`, `"roots"`)
	h := s.next()
	h.say(`{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":"missing"}}`)
	wantText(t, c.next(), `"code":-32602`, "missing")
	c.send(strings.Replace(statelessCall("{}"), firstStateless, "2099-01-01", 1))
	wantText(t, c.next(), `"code":-32022`, `"requested":"2099-01-01"`)
}

func TestMirrorsAreCheckedForAStatefulServerToo(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	list := g.do(http.MethodPost, statelessRequest(methodListTools, ""), statelessHeaders(methodListTools)...)
	s.next().unknown()
	s.greet()
	s.next().reply(mirroringTools)
	wantStatus(t, list, http.StatusOK)
	call := func(header string) <-chan httpReply {
		return g.do(http.MethodPost, statelessCall(`{"to":{"region":"eu"}}`), statelessHeaders(methodCallTool, headerName, "echo", "Mcp-Param-Region", header)...)
	}
	wantStatus(t, call("us"), http.StatusBadRequest, `"code":-32020`)
	matching := call("eu")
	s.next().reply("{}")
	wantStatus(t, matching, http.StatusOK)
}

func TestStatefulClientGetsOnlyWhatItsEraAllows(t *testing.T) {
	s := newPuppet(t, "stdio")
	c := newRig(t, s.peer).client("stdio")
	c.send(request("0", methodInitialize, initializeParams))
	s.next().unknown()
	s.expect(methodDiscover).reply(`{"supportedVersions":["2026-07-28"],"capabilities":{"extensions":{"io.modelcontextprotocol/tasks":{}}}}`)
	wantText(t, c.next(), `"protocolVersion":"2025-06-18"`, `"extensions":{}`)
	c.send(request("1", methodListTools, "{}"))
	s.next().reply(`{"tools":[{"name":"a","outputSchema":{"type":"array"}},{"name":"b","outputSchema":{"type":"object"}}]}`)
	wantSame(t, get(c.next(), "result", "tools"), `[{"name":"a"},{"name":"b","outputSchema":{"type":"object"}}]`)
	c.send(toolCall("2", "{}"))
	s.next().reply(`{"resultType":"input_required","inputRequests":{"k":{"method":"elicitation/create","params":{"mode":"url"}}}}`)
	question := c.next()
	wantText(t, question, "elicitationId")
	c.send(resultFrame(get(question, "id"), `{"action":"accept"}`))
	h := s.next()
	wantSame(t, get(h.text, "params", "inputResponses"), `{"k":{"action":"accept"}}`)
	h.reply(`{"resultType":"complete","content":[],"structuredContent":[1]}`)
	wantSame(t, c.next(), resultFrame("2", `{"content":[{"type":"text","text":"[1]"}]}`))
}
