package server_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// A quirk changes a peer's answer to a request with that body.
type quirk func(r *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder)

// quirkyShop returns a world whose shop, which is served in every protocol, has a quirk.
func quirkyShop(t *testing.T, protocol string, q quirk) *world {
	w := newWorld(t)
	w.addShop(protocol, "")
	own, err := url.Parse(w.peers["shop"].url)
	must(t, err)
	shop := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: own.Scheme, Host: own.Host})
	var mu sync.Mutex
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		raw, _ := io.ReadAll(r.Body)
		body, _ := jsondoc.Parse(raw, jsondoc.DefaultDepth)
		r.Body = io.NopCloser(bytes.NewReader(raw))
		answer := httptest.NewRecorder()
		shop.ServeHTTP(answer, r)
		answer.Body = bytes.NewBufferString(strings.ReplaceAll(answer.Body.String(), own.Host, r.Host))
		q(r, body, answer)
		answer.Header().Del("Content-Length")
		maps.Copy(rw.Header(), answer.Header())
		rw.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(rw)
	}))
	t.Cleanup(front.Close)
	w.peers["shop"].url = front.URL + own.Path
	return w
}

func isOrder(body jsondoc.Value) bool { return strings.Contains(string(body.Raw()), "hello") }

func answerWith(answer *httptest.ResponseRecorder, request jsondoc.Value, members string) {
	answer.Body = bytes.NewBufferString(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, request.Get("id").Raw(), members))
}

func TestAPeersWaitReachesEveryCaller(t *testing.T) {
	for _, from := range protocols {
		w := quirkyShop(t, from, func(_ *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
			if isOrder(body) {
				answer.Code, answer.Body = http.StatusTooManyRequests, bytes.NewBufferString("slow down")
				answer.Header().Set("Retry-After", "17")
			}
		})
		for _, to := range protocols {
			reply, succeeded := w.order(from, to, "hello")
			if succeeded || !strings.Contains(string(reply.Raw()), "try again in 17 s") || to != "acp" && !reply.Get("id").Exists() ||
				to == "mcp" && reply.Get("result", "isError").Kind() != jsondoc.True {
				t.Errorf("%s as %s: %s", from, to, reply.Raw())
			}
		}
	}
}

func TestABridgeSitsOutABusyPoll(t *testing.T) {
	polls := 0
	w := quirkyShop(t, "a2a", func(_ *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
		if isOrder(body) {
			answerWith(answer, body, `"result":`+encode(taskIn("TASK_STATE_WORKING", "printing")))
		} else if body.Get("method").Is("GetTask") {
			answerWith(answer, body, `"result":`+encode(taskIn("TASK_STATE_COMPLETED", "done")["task"]))
			if polls++; polls == 1 {
				answer.Code = http.StatusTooManyRequests
				answer.Header().Set("Retry-After", "0")
			}
		}
	})
	if reply, succeeded := w.order("a2a", "mcp", "hello"); !succeeded || polls != 2 {
		t.Errorf("after %d polls: %s", polls, reply.Raw())
	}
}

func TestACallPastItsRateLimitIsAnsweredUnderItsID(t *testing.T) {
	w := newWorld(t)
	w.extra = "callers: {ann: {token: a, rate_limit: 1/hour}}"
	w.addShop("a2a", "")
	w.header = http.Header{"Authorization": {"Bearer a"}}
	w.request(http.MethodPost, "/mcp", ping, nil)
	for call, want := range map[[2]string]string{
		{"/mcp", "tools/call"}: `"isError":true`, {"/mcp/shop", "tools/list"}: `"code":-31429`, {"/a2a/shop", "SendMessage"}: `"code":-31429`,
		{"/a2a/shop", "message/stream"}: "data: {", {"/anp/shop/rpc", "send"}: `"retryAfterSeconds":3`,
	} {
		status, reply := w.request(http.MethodPost, call[0], encode(object{"jsonrpc": "2.0", "id": "c7", "method": call[1]}), nil)
		if status != http.StatusOK || !strings.Contains(reply, want) || !strings.Contains(reply, `"id":"c7"`) || !strings.Contains(reply, "try again in 3") {
			t.Errorf("%s: %d %s", call, status, reply)
		}
	}
	for _, path := range []string{"/acp/runs", "/a2a/shop/message:send", "/mcp"} {
		if status, reply := w.request(http.MethodPost, path, "{}", nil); status != http.StatusTooManyRequests || !strings.Contains(reply, "try again in 3") {
			t.Errorf("%s: %d %s", path, status, reply)
		}
	}
}

