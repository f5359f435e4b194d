package a2a

import (
	"net/http"
	"testing"
)

func TestRefusedMessageReachesNoAgent(t *testing.T) {
	agent := newFake(t, card10, says(result(saying("done"))))
	g := newGateway(t, agent.url)
	wantIn(t, post(t, g.url, rpc("SendMessage", saying(secret))), `"code":-31403`, "rule no-canary")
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
