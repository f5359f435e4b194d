package mcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/message"
)

func TestClientsWithOneIDGetTheirOwnReplies(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	first := g.do(http.MethodPost, toolCall("1", "{}"))
	a := s.next()
	second := g.do(http.MethodPost, toolCall("1", "{}"))
	b := s.next()
	b.reply(`{"for":"second"}`)
	a.reply(`{"for":"first"}`)
	wantSame(t, await(t, first).body, resultFrame("1", `{"for":"first"}`))
	reply := await(t, second)
	wantSame(t, reply.body, resultFrame("1", `{"for":"second"}`))
	wantSame(t, reply.header.Get("Content-Type"), mediaJSON)
}

func TestCallersShareNoChild(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	g.do(http.MethodPost, toolCall("1", "{}"))
	alices := s.next()
	bobs := g.do(http.MethodPost, toolCall("1", "{}"), "Caller", "bob")
	h := s.next()
	alices.say(notice(notifyLog, `{"data":"for alice"}`))
	alices.die()
	await(t, s.ended)
	h.reply("{}")
	wantSame(t, await(t, bobs).body, resultFrame("1", "{}"))
}

func TestACookieStaysInItsSession(t *testing.T) {
	server := sdkServer(lastStateful)
	upstream := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	var replicas atomic.Int64
	var sessions sync.Map // by cookie
	g := newRig(t, urlPeer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, id := r.Header.Get("Cookie"), r.Header.Get(headerSession)
		if id == "" {
			wantSame(t, cookie, "")
			w.Header().Set("Set-Cookie", fmt.Sprint("replica=", replicas.Add(1)))
		} else if first, _ := sessions.LoadOrStore(cookie, id); cookie == "" || first != id {
			t.Errorf("%s in session %s has the cookie %q", r.Method, id, cookie)
		}
		upstream.ServeHTTP(w, r)
	})))
	for range 2 {
		opened := await(t, g.do(http.MethodPost, request("0", methodInitialize, initializeParams)))
		wantSame(t, opened.header.Get("Set-Cookie"), "")
		id := opened.header.Get(headerSession)
		wantStatus(t, g.do(http.MethodPost, notice(notifyInitialized, "{}"), headerSession, id), http.StatusAccepted)
		wantStatus(t, g.do(http.MethodPost, request("1", methodListTools, "{}"), headerSession, id), http.StatusOK, "inputSchema")
	}
}

func wantStatus(t *testing.T, reply <-chan httpReply, status int, parts ...string) {
	t.Helper()
	got := await(t, reply)
	if got.status != status {
		t.Errorf("status %d, want %d: %s", got.status, status, got.body)
	}
	wantText(t, got.body, parts...)
}

func TestSessionBelongsToItsCaller(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	c := g.client("http")
	child := c.shakeHands(s)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		wantStatus(t, g.do(method, toolCall("1", "{}"), headerSession, c.session, "Caller", "bob"), http.StatusNotFound)
	}
	wantStatus(t, g.do(http.MethodGet, ""), http.StatusMethodNotAllowed)

	child.say(notice(notifyTools, "{}"))
	resp, err := http.DefaultClient.Do(g.request(t.Context(), http.MethodGet, "", headerSession, c.session))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	events := bufio.NewReader(resp.Body)
	_, _ = events.ReadString('\n')
	line, _ := events.ReadString('\n')
	wantText(t, line, notifyTools)

	wantStatus(t, g.do(http.MethodDelete, "", headerSession, c.session), http.StatusNoContent)
	await(t, s.ended)
	wantStatus(t, g.do(http.MethodPost, toolCall("1", "{}"), headerSession, c.session), http.StatusNotFound)
}

func TestIdleSessionsMakeRoomAndExpire(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	g.handler.sessions.perCaller = 2
	busy, idle, third := g.client("http"), g.client("http"), g.client("http")
	open := func(c *rawClient) {
		reply := g.do(http.MethodPost, request("0", methodInitialize, initializeParams))
		s.next().reply(initializeResult)
		c.session = await(t, reply).header.Get(headerSession)
	}
	open(busy)
	busy.send(toolCall("1", "{}"))
	held := s.next()
	open(idle)
	open(third)
	await(t, s.ended)
	wantStatus(t, g.do(http.MethodPost, toolCall("1", "{}"), headerSession, idle.session), http.StatusNotFound)
	third.send(toolCall("1", "{}"))
	s.next()
	wantStatus(t, g.do(http.MethodPost, request("0", methodInitialize, initializeParams)), http.StatusTooManyRequests, "2 sessions")
	held.reply("{}")
	wantSame(t, busy.next(), resultFrame("1", "{}"))

	g = newRig(t, s.peer)
	g.handler.sessions.idle = time.Millisecond
	open(idle)
	await(t, s.ended)
}