func TestAnSDKClientReadsTheWaitAndKeepsItsSession(t *testing.T) {
	w := newWorld(t)
	w.extra = "callers: {ann: {token: a, rate_limit: 5/hour}}"
	w.add("p", mcp2026, "")
	client := &http.Client{Transport: transport.Bearer{Token: "a", Base: http.DefaultTransport}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: w.url() + "/mcp/p", HTTPClient: client}, nil)
	must(t, err)
	defer func() { _ = session.Close() }()
	told := 0
	for range 8 {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "act"})
		if must(t, err); result.IsError && strings.Contains(encode(result.Content), "try again in 7") {
			told++
		}
	}
	if told < 3 || told == 8 {
		t.Errorf("%d of 8 calls were told to wait", told)
	}
}

func TestCookiesGoBackOnlyForTheirCaller(t *testing.T) {
	for _, protocol := range protocols {
		sent, count := make(chan string, 8), 0
		w := quirkyShop(t, protocol, func(r *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
			if isOrder(body) {
				count++
				sent <- r.Header.Get("Cookie")
				answer.Header().Set("Set-Cookie", fmt.Sprintf("replica=r%d; Path=/", count))
			}
		})
		w.extra = "callers: {ann: {token: ann}, bob: {token: bob}}"
		for _, step := range [][2]string{{"ann", ""}, {"bob", ""}, {"ann", "replica=r1"}, {"bob", "replica=r2"}} {
			w.header = http.Header{"Authorization": {"Bearer " + step[0]}, "Cookie": {"own=1"}}
			if reply, succeeded := w.order(protocol, "a2a", "hello"); !succeeded {
				t.Fatalf("%s: %s", protocol, reply.Raw())
			}
			if got := <-sent; got != step[1] {
				t.Errorf("%s: %s sent %q, want %q", protocol, step[0], got, step[1])
			}
		}
	}
}

func TestANullBesideAResultOrAnErrorIsLeftOut(t *testing.T) {
	for _, from := range []string{"mcp", "a2a", "anp"} {
		var fails bool
		w := quirkyShop(t, from, func(_ *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
			if !isOrder(body) {
				return
			}
			if fails = !fails; fails {
				answerWith(answer, body, `"result":null,"error":{"code":-32603,"message":"out of ink"}`)
			} else {
				answerWith(answer, body, `"error":null,"result":`+string(jsondoc.MustParse(answer.Body.Bytes()).Get("result").Raw()))
			}
		})
		if reply, _ := w.order(from, from, "hello"); !reply.Get("error", "message").Is("out of ink") || reply.Get("result").Exists() {
			t.Errorf("%s: %s", from, reply.Raw())
		}
		if reply, succeeded := w.order(from, from, "hello"); !succeeded || reply.Get("error").Exists() {
			t.Errorf("%s: %s", from, reply.Raw())
		}
	}
}

