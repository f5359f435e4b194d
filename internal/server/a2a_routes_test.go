package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	a2apb "github.com/a2aproject/a2a-go/v2/a2apb/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"crosswire/internal/config"
)

func TestWebhookSetOverGRPCIsServedWhileItsCallerExists(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// One server plays the agent, which has no card, and the webhook.
	posted := make(chan string, 4)
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			posted <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body)
		}
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"task":{"id":"t"}}}`)
	}))
	defer peer.Close()
	path := filepath.Join(t.TempDir(), "crosswire.yaml")
	configWith := func(caller string) *config.Config {
		c, err := config.Parse([]byte("state: state\nallow_addresses: [127.0.0.1]\nagents: {tick: {url: '"+peer.URL+"'}}\n"+
			"callers: {"+caller+": {token: a-token-for-this-test}}"), path, func(string) (string, bool) { return "", false })
		must(err)
		return c
	}
	s, err := New(t.Context(), configWith("ann"), Options{Scratch: true})
	must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	defer func() { stop(); must(<-served); must(s.Close()) }()

	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(err)
	defer func() { must(conn.Close()) }()
	client, push := a2apb.NewA2AServiceClient(conn), &a2apb.TaskPushNotificationConfig{Tenant: "tick", TaskId: "t", Url: peer.URL + "/webhook"}
	if _, err := client.CreateTaskPushNotificationConfig(ctx, push); err == nil || !strings.Contains(err.Error(), "Unauthenticated") {
		t.Fatalf("without a token: %v", err)
	}
	asAnn := metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer a-token-for-this-test")
	sent, err := client.SendMessage(asAnn, &a2apb.SendMessageRequest{Tenant: "tick"})
	must(err)
	<-posted
	if _, err := client.CreateTaskPushNotificationConfig(asAnn, push); err == nil || !strings.Contains(err.Error(), "NotFound") || len(posted) > 0 {
		t.Fatalf("with the agent's own id: %v", err)
	}
	push.TaskId = sent.GetTask().GetId()
	_, err = client.CreateTaskPushNotificationConfig(asAnn, push)
	must(err)

	hook := regexp.MustCompile(`http://[^"]+/hooks/tick/[^"]+`).FindString(<-posted)
	notify := func() int {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, hook, strings.NewReader(`{"task":{"id":"t"}}`))
		must(err)
		req.Header.Set("Authorization", "Bearer hook")
		resp, err := http.DefaultClient.Do(req)
		must(err)
		must(resp.Body.Close())
		return resp.StatusCode
	}
	if status := notify(); status != http.StatusOK {
		t.Fatalf("the agent got status %d", status)
	}
	if got := <-posted; got != `/webhook Bearer hook {"task":{"id":"`+push.TaskId+`"}}` {
		t.Errorf("the webhook got %s", got)
	}
	must(s.Reload(configWith("bob")))
	if status := notify(); status != http.StatusNotFound || len(posted) > 0 {
		t.Errorf("with its caller removed, the hook answered %d", status)
	}
}
