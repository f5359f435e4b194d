//nolint:staticcheck // sampling, roots and logging are deprecated, and still relayed
package mcp

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type toolArgs struct {
	Text string `json:"text"`
}

func said(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// sdkServer returns a server that speaks only the given revision's era.
func sdkServer(version string) *sdk.Server {
	supported := versions[1:]
	if version == firstStateless {
		supported = versions[:1]
	}
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture", Version: "7"}, &sdk.ServerOptions{
		SupportedProtocolVersions: supported, PageSize: 1, Instructions: "Be brief.",
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	if version == firstStateless {
		s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
			return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
				if method == methodInitialize {
					return nil, fmt.Errorf("this server has no %s", method)
				}
				return next(ctx, method, req)
			}
		})
	}
	add := func(name string, run func(context.Context, *sdk.CallToolRequest, string) *sdk.CallToolResult) {
		sdk.AddTool(s, &sdk.Tool{Name: name}, func(ctx context.Context, r *sdk.CallToolRequest, in toolArgs) (*sdk.CallToolResult, any, error) {
			return run(ctx, r, in.Text), nil, nil
		})
	}
	add("echo", func(_ context.Context, _ *sdk.CallToolRequest, text string) *sdk.CallToolResult { return said(text) })
	add("ask", askThreeThings)
	add("notify", func(ctx context.Context, r *sdk.CallToolRequest, _ string) *sdk.CallToolResult {
		_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Message: "halfway"})
		_ = r.Session.Log(ctx, &sdk.LoggingMessageParams{Level: "debug", Data: "noise"})
		_ = r.Session.Log(ctx, &sdk.LoggingMessageParams{Level: "error", Data: "trouble"})
		s.AddPrompt(&sdk.Prompt{Name: "new"}, nil)
		return said("done")
	})
	add("touch", func(ctx context.Context, _ *sdk.CallToolRequest, _ string) *sdk.CallToolResult {
		_ = s.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: "note://" + version})
		return said("done")
	})
	s.AddPrompt(&sdk.Prompt{Name: "greet"}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Description: version, Messages: []*sdk.PromptMessage{}}, nil
	})
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: version}}}, nil
	}
	s.AddResource(&sdk.Resource{Name: "note", URI: "note://" + version}, read)
	s.AddResourceTemplate(&sdk.ResourceTemplate{Name: "row", URITemplate: "row://" + version + "/{id}"}, read)
	return s
}

// askThreeThings needs input. In a stateful session the SDK turns that into
// requests of the server's own.
func askThreeThings(_ context.Context, r *sdk.CallToolRequest, _ string) *sdk.CallToolResult {
	got := r.Params.InputResponses
	if got == nil {
		return &sdk.CallToolResult{RequestState: "kept", InputRequests: sdk.InputRequestMap{
			"who":   &sdk.ElicitParams{Message: "Who?", RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"name": map[string]any{"type": "string"}}}},
			"sum":   &sdk.CreateMessageParams{MaxTokens: 5, Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: "6*7?"}}}},
			"where": &sdk.ListRootsParams{},
		}}
	}
	if r.Params.RequestState != "kept" {
		return said("the state was lost")
	}
	return said(fmt.Sprintf("%s, %s, %s", got["who"].(*sdk.ElicitResult).Content["name"],
		got["sum"].(*sdk.CreateMessageWithToolsResult).Content[0].(*sdk.TextContent).Text, got["where"].(*sdk.ListRootsResult).Roots[0].URI))
}

func sdkHandler(version string) http.Handler {
	s := sdkServer(version)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: version == firstStateless})
}

func sdkPeer(t *testing.T, wire, version string) Peer {
	if wire == "http" {
		return urlPeer(t, sdkHandler(version))
	}
	return childPeer("sdk " + version)
}

type sdkClient struct {
	*sdk.ClientSession
	t      testing.TB
	events chan string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (g *rig) connect(wire, version string) *sdkClient {
	events := make(chan string, 100)
	client := sdk.NewClient(&sdk.Implementation{Name: "client", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
		},
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{Role: "assistant", Model: "m", Content: &sdk.TextContent{Text: "42"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			events <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Message)
		},
		LoggingMessageHandler:    func(_ context.Context, r *sdk.LoggingMessageRequest) { events <- fmt.Sprint(r.Params.Data) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { events <- "prompts changed" },
		ResourceUpdatedHandler:   func(_ context.Context, r *sdk.ResourceUpdatedNotificationRequest) { events <- r.Params.URI },
	})
	client.AddRoots(&sdk.Root{URI: "file:///work"})
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: g.url}
	if wire == "stdio" {
		out, in := g.pipe()
		transport = &sdk.IOTransport{Reader: out, Writer: in}
	}
	session, err := client.Connect(g.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { _ = session.Close() })
	wantSame(g.t, session.InitializeResult().ProtocolVersion, version)
	return &sdkClient{session, g.t, events}
}

