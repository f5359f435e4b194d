package a2a

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/message"
)

func TestRefusedMessageReachesNoAgent(t *testing.T) {
	agent := newFake(t, card10, says(result(saying("done"))))
	g := newGateway(t, agent.url)
	wantIn(t, post(t, g.url, rpc("SendMessage", saying(secret))), `"code":-31403`, "rule no-canary")
	wantIn(t, post(t, g.url+"/message:send", saying(secret)), `"code":403`, "rule no-canary", `"details":[{"@type":"`+errorInfoType+`","reason":"INVALID_REQUEST"`)
	if got := agent.requests(); len(got) != 0 {
		t.Fatalf("the agent got %v", got)
	}
	wantIn(t, post(t, g.url+"/", rpc("SendMessage", saying("hello"))), "done")
	_, card := request(t, http.MethodGet, g.url+cardPath, "")
	wantIn(t, card, g.url)
}

func TestRefusedEventEndsTheStream(t *testing.T) {
	agent := newFake(t, card10, streams(result(saying("first")), result(saying(secret)), result(saying("third"))))
	got := post(t, newGateway(t, agent.url).url, rpc("SendStreamingMessage", saying("hello")))
	wantIn(t, got, "first", `data: {"jsonrpc":"2.0","id":1,"error":{"code":-31403`)
	wantNotIn(t, got, secret, "third")
}

func TestAgentErrorsAndHeadersPassTheGate(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		says(`{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"` + secret + `"}}`),
		says(`{"jsonrpc":"2.0","id":1,"error":{"code":-32001,"message":"no","data":"` + secret + `"}}`),
		func(w http.ResponseWriter, req *http.Request) {
			w.Header().Set(extensionsHeader, secret)
			says(result("{}"))(w, req)
		},
	} {
		g := newGateway(t, newFake(t, card10, answer).url)
		wantIn(t, post(t, g.url, rpc("GetTask", "{}")), "no-canary")
		wantIn(t, get(t, g.url+"/tasks/t"), "no-canary")
	}
}

func TestOnlyDescribedHeadersAreForwarded(t *testing.T) {
	agent := newFake(t, card03, says(result("{}")))
	g := newGateway(t, agent.url, func(p *Peer, _ *Options) { p.Headers = map[string]string{"X-Key": "theirs"} })
	wantIn(t, post(t, g.url, rpc("GetTask", "{}"), "Baggage", secret), "no-canary")
	wantIn(t, post(t, g.url+"?q="+secret, rpc("GetTask", "{}")), "no-canary")
	post(t, g.url+"?q=1&access_token=mine", rpc("GetTask", "{}"),
		"Authorization", "Bearer mine", "Cookie", "mine", "X-Other", "mine", extensionsHeader, "urn:x", versionHeader, v10, "Traceparent", "00-a")
	got := agent.last(t)
	wantIn(t, marshal(got.header)+got.uri, `"X-A2a-Extensions":["urn:x"]`, `"Traceparent":["00-a"]`, `"X-Key":["theirs"]`, "/rpc?q=1")
	wantNotIn(t, marshal(got.header)+got.uri, "mine", "A2a-Version")
}

func TestSendIsDescribedToTheGate(t *testing.T) {
	g := newGateway(t, newFake(t, card03, says(result(
		`{"kind":"task","id":"t1","status":{"state":"working","timestamp":"2026-01-02T03:04:05Z"}}`))).url)
	post(t, g.url, rpc("SendMessage", `{"message":{"messageId":"m1","role":"ROLE_USER","novel":{"role":"user"},"parts":[
		{"url":"u","mediaType":"image/png"},{"text":"user","mediaType":"text/078-05-1120"},{"data":{"id":7,"state":"working"}}]}}`))
	passed, _ := g.seen()
	call, answer := passed[1], passed[2]
	if call.Method != "message/send" || call.Kind != message.Call || call.Arguments != call.Body.Get("params", "message") ||
		len(call.Volatile) != 2 || !call.Volatile[1].Is("m1") || answer.Kind != message.Data || answer.Direction != message.Response {
		t.Errorf("described as %+v and %+v", call, answer)
	}
	if got, want := content(call), strings.Fields("m1 novel role user u user text/078-05-1120 id 7 state working"); !slices.Equal(got, want) {
		t.Errorf("the call's content is %q, want %q", got, want)
	}
	if got := content(answer); !slices.Equal(got, []string{"t1"}) {
		t.Errorf("the answer's content is %q", got)
	}
}

func TestRESTAgentGetsParametersInItsURL(t *testing.T) {
	agent := newFake(t, strings.Replace(cardREST, `"protocolVersion"`, `"tenant":"acme","protocolVersion"`, 1), says(`{"tasks":[],"nextPageToken":"p 3"}`))
	g := newGateway(t, agent.url)
	wantIn(t, post(t, g.url, rpc("ListTasks", `{"page_token":"p 2&x","pageSize":1,"includeArtifacts":true}`)), `"nextPageToken":"p 3"`)
	wantIn(t, agent.last(t).uri, "/rest/acme/tasks?includeArtifacts=true&pageSize=1&pageToken=p+2%26x")
	get(t, g.url+"/tasks/a%3Fb?history_length=2&id=other")
	if got := agent.last(t).uri; got != "/rest/acme/tasks/a%3Fb?historyLength=2" {
		t.Errorf("the agent got %s", got)
	}
	post(t, g.url+"/tasks/t:cancel", `{"id":"other"}`)
	wantIn(t, agent.last(t).uri+agent.last(t).body, `/rest/acme/tasks/t:cancel{"id":"t"`)
}

func TestErrorsMapByReasonBeforeStatus(t *testing.T) {
	g := newGateway(t, newFake(t, cardREST, func(w http.ResponseWriter, req *http.Request) {
		w.WriteHeader(http.StatusConflict)
		says(`{"error":{"code":409,"status":"ABORTED","message":"too late","details":[
			{"@type":"`+errorInfoType+`","reason":"TASK_NOT_CANCELABLE","domain":"`+errorDomain+`"}]}}`)(w, req)
	}).url)
	status, got := request(t, http.MethodPost, g.url, rpc("tasks/cancel", `{"id":"t"}`))
	wantIn(t, http.StatusText(status)+got, "OK", `"code":-32002,"message":"too late"`)

	g = newGateway(t, newFake(t, card03, says(`{"jsonrpc":"2.0","id":1,"error":{"code":-32004,"message":"over","data":{"a":1}}}`)).url)
	got = post(t, g.url, rpc("SubscribeToTask", `{"id":"t"}`))
	wantIn(t, got, `"code":-32004`, `"value":{"a":1}`, `"reason":"UNSUPPORTED_OPERATION"`)
	wantNotIn(t, got, "data: ")
}
