package server_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
)

func TestTraceContextReachesThePeerInEveryDirection(t *testing.T) {
	leaky := "00-" + hex.EncodeToString([]byte(tracedAccount)) + "00000000-" + callerSpan + "-01"
	for _, from := range protocols {
		c, config := newCollector(t)
		w := tracedWorld(t, a2a10, config)
		shop := w.addShop(from, "labels: [outside]")
		must(t, w.reload())
		for i, to := range protocols {
			if to == from && from != "acp" && from != "anp" {
				continue // TestSpansJoinTheCallersTraceAndHoldNoPayload has these relays
			}
			parent := fmt.Sprintf("00-%s-%015x%d-01", callerTrace, 0xabc, i)
			w.header = http.Header{"Traceparent": {parent}, "Tracestate": {"vendor=state"}, "Baggage": {"team=blue"}}
			reply, succeeded := w.order(from, to, harmlessValue)
			got := shop.take()
			call := got[strings.LastIndex(got, "\n")+1:]
			if !succeeded || !strings.Contains(call, parent) || !strings.Contains(call, "vendor=state") || !strings.Contains(call, "team=blue") {
				t.Errorf("%s as %s: the peer got %s\nand the caller %s", from, to, got, reply.Raw())
			}
			w.header = http.Header{"Traceparent": {leaky}}
			if reply, _ = w.order(from, to, harmlessValue); strings.Contains(shop.take(), leaky) || !strings.Contains(string(reply.Raw()), "private-stays-inside") {
				t.Errorf("%s as %s: a private value in the traceparent gave %s", from, to, reply.Raw())
			}
			w.header = http.Header{}
			w.order(from, to, harmlessValue)
			lacks(t, shop.take(), callerTrace, leaky, "team=blue")
		}
		w.header = http.Header{"Traceparent": {callerParent}}
		w.order(from, map[bool]string{true: "a2a", false: "mcp"}[from == "mcp"], harmlessValue)
		w.stop()
		if got := c.children(); (from == "mcp" || from == "a2a") && !strings.HasSuffix(got, "shop request allow, shop response allow") {
			t.Errorf("%s: the caller's span has the children %q", from, got)
		}
	}
}

func TestTraceContextInMetaCrossesABridge(t *testing.T) {
	c, config := newCollector(t)
	w := newWorld(t)
	w.extra = config
	shop := w.addShop("a2a", "")
	send := func(parent string) string {
		reply := w.callMCP("shop", "tools/call", object{"name": "send", "arguments": object{"message": "hello"}}, object{"traceparent": parent}, http.Header{})
		if !strings.Contains(reply, "done") {
			t.Errorf("the caller got %s", reply)
		}
		return shop.take()
	}
	if got := send(callerParent); !strings.Contains(got, "Traceparent: "+callerParent) {
		t.Errorf("the peer got %s", got)
	}
	lacks(t, send("no\nheader"), "Traceparent")
	if w.stop(); c.children() != "shop request allow, shop response allow" {
		t.Errorf("the caller's span has the children %q", c.children())
	}
}

// A member that its protocol does not define either arrives, or is lost on record.
func TestUndefinedMembersAreNeverLostInSilence(t *testing.T) {
	const marker = "NOVEL-7Q"
	check := func(t *testing.T, w *world, member, received string, reply jsondoc.Value, carried bool) {
		t.Helper()
		events, _ := w.lossEvents(w.ledger(), 0)
		lost := member != "" && !carried
		if strings.Contains(received, marker) != (member != "" && carried) || (len(lossesNamedIn(reply)) > 0) != lost || (len(events) > 0) != lost {
			t.Errorf("with %q, %s arrived; the caller got %s; the ledger has %v", member, received, reply.Raw(), events)
		}
	}
	replies := map[string][]string{
		"mcp": {`{%s"content":[{"type":"text","text":"done"}]}`},
		"a2a": {
			`{"message":{"role":"ROLE_AGENT","parts":[{%s"kind":"text","media_type":"text/plain","unset":null,"text":"done"}]}}`,
			`{"task":{%s"id":"t","status":{"state":"TASK_STATE_COMPLETED","message":{"parts":[{"text":"done"}]}}}}`,
		},
		"acp": {`{"run_id":"r","status":"completed","output":[{"parts":[{%s"content":"done"}]}]}`},
	}
	for _, member := range []string{"", `"novel":"` + marker + `",`} {
		for _, way := range [][2]string{{"mcp", "a2a"}, {"mcp", "anp"}, {"a2a", "mcp"}, {"a2a", "acp"}, {"acp", "anp"}} {
			for _, format := range replies[way[0]] {
				w := newWorld(t)
				shop, raw := w.addShop(way[0], ""), fmt.Sprintf(format, member)
				if way[0] != "acp" {
					raw = `{"jsonrpc":"2.0","id":ID,"result":` + raw + `}`
				}
				shop.set(&shop.raw, raw)
				reply, _ := w.order(way[0], way[1], "hello")
				holds(t, reply, "done")
				check(t, w, member, string(reply.Raw()), reply, way[1] == "mcp" || way[1] == "a2a")
			}
		}
		for _, from := range []string{"mcp", "anp"} {
			w := newWorld(t)
			shop := w.addShop(from, "")
			_, text := w.request(http.MethodPost, "/a2a/shop/message:send",
				`{"message":{"messageId":"m","role":"ROLE_USER","parts":[{`+member+`"data":{"skill":"quote","arguments":{"job":"hello"}}}]}}`, nil)
			reply := jsondoc.MustParse([]byte(text))
			holds(t, reply, "TASK_STATE_COMPLETED")
			check(t, w, member, shop.take(), reply, from == "mcp")
		}
	}
}