func (c *sdkClient) call(tool, text string) string {
	c.t.Helper()
	params := &sdk.CallToolParams{Name: tool, Arguments: toolArgs{text}, Meta: sdk.Meta{metaProgress: "p"}}
	if c.InitializeResult().ProtocolVersion == firstStateless {
		params.Meta[metaLogLevel] = "warning"
	}
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Error(err)
		return ""
	}
	return result.Content[0].(*sdk.TextContent).Text
}

// until repeats act until event has come: the SDK's client does not say when
// its subscriptions are in place. It returns the events that came before.
func (c *sdkClient) until(event string, act func()) map[string]bool {
	c.t.Helper()
	ctx, stop := context.WithTimeout(c.t.Context(), patience)
	defer stop()
	seen := map[string]bool{}
	for round := 0; !seen[event]; round++ {
		if act(); !pause(ctx, backoff(round)/2) {
			c.t.Fatalf("no %q among %v", event, seen)
		}
		for len(c.events) > 0 {
			seen[<-c.events] = true
		}
	}
	return seen
}

// exercise uses everything that sdkServer(version) offers, under prefix.
func (c *sdkClient) exercise(prefix, version string) {
	t, ctx := c.t, c.t.Context()
	wantText(t, c.InitializeResult().Instructions, "Be brief.")
	var names []string
	for tool, err := range c.Tools(ctx, nil) {
		names = append(names, must(tool, err).Name)
	}
	wantText(t, strings.Join(names, " "), fmt.Sprintf("%[1]sask %[1]secho %[1]snotify %[1]stouch", prefix))
	wantSame(t, c.call(prefix+"echo", "hello"), "hello")
	wantText(t, c.call(prefix+"echo", "DENY-REQUEST"), "rule no-leaks")
	wantText(t, c.call(prefix+"echo", "DENY-RESPONSE"), "rule no-leaks")
	wantSame(t, c.call(prefix+"ask", ""), "Ada, 42, file:///work")
	wantSame(t, must(c.GetPrompt(ctx, &sdk.GetPromptParams{Name: prefix + "greet"})).Description, version)
	for _, uri := range []string{"note://" + version, "row://" + version + "/7"} {
		wantSame(t, must(c.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})).Contents[0].Text, version)
	}
	if c.InitializeResult().ProtocolVersion != firstStateless {
		must(0, c.Ping(ctx, nil))
		must(0, c.SetLoggingLevel(ctx, &sdk.SetLoggingLevelParams{Level: "warning"}))
	}
	seen := c.until("prompts changed", func() { c.call(prefix+"notify", "") })
	if !seen["p halfway"] || !seen["trouble"] || seen["noise"] {
		t.Errorf("the client heard %v", seen)
	}
	must(0, c.Subscribe(ctx, &sdk.SubscribeParams{URI: "note://" + version}))
	c.until("note://"+version, func() { c.call(prefix+"touch", "") })
}

func TestOfficialSDKWorksAcrossErasAndTransports(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"2025-03-26", lastStateful, firstStateless} {
		for _, server := range []string{lastStateful, firstStateless} {
			for _, front := range []string{"stdio", "http"} {
				for _, back := range []string{"stdio", "http"} {
					t.Run(fmt.Sprint(client, " ", front, " to ", server, " ", back), func(t *testing.T) {
						t.Parallel()
						newRig(t, sdkPeer(t, back, server)).connect(front, client).exercise("", server)
					})
				}
			}
		}
	}
}

func TestProbeListsEveryToolInEitherEra(t *testing.T) {
	for _, version := range []string{lastStateful, firstStateless} {
		for _, wire := range []string{"stdio", "http"} {
			info, err := emptyRig(t).relay(sdkPeer(t, wire, version)).Probe(t.Context(), alice)
			wantSame(t, fmt.Sprint(info, err), "{fixture 7 "+version+" [ask echo notify touch]} <nil>")
		}
	}
}
