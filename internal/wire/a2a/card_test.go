package a2a

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func get(t testing.TB, url string, headers ...string) string {
	t.Helper()
	_, body := request(t, http.MethodGet, url, "", headers...)
	return body
}

func TestEveryInterfaceNamesTheGatewayOnce(t *testing.T) {
	agent := newFake(t, `{"name":"tock","x":9007199254740993,"url":"http://HOST/a2a/tock","signatures":[{"protected":"p"}],
		"additionalInterfaces":[{"url":"http://HOST/a2a/tock/v1","transport":"HTTP+JSON"}],"Supported_Interfaces":[{"url":"http://HOST"}],
		"securitySchemes":{"theirs":{}},"security":[{"theirs":[]}],"skills":[{"id":"s","security":[{"theirs":[]}]}]}`, says(result("{}")))
	g := newGateway(t, agent.url+"/a2a/tock")
	for _, path := range []string{cardPath, oldCardPath, ""} {
		card := get(t, g.url+path)
		wantNotIn(t, card, agent.url, "/tock", "signatures", "theirs", "bearer")
		wantIn(t, card, "9007199254740993", `"protocolVersion":"0.3.0"`, `"tags":[]`)
		for leaf := range jsondoc.MustParse([]byte(card)).Leaves() {
			if leaf.Key().Is("url") && !leaf.Is(g.url) && "http://"+leaf.Str() != g.origin {
				t.Errorf("the card names %s", leaf.Raw())
			}
		}
	}
	for _, card := range []string{get(t, g.url+cardPath, versionHeader, v10), get(t, g.url+"/1.0"+cardPath)} {
		wantIn(t, card, "supportedInterfaces")
		wantNotIn(t, card, "preferredTransport")
	}
	post(t, g.url, rpc("tasks/get", `{"id":"t"}`))
	if got := agent.last(t).uri; got != "/a2a/tock" {
		t.Errorf("the call went to %s", got)
	}
}

func TestCardListsGRPCAsTheAgentDoes(t *testing.T) {
	g := newGateway(t, newFake(t, card10, nil).url)
	wantNotIn(t, get(t, g.url+cardPath)+get(t, g.url+cardPath, versionHeader, v10), bindGRPC)
	wantIn(t, get(t, g.url+"/1.0"+cardPath), `"`+grpcAddress(g.origin)+`","protocolBinding":"GRPC","protocolVersion":"1.0","tenant":"tick"`)
	for _, scheme := range []string{"", "http://"} {
		g := newGateway(t, newFake(t, `{"supportedInterfaces":[{"url":"`+scheme+`HOST","protocolBinding":"GRPC"}]}`, nil).url)
		wantIn(t, get(t, g.url+cardPath), `"`+scheme+grpcAddress(g.origin)+`","protocolBinding":"GRPC"`)
	}
}

func TestCardIsFoundHoweverTheURLIsWritten(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/old"+oldCardPath, says("\ufeff"+card03))
	mux.Handle("/cards/tock.json", says(card03))
	base := serve(t, mux).URL
	for _, path := range []string{"/old", "/old/", "/old?key=1", "/old" + oldCardPath, "/cards/tock.json"} {
		wantIn(t, get(t, newGateway(t, base+path).url+cardPath), `"name":"tock"`)
	}
}

func TestAgentWithoutACardStillGetsCalls(t *testing.T) {
	agent := newFake(t, "", says(result(`"ok"`)))
	g := newGateway(t, agent.url+"/rpc")
	for _, method := range []string{"SendMessage", "message/send"} {
		wantIn(t, post(t, g.url, rpc(method, "{}")), `"ok"`)
		wantIn(t, agent.last(t).uri+agent.last(t).body, "/rpc"+rpc(method, "{}"))
	}
	wantIn(t, get(t, g.url+cardPath), "404", "serves no card")
}

func TestRefusedCardStopsCallsBeforeItsURLIsUsed(t *testing.T) {
	agent := newFake(t, card10, says(result(`"ok"`)))
	g := newGateway(t, agent.url)
	wantIn(t, post(t, g.url, rpc("GetTask", "{}")), `"ok"`)
	agent.setCard(strings.Replace(card10, "tock", secret, 1))
	wantIn(t, get(t, g.url+cardPath), "PERMISSION_DENIED", "no-canary")
	wantIn(t, post(t, g.url, rpc("GetTask", "{}")), "-31403", "no-canary")
	if n := len(agent.requests()); n != 1 {
		t.Errorf("the agent got %d calls, want 1", n)
	}
	agent.setCard(card10)
	wantIn(t, post(t, g.url, rpc("GetTask", "{}")), `"ok"`)
}

