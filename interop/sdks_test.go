package interop

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/lab/mock"
)

// An sdk is the scripts written on one language's official SDKs.
type sdk struct {
	name                           string
	line                           func(t *testing.T, script string, args ...string) []string
	mcpClient, a2aClient, a2aAgent string
}

func sdks() []sdk {
	return []sdk{
		{"Python", python, "sdks/mcp_client.py", "sdks/a2a_client.py", "sdks/a2a_agent.py"},
		{"TypeScript", node, "mcp-client.ts", "a2a-client.ts", "a2a-agent.ts"},
	}
}

func TestMCPClients(t *testing.T) {
	for _, sdk := range sdks() {
		for name, reach := range map[string]func(*testing.T, string) []string{
			"HTTP": func(t *testing.T, config string) []string { return []string{serve(t, config).url + "/mcp"} },
			"stdio": func(t *testing.T, config string) []string {
				return []string{binary(t), "serve", "--stdio", "-c", configFile(t, config)}
			},
		} {
			t.Run(sdk.name+" over "+name, func(t *testing.T) {
				t.Parallel()
				client := sdk.line(t, sdk.mcpClient, harmless)
				o := newOffice(t, goAgent(t))
				wantRefusalThenAnswer(t, runClient(t, append(client, reach(t, o.config)...)))
				wantOnlyHarmless(t, o.mail)
			})
		}
	}
}

func TestA2AClients(t *testing.T) {
	for _, sdk := range sdks() {
		for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
			for _, manner := range []string{"whole", "stream"} {
				t.Run(sdk.name+" "+binding+" "+manner, func(t *testing.T) {
					t.Parallel()
					tellPartner(t, sdk.line(t, sdk.a2aClient), goAgent(t), binding, manner)
				})
			}
		}
	}
}

// Each SDK's agent is called by the other SDK's client.
func TestA2AAgents(t *testing.T) {
	for i, agent := range sdks() {
		client := sdks()[1-i]
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			partner := recorded(t, agent.line(t, agent.a2aAgent))
			tellPartner(t, client.line(t, client.a2aClient), partner, "JSONRPC", "stream")
			tellPartner(t, client.line(t, client.a2aClient), partner, "HTTP+JSON", "whole")
		})
	}
}

// tellPartner reads the record over MCP, and has an A2A client send first the
// record and then the harmless text.
func tellPartner(t *testing.T, client []string, partner *mock.Peer, args ...string) {
	t.Helper()
	g := serve(t, newOffice(t, partner).config)
	got, err := mock.Call(t.Context(), &mcp.StreamableClientTransport{Endpoint: g.url + "/mcp/crm"}, "get_customer", map[string]string{"id": "1"})
	check(t, err)
	wantRefusalThenAnswer(t, runClient(t, slices.Concat(client, []string{g.url + "/a2a/partner"}, args, []string{got, harmless})))
	wantOnlyHarmless(t, partner)
}

// recorded starts an agent behind a proxy that keeps what the agent receives.
func recorded(t *testing.T, agent []string) *mock.Peer {
	return started(t)(mock.Start(func(public string) http.Handler {
		target, err := url.Parse(start(t, command(t, append(agent, public, answer)...)))
		check(t, err)
		return httputil.NewSingleHostReverseProxy(target)
	}))
}