func TestEachToolIsListedOnceWhateverTheCursors(t *testing.T) {
	// Each cursor, in JSON, leads to a tool and the next cursor. Any other is an error.
	for name, pages := range map[string]map[string][2]string{
		"repeats":               {``: {"t1", `"b"`}, `"b"`: {"t2", `"b"`}},
		"cycles":                {``: {"t1", `"b"`}, `"b"`: {"t2", `"a"`}, `"a"`: {"t1", `"b"`}},
		"empty before a page":   {``: {"t1", `""`}, `""`: {"t2", `null`}},
		"empty starts again":    {``: {"t1", `"b"`}, `"b"`: {"t2", `""`}, `""`: {"t1", `"b"`}},
		"empty is not accepted": {``: {"t1", `"b"`}, `"b"`: {"t2", `""`}},
	} {
		w := quirkyShop(t, "mcp", func(_ *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
			if page, ok := pages[string(body.Get("params", "cursor").Raw())]; !ok {
				answerWith(answer, body, `"error":{"code":-32602,"message":"bad cursor"}`)
			} else if body.Get("method").Is("tools/list") {
				answerWith(answer, body, fmt.Sprintf(`"result":{"tools":[{"name":%q,"inputSchema":{}}],"nextCursor":%s}`, page[0], page[1]))
			}
		})
		w.url()
		w.peers[""] = w.peers["shop"] // callMCP then calls /mcp/, which merges all servers
		for _, route := range []string{"shop", "", "shop"} {
			var listed []string
			for params := (object{}); params != nil && len(listed) < 9; {
				page := jsondoc.MustParse([]byte(w.callMCP(route, "tools/list", params, nil, http.Header{}))).Get("result")
				for tool := range page.Get("tools").Elems() {
					listed = append(listed, strings.TrimPrefix(tool.Get("name").Str(), "shop__"))
				}
				if params = nil; page.Get("nextCursor").Kind() == jsondoc.String {
					params = object{"cursor": page.Get("nextCursor").Str()}
				}
			}
			if got := strings.Join(listed, " "); got != "t1 t2" {
				t.Errorf("%s, at /mcp/%s: %s", name, route, got)
			}
		}
	}
}

func TestAPinOutlivesAnotherOrderButNotAChange(t *testing.T) {
	required := []string{`"city","day"`, `"day","city"`, `"day","town"`, `"day","city"`}
	w := quirkyShop(t, "mcp", func(_ *http.Request, body jsondoc.Value, answer *httptest.ResponseRecorder) {
		if body.Get("method").Is("tools/list") {
			answerWith(answer, body, `"result":{"tools":[{"name":"forecast","inputSchema":{"required":[`+required[0]+`]}}]}`)
			required = required[1:]
		}
	})
	for i, offered := range []bool{true, true, false, true} {
		if list := w.list("shop"); strings.Contains(list, "forecast") != offered {
			t.Errorf("list %d: %s", i, list)
		}
	}
}

func TestAMemberThatABridgeDropsIsALoss(t *testing.T) {
	for _, c := range []struct {
		from, before string // the member is put before that key, in a description or a run
		member, loss string
	}{
		{"a2a", `"skills"`, `"novel":1`, "undefined-members"}, {"a2a", `"skills"`, `"iconUrl":"https://a.example/i.png"`, "details"},
		{"mcp", `"inputSchema"`, `"novel":1`, "undefined-members"}, {"mcp", `"inputSchema"`, `"icons":[{"src":"i.png"}]`, "details"},
		{"acp", `"description"`, `"novel":1`, "undefined-members"}, {"acp", `"run_id"`, `"novel":1`, "undefined-members"},
		{"anp", `"params"`, `"novel":1`, "undefined-members"},
	} {
		for _, member := range []string{c.member, `"novel":null`} {
			w := quirkyShop(t, c.from, func(_ *http.Request, _ jsondoc.Value, answer *httptest.ResponseRecorder) {
				answer.Body = bytes.NewBufferString(strings.ReplaceAll(answer.Body.String(), c.before+":", member+","+c.before+":"))
			})
			_, reply := w.request(http.MethodGet, map[bool]string{true: "/anp/shop/ad.json", false: "/acp/agents/shop"}[c.from == "acp"], "", nil)
			if c.before == `"run_id"` {
				result, _ := w.order("acp", "anp", "hello")
				reply = string(result.Raw())
			}
			events, _ := w.lossEvents(w.ledger(), 0)
			if lost := member == c.member; strings.Contains(reply, c.loss) != lost || strings.Contains(fmt.Sprint(events), c.loss) != lost {
				t.Errorf("%s with %s: the caller got %s; the ledger has %v", c.from, member, reply, events)
			}
		}
	}
}