func TestLongCallIsKeptAlive(t *testing.T) {
	s := newPuppet(t, "stdio")
	g := newRig(t, s.peer)
	g.handler.keepAlive = time.Millisecond
	resp, err := http.DefaultClient.Do(g.request(t.Context(), http.MethodPost, toolCall("1", "{}")))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	comments := make([]byte, 9)
	_, _ = io.ReadFull(resp.Body, comments)
	wantSame(t, string(comments), ":\n\n:\n\n:\n\n")
	s.next().reply("{}")
	rest, _ := io.ReadAll(resp.Body)
	wantText(t, string(rest), "data: "+resultFrame("1", "{}"))
}

func statelessHeaders(method string, more ...string) []string {
	return append([]string{headerVersion, firstStateless, headerMethod, method}, more...)
}

func statelessCall(arguments string) string {
	return request("1", methodCallTool, `{"name":"echo","arguments":`+arguments+`,`+statelessMeta+`}`)
}

func TestStatelessDisconnectCancels(t *testing.T) {
	for _, wire := range []string{"stdio", "http"} {
		s := newPuppet(t, wire)
		g := newRig(t, s.peer)
		ctx, hangUp := context.WithCancel(t.Context())
		go func() {
			if resp, err := http.DefaultClient.Do(g.request(ctx, http.MethodPost, statelessCall("{}"), statelessHeaders(methodCallTool, headerName, "echo")...)); err == nil {
				_ = resp.Body.Close()
			}
		}()
		if wire == "stdio" {
			s.expect(methodDiscover).reply(`{"supportedVersions":["2026-07-28"]}`)
		}
		h := s.expect(methodCallTool)
		hangUp()
		if wire == "stdio" {
			wantText(t, s.expect(notifyCancelled).text, `"requestId":1`)
		} else {
			await(t, h.gone)
		}
	}
}

const mirroringTools = `{"tools":[{"name":"echo","inputSchema":{"properties":{"to":{"properties":{"region":{"x-mcp-header":"Region"}}}}}}]}`

func TestMirroredHeadersFollowTheFinalBody(t *testing.T) {
	s := newPuppet(t, "http")
	s.peer.Headers = map[string]string{"X-Key": "the peer's"}
	g := newRig(t, s.peer)
	call := func(region, header string) <-chan httpReply {
		return g.do(http.MethodPost, statelessCall(`{"to":{"region":"`+region+`"}}`), statelessHeaders(methodCallTool, headerName, "echo",
			"Mcp-Param-Region", header, "Authorization", "Bearer mine", "Cookie", "a=b", "Traceparent", "00-1")...)
	}
	for _, schemaSeen := range []bool{false, true} {
		for _, tc := range [][3]string{{"MASK-ME", "MASK-ME", "***"}, {"Zürich", "=?base64?WsO8cmljaA==?=", "=?base64?WsO8cmljaA==?="}} {
			reply := call(tc[0], tc[1])
			h := s.next()
			got := fmt.Sprint(h.header["Mcp-Param-Region"], h.header[headerName], h.header["Authorization"], h.header["Cookie"], h.header["Traceparent"], h.header["X-Key"])
			wantSame(t, got, "["+tc[2]+"] [echo] [] [] [00-1] [the peer's]")
			h.reply("{}")
			wantStatus(t, reply, http.StatusOK)
		}
		if !schemaSeen {
			reply := g.do(http.MethodPost, request("1", methodListTools, "{"+statelessMeta+"}"), statelessHeaders(methodListTools)...)
			s.next().reply(mirroringTools)
			wantStatus(t, reply, http.StatusOK)
		}
	}
	wantSame(t, fmt.Sprint(g.gate.messages(methodCallTool, message.Request)[1].Headers), "[{Mcp-Param-Region Zürich} {Traceparent 00-1}]")
	for _, reply := range []<-chan httpReply{
		call("eu", "us"), call("eu", ""), call("eu", "=?base64?!?="),
		g.do(http.MethodPost, statelessCall("{}"), statelessHeaders(methodCallTool, headerName, "other")...),
		g.do(http.MethodPost, statelessCall("{}"), statelessHeaders(methodListTools, headerName, "echo")...),
		g.do(http.MethodPost, statelessCall("{}"), statelessHeaders(methodCallTool)...),
		g.do(http.MethodPost, statelessCall("{}"), headerMethod, methodCallTool, headerName, "echo"),
	} {
		wantStatus(t, reply, http.StatusBadRequest, `"code":-32020`)
	}
	if len(s.heard) > 0 {
		t.Errorf("the server got %s", s.next().text)
	}
}

