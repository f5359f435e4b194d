package mock

import (
	"context"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// firstStateless is the first revision of MCP that has no sessions.
const firstStateless = "2026-07-28"

// A Tool takes strings and returns a text.
type Tool struct {
	Name, Description string
	Parameters        []string // all are required
	ReadOnly          bool     // is listed as readOnlyHint
	// Run may be called concurrently. Its error becomes a result with isError.
	Run func(arguments map[string]string) (string, error)
}

// NewServer starts an MCP server on Streamable HTTP, for clients of both eras.
func NewServer(name string, tools ...Tool) (*Peer, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil)
	for _, tool := range tools {
		listed := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema()}
		if tool.ReadOnly {
			listed.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
		}
		mcp.AddTool(server, listed, tool.call)
	}
	return Start(func(string) http.Handler { return BothEras(server) })
}

// BothEras serves an MCP server on Streamable HTTP, with sessions and without.
func BothEras(server *mcp.Server) http.Handler {
	find := func(*http.Request) *mcp.Server { return server }
	stateful := mcp.NewStreamableHTTPHandler(find, nil)
	stateless := mcp.NewStreamableHTTPHandler(find, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= firstStateless {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	})
}

// Schema returns the schema of the tool's arguments.
func (t Tool) Schema() map[string]any {
	properties := map[string]any{}
	for _, name := range t.Parameters {
		properties[name] = map[string]any{"type": "string"}
	}
	return map[string]any{"type": "object", "properties": properties, "required": append([]string{}, t.Parameters...)}
}

func (t Tool) call(_ context.Context, _ *mcp.CallToolRequest, arguments map[string]string) (*mcp.CallToolResult, any, error) {
	text, err := t.Run(arguments)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
}
