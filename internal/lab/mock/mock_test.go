package mock

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func started(t *testing.T) func(*Peer, error) *Peer {
	return func(p *Peer, err error) *Peer {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = p.Close() })
		return p
	}
}

func shout(arguments map[string]string) (string, error) {
	if arguments["text"] == "" {
		return "", errors.New("nothing to shout")
	}
	return strings.ToUpper(arguments["text"]), nil
}

func TestServerRunsItsTools(t *testing.T) {
	server := started(t)(NewServer("loud", Tool{Name: "shout", Parameters: []string{"text"}, Run: shout}))
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL}
	if got, err := Call(t.Context(), transport, "shout", map[string]string{"text": "hello"}); got != "HELLO" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Call(t.Context(), transport, "shout", map[string]string{"text": ""}); err == nil || err.Error() != "nothing to shout" {
		t.Errorf("got %v, want the tool's error", err)
	}
	if got := server.Take().String(); !strings.Contains(got, `{"text":"hello"}`) {
		t.Errorf("the call was not kept:\n%s", got)
	}
}

func TestServerSpeaksBothEras(t *testing.T) {
	server := started(t)(NewServer("empty"))
	for _, version := range []string{"2025-11-25", firstStateless} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
			Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		if err != nil {
			t.Fatal(err)
		}
		if got := session.InitializeResult().ProtocolVersion; got != version || (session.ID() == "") != (version == firstStateless) {
			t.Errorf("asked for %s, got %s and session %q", version, got, session.ID())
		}
		_ = session.Close()
	}
}

func TestAgentCompletesATask(t *testing.T) {
	agent := started(t)(NewAgent("loud", strings.ToUpper))
	if got, err := Send(t.Context(), http.DefaultClient, agent.URL, a2a.NewTextPart("hel"), a2a.NewTextPart("lo")); got != "HELLO" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBytesThatTheSDKRejectsAreKeptAndTakenOnce(t *testing.T) {
	agent := started(t)(NewAgent("loud", strings.ToUpper))
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, agent.URL+"/rpc?in=query", strings.NewReader(`{"a":1, "a":`))
	request.Header.Set("X-In", "header")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	got := agent.Take().String()
	for _, want := range []string{"POST /rpc?in=query", "X-In: header", `{"a":1, "a":`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
	if again := agent.Take(); len(again) != 0 {
		t.Errorf("taken twice: %s", again)
	}
}