func TestCardsLookTheSameToTheGateWhoeverAsks(t *testing.T) {
	agent := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		card := fmt.Sprintf(`{"name":"for %s"}`, req.Header.Get(versionHeader))
		if req.Method == http.MethodPost {
			card = result(card)
		}
		says(card)(w, req)
	}))
	g := newGateway(t, agent.URL)
	get(t, g.url+cardPath)
	get(t, g.url+oldCardPath, versionHeader, v10)
	post(t, g.url, rpc("agent/getAuthenticatedExtendedCard", "{}"))
	get(t, g.url+"/extendedAgentCard")
	var pinned []string
	passed, _ := g.seen()
	for _, m := range passed {
		for _, d := range m.Definitions {
			if d.Value != m.Body || d.Kind != message.Card || m.Kind != message.Control {
				t.Errorf("described as %+v", m)
			}
			pinned = append(pinned, d.Name+" "+d.Value.Get("name").Str())
		}
	}
	wantIn(t, strings.Join(pinned, ", "), "card for 1.0, card for 1.0, extended for 1.0, extended for 1.0")
}

func TestInterfacesAreLocated(t *testing.T) {
	for _, c := range []struct{ home, binding, named, want string }{
		{"http://agent.lan:9000", bindJSONRPC, "http://0.0.0.0:8000/rpc", "http://agent.lan:9000/rpc configured credentials"},
		{"https://agent.example", bindREST, "http://localhost:8000/v", "https://agent.example/v configured credentials"},
		{"https://agent.example", bindJSONRPC, "http://agent.example/rpc", "https://agent.example/rpc configured credentials"},
		{"https://agent.example", bindJSONRPC, "http://agent.example:81/rpc", "http://agent.example:81/rpc configured"},
		{"https://agent.example/a/", bindJSONRPC, "rpc", "https://agent.example/a/rpc configured credentials"},
		{"http://127.0.0.1:9000", bindJSONRPC, "http://localhost:9001/", "http://127.0.0.1:9001/ configured credentials"},
		{"http://agent.lan:9000", bindGRPC, "[::]:50051", "http://agent.lan:50051 configured credentials"},
		{"https://agent.example", bindGRPC, "agent.example:8443", "https://agent.example:8443 configured credentials"},
		{"http://agent.lan", bindGRPC, "other.example:443", "https://other.example:443"},
		{"https://agent.example", bindJSONRPC, "https://agent.example@other.example/", "https://agent.example@other.example/"},
		{"https://agent.example", bindJSONRPC, "file:///rpc", ""},
	} {
		home, _ := url.Parse(c.home)
		var got string
		if e := locate(c.named, dialect{v10, c.binding}, home); e != nil {
			got = e.url.String() + map[bool]string{true: " configured"}[e.configured] + map[bool]string{true: " credentials"}[e.credentials]
		}
		if got != c.want {
			t.Errorf("%s at %s: got %q, want %q", c.named, c.home, got, c.want)
		}
	}
}

func TestInterfaceOnAnotherHostIsGuarded(t *testing.T) {
	for _, card := range []string{card10, `{"supportedInterfaces":[{"url":"HOST:50051","protocolBinding":"GRPC"}]}`} {
		agent, network := newFake(t, strings.Replace(card, "HOST", "inside.example", 1), nil), new(fakeNetwork)
		got := post(t, newGateway(t, agent.url, guardedBy(t, network.guard())).url, rpc("GetTask", "{}"))
		wantIn(t, got, "allow_addresses")
		if network.dials.Load() != 0 {
			t.Error("the address was dialled")
		}
	}
}

func TestProbeDescribesTheAgent(t *testing.T) {
	info, err := newGateway(t, newFake(t, card10, nil).url).relay.Probe(t.Context(), message.Caller{})
	check(t, err)
	wantIn(t, fmt.Sprint(info), "{tock 2 [JSONRPC 1.0] [quote]}")
	_, err = newGateway(t, newFake(t, `{"url":"x:1","preferredTransport":"GRPC"}`, nil).url).relay.Probe(t.Context(), message.Caller{})
	wantIn(t, fmt.Sprint(err), "offers no interface")
}
