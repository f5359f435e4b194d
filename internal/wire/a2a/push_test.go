package a2a

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"crosswire/internal/message"
	"crosswire/internal/transport"
)

func guardedBy(t testing.TB, guard transport.Guard) func(*Peer, *Options) {
	client, err := transport.NewGuardedClient(guard)
	check(t, err)
	return func(_ *Peer, o *Options) { o.Guarded = client }
}

func allowLoopback(t testing.TB) func(*Peer, *Options) {
	return guardedBy(t, transport.Guard{Allow: []string{"127.0.0.1"}})
}

// A fakeNetwork resolves every name to a private address and connects to none.
type fakeNetwork struct{ lookups, dials atomic.Int32 }

func (n *fakeNetwork) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	n.lookups.Add(1)
	return []netip.Addr{netip.MustParseAddr("10.0.0.8")}, nil
}

func (n *fakeNetwork) guard() transport.Guard {
	return transport.Guard{Resolver: n, Dial: func(context.Context, string, string) (net.Conn, error) {
		n.dials.Add(1)
		return nil, errors.New("no network")
	}}
}

var hookURL = regexp.MustCompile(`http://[^"]+/hooks/tick/[^"]+`)

func TestWebhookIsSealedWhereverItIsSet(t *testing.T) {
	agent, webhook := newFake(t, card10, says(result("{}"))), newFake(t, "", says(""))
	g := newGateway(t, agent.url, allowLoopback(t))
	config := `{"url":"` + webhook.url + `"}`
	for _, body := range []string{
		rpc("CreateTaskPushNotificationConfig", config),
		rpc("CreateTaskPushNotificationConfig", `{"config":`+config+`}`),
		rpc("tasks/pushNotificationConfig/set", `{"taskId":"t","pushNotificationConfig":`+config+`}`),
		rpc("SendMessage", `{"configuration":{"taskPushNotificationConfig":`+config+`}}`),
		rpc("SendMessage", `{"configuration":{"task_push_notification_config":`+config+`}}`),
		rpc("SendStreamingMessage", `{"configuration":{"pushNotificationConfig":`+config+`}}`),
		rpc("message/send", `{"configuration":{"push_notification_config":`+config+`}}`),
	} {
		before := len(agent.requests())
		post(t, g.url, body, "Host", "chosen.example")
		got := agent.requests()[before].body
		wantIn(t, got, g.origin+"/hooks/tick/")
		wantNotIn(t, got, webhook.url)
	}
}

func TestForbiddenWebhookIsRefusedWhenSet(t *testing.T) {
	agent, network := newFake(t, card10, says(result("{}"))), new(fakeNetwork)
	g := newGateway(t, agent.url, guardedBy(t, network.guard()))
	set := func(url string) string {
		return post(t, g.url, rpc("CreateTaskPushNotificationConfig", `{"taskId":"t","url":"`+url+`"}`))
	}
	wantIn(t, set("https://"+secret+".example/"), "no-canary")
	if network.lookups.Load() != 0 {
		t.Error("a refused name was looked up")
	}
	wantIn(t, set("https://inside.example/"), "-31403", "allow_addresses")
	wantIn(t, set("file:///x"), "-32602", "http or https")
	if len(agent.requests()) != 0 || network.dials.Load() != 0 {
		t.Error("something was sent")
	}
}

func TestHookWorksAfterARestartAndIsInspected(t *testing.T) {
	agent := newFake(t, card10, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		says(result(`{"url":"`+hookURL.FindString(string(body))+`"}`))(w, req)
	})
	webhook := newFake(t, "", says("the webhook's own words"))
	first := newGateway(t, agent.url, allowLoopback(t))
	wantIn(t, post(t, first.url, rpc("CreateTaskPushNotificationConfig", `{"url":"`+webhook.url+`","token":"tok"}`), "X-Caller", "ann"), webhook.url)
	issued := hookURL.FindString(agent.last(t).body)
	wantNotIn(t, post(t, first.url, rpc("GetTaskPushNotificationConfig", `{"id":"`+issued+`"}`), "X-Caller", "bob"), webhook.url)

	g := newGateway(t, agent.url, allowLoopback(t))
	hook := strings.Replace(issued, first.origin, g.origin, 1)
	const event = `{ "statusUpdate": {"taskId":"t","x":9007199254740993} }`
	for _, bad := range []struct {
		url, body, token string
		status           int
	}{
		{hook, saying(secret), "tok", 403},
		{hook, event, secret, 403},
		{hook, `{"a":`, "tok", 400},
		{strings.Replace(hook, "tick/", "tick/AAAA", 1), event, "tok", 404},
	} {
		if status, body := request(t, http.MethodPost, bad.url, bad.body, tokenHeaders[0], bad.token); status != bad.status || len(webhook.requests()) > 0 {
			t.Fatalf("%+v: status %d, %s; the webhook got %v", bad, status, body, webhook.requests())
		}
	}
	status, body := request(t, http.MethodPost, hook, event, tokenHeaders[0], "tok", "Cookie", "c")
	got := webhook.last(t)
	if status != 200 || body != "" || got.body != strings.TrimSpace(event) || got.header.Get(tokenHeaders[1]) != "tok" || got.header.Get("Cookie") != "" {
		t.Errorf("the agent got %d %q, the webhook %+v", status, body, got)
	}
	passed, _ := g.seen()
	if m := passed[len(passed)-1]; m.Caller != (message.Caller{Name: "ann", Flow: "ann/flow"}) || m.Direction != message.Response || len(m.Headers) != 0 {
		t.Errorf("the gate saw %+v", m)
	}

	without := newGateway(t, agent.url, allowLoopback(t), func(_ *Peer, o *Options) { o.HasCaller = func(name string) bool { return name != "ann" } })
	wantIn(t, post(t, strings.Replace(issued, first.origin, without.origin, 1), event), "its caller is gone")

	strict := newGateway(t, agent.url, guardedBy(t, new(fakeNetwork).guard()))
	wantIn(t, post(t, strings.Replace(issued, first.origin, strict.origin, 1), event), "allow_addresses")
}

func TestNotificationsArriveInTheCallersVersion(t *testing.T) {
	for _, c := range []struct{ card, set, sent, want string }{
		{card10, rpc("tasks/pushNotificationConfig/set", `{"pushNotificationConfig":{"url":"URL"}}`),
			`{"statusUpdate":{"taskId":"t","contextId":"c","status":{"state":"TASK_STATE_FAILED"}}}`,
			`{"contextId":"c","status":{"state":"failed"},"id":"t","kind":"task"}`},
		{card03, rpc("CreateTaskPushNotificationConfig", `{"url":"URL"}`),
			`{"kind":"task","id":"t","status":{"state":"failed"}}`,
			`{"task":{"id":"t","status":{"state":"TASK_STATE_FAILED"}}}`},
	} {
		agent, webhook := newFake(t, c.card, says(result("{}"))), newFake(t, "", says(""))
		post(t, newGateway(t, agent.url, allowLoopback(t)).url, strings.Replace(c.set, "URL", webhook.url, 1))
		post(t, hookURL.FindString(agent.last(t).body), c.sent)
		wantIn(t, webhook.last(t).body, c.want)
	}
}
