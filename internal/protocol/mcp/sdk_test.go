package mcp

import (
	"context"
	"io"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func runChild(mode string) { _ = sdkServer().Run(context.Background(), &sdk.StdioTransport{}) }

type echoArgs struct {
	Text string `json:"text"`
}

func sdkServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture", Version: "7"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in echoArgs) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: in.Text}}}, nil, nil
	})
	return s
}

func TestOfficialClientsReachOfficialServers(t *testing.T) {
	for _, version := range []string{lastStateful, firstStateless} {
		for _, up := range []string{"stdio", "http"} {
			for _, down := range []string{"stdio", "http"} {
				t.Run(version+up+down, func(t *testing.T) {
					p := childPeer("sdk")
					if up == "http" {
						s := sdkServer()
						p = urlPeer(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: version == firstStateless}))
					}
					g := newRig(t, p)
					var tr sdk.Transport = &sdk.StreamableClientTransport{Endpoint: g.url}
					if down == "stdio" {
						inR, inW := io.Pipe()
						outR, outW := io.Pipe()
						go func() { _ = ServeStdio(t.Context(), g.backend, alice, inR, outW, g.limits, g.log) }()
						tr = &sdk.IOTransport{Reader: outR, Writer: inW}
					}
					cs, err := sdk.NewClient(&sdk.Implementation{Name: "c"}, nil).Connect(t.Context(), tr, &sdk.ClientSessionOptions{ProtocolVersion: version})
					if err != nil {
						t.Fatal(err)
					}
					defer func() { _ = cs.Close() }()
					wantSame(t, cs.InitializeResult().ProtocolVersion, version)
					for in, want := range map[string]string{"hi": "hi", "DENY-REQUEST": "no-leaks", "DENY-RESPONSE": "no-leaks"} {
						res, err := cs.CallTool(t.Context(), &sdk.CallToolParams{Name: "echo", Arguments: echoArgs{in}})
						if err != nil {
							t.Fatal(err)
						}
						wantText(t, res.Content[0].(*sdk.TextContent).Text, want)
					}
					if info, err := g.backend.(*Relay).Probe(t.Context(), alice); err != nil || len(info.Tools) != 1 {
						t.Errorf("Probe = %v, %v", info, err)
					}
				})
			}
		}
	}
}
