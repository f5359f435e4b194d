package mcp

import (
	"context"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The npm filesystem server asks for roots without params.
func TestOfficialStatelessClientAnswersAQuestionWithoutParams(t *testing.T) {
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "where"}, func(ctx context.Context, req *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		listed, err := req.Session.ListRoots(ctx, nil) //nolint:staticcheck // stateful servers still ask
		if err != nil {
			return nil, nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: listed.Roots[0].URI}}}, nil, nil
	})
	g := newRig(t, urlPeer(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)))
	client := sdk.NewClient(&sdk.Implementation{Name: "c"}, nil)
	client.AddRoots(&sdk.Root{URI: "file:///records"}) //nolint:staticcheck // as above
	cs, err := client.Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: g.url}, &sdk.ClientSessionOptions{ProtocolVersion: firstStateless})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cs.Close() }()
	wantSame(t, cs.InitializeResult().ProtocolVersion, firstStateless)
	res, err := cs.CallTool(t.Context(), &sdk.CallToolParams{Name: "where"})
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, res.Content[0].(*sdk.TextContent).Text, "file:///records")
}