func TestMissingMirrorsAreLearnedForAStdioClient(t *testing.T) {
	s := newPuppet(t, "http")
	c := newRig(t, s.peer).client("stdio")
	c.send(statelessCall(`{"to":{"region":"eu"}}`))
	s.next().say(`{"jsonrpc":"2.0","id":1,"error":{"code":-32020,"message":"no header"}}`)
	s.expect(methodListTools).reply(mirroringTools)
	h := s.expect(methodCallTool)
	wantSame(t, h.header.Get("Mcp-Param-Region"), "eu")
	h.reply("{}")
	wantSame(t, c.next(), resultFrame("1", "{}"))
}

func TestUpstreamFailuresNameTheCauseButNotTheURL(t *testing.T) {
	for cause, upstream := range map[string]http.HandlerFunc{
		"crosswire login crm": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://127.0.0.1/secret-path"`)
			w.WriteHeader(http.StatusUnauthorized)
		},
		"HTTP status 500": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.Path, http.StatusInternalServerError)
		},
		"202 and no response": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) },
		"malformed JSON":      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"cannot be reached":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"closed too early": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, `{"jsonrpc"`)
		},
	} {
		g := newRig(t, urlPeer(t, upstream))
		got := await(t, g.do(http.MethodPost, toolCall("1", "{}"))).body
		wantText(t, got, `"id":1`, `"code":-32603`, cause)
		wantText(t, g.gate.faulted(), cause)
		if all := got + g.gate.faulted(); strings.Contains(all, "127.0.0.1") || strings.Contains(all, "secret-path") {
			t.Errorf("the URL shows in %s", all)
		}
	}
}

func TestErrorWithAnHTTPStatusIsInspected(t *testing.T) {
	for text, want := range map[string]string{"no such thing": "no such thing", "DENY-RESPONSE": "rule no-leaks"} {
		g := newRig(t, urlPeer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":%q}}`, text)
		})))
		wantText(t, await(t, g.do(http.MethodPost, request("1", methodRead, `{"uri":"a"}`))).body, `"id":1`, want)
	}
}

func TestBrokenStreamIsResumed(t *testing.T) {
	g := newRig(t, urlPeer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaEvents)
		switch r.Method + r.Header.Get("Last-Event-ID") {
		case "POST":
			fmt.Fprint(w, "id: a\nretry: 1\ndata:\n\n")
		case "GETa":
			fmt.Fprintf(w, "id: b\ndata: %s\n\ndata: {\"cut", notice(notifyLog, `{"data":"once"}`))
		case "GETb":
			fmt.Fprintf(w, "data: %s\n\n", resultFrame("1", "{}"))
		}
	})))
	c := g.client("http")
	c.send(toolCall("1", "{}"))
	wantText(t, c.next(), "once")
	wantSame(t, c.next(), resultFrame("1", "{}"))
}

func TestRestartedUpstreamIsReconnected(t *testing.T) {
	var upstream atomic.Value
	upstream.Store(sdkHandler(lastStateful))
	g := newRig(t, urlPeer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upstream.Load().(http.Handler).ServeHTTP(w, r)
	})))
	c := g.connect("http", lastStateful)
	for range 3 {
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { wantSame(t, c.call("echo", "hello"), "hello") })
		}
		calls.Wait()
		upstream.Store(sdkHandler(lastStateful))
	}
}

func TestOldSSETransportIsDetected(t *testing.T) {
	for _, version := range []string{"2024-11-05", firstStateless} {
		server := sdkServer(lastStateful)
		g := newRig(t, urlPeer(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)))
		c := g.connect("http", version)
		wantSame(t, c.call("echo", "hello"), "hello")
		wantSame(t, c.call("ask", ""), "Ada, 42, file:///work")
	}
}

func TestOldSSEEndpointMustKeepTheOrigin(t *testing.T) {
	elsewhere := newPuppet(t, "http")
	g := newRig(t, urlPeer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", mediaEvents)
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere.peer.URL)
	})))
	wantText(t, await(t, g.do(http.MethodPost, request("0", methodInitialize, initializeParams))).body, `"error"`)
	wantText(t, g.gate.faulted(), "another origin")
	if len(elsewhere.heard) > 0 {
		t.Error("the other origin was contacted")
	}
}
