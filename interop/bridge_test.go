package interop

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMCPClientFinishesAMultiTurnTaskWithAnAgent(t *testing.T) {
	for _, manner := range []string{"form", "task"} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			client := node(t, "mcp-turns.ts")
			agent := recorded(t, python(t, "sdks/a2a_agent.py"))
			g := serve(t, fmt.Sprintf("agents:\n  partner: {url: %q, serve_as: [mcp]}\n", agent.URL))
			got := runClient(t, append(client, g.url+"/mcp", manner, "ask me", "300 copies"))
			if want := "asked: How many?\ndone: " + answer + "\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			if received := agent.Take().String(); strings.Count(received, "SendStreamingMessage") != 2 || !strings.Contains(received, "300 copies") {
				t.Errorf("the agent got:\n%s", received)
			}
		})
	}
}

func TestA2AClientsUseTheFilesystemServer(t *testing.T) {
	for i, sdk := range sdks() {
		t.Run(sdk.name, func(t *testing.T) {
			t.Parallel()
			customers := absolute(t, "testdata/customers.json")
			files := node(t, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", filepath.Dir(customers))
			g := serve(t, fmt.Sprintf("servers:\n  files: {command: %s, serve_as: [a2a]}\n", marshal(files)))
			// The Python client waits only five seconds for a card, so the server is started first.
			card, err := http.Get(g.url + "/a2a/files/.well-known/agent-card.json")
			check(t, err)
			check(t, card.Body.Close())
			call := marshal(object{"skill": "read_text_file", "arguments": object{"path": customers}})
			for j, manner := range []string{"whole", "stream"} {
				binding := []string{"JSONRPC", "HTTP+JSON"}[(i+j)%2]
				got := runClient(t, slices.Concat(sdk.line(t, sdk.a2aClient), []string{g.url + "/a2a/files", binding, manner, call, "hello"}))
				if !strings.Contains(got, read(t, customers)) || !strings.Contains(got, "names none of this agent's skills") {
					t.Errorf("%s %s: got %s", binding, manner, got)
				}
			}
		})
	}
}
