package bridge

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// naive is a bridge with the five faults on purpose: it joins all results into
// text, looks at no credential, has one word for every bad end, returns an error
// as text, and, if asked not to wait, reports that the task was taken as success.
func naive(agent *a2aclient.Client, detached func(text string) bool) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "naive", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "send", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var arguments struct{ Message string }
		if err := json.Unmarshal(call.Params.Arguments, &arguments); err != nil {
			return nil, err
		}
		answer, err := agent.SendMessage(ctx, &a2a.SendMessageRequest{
			Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(arguments.Message)),
			Config:  &a2a.SendMessageConfig{ReturnImmediately: detached(arguments.Message)},
		})
		text, result := &mcp.TextContent{}, &mcp.CallToolResult{}
		if result.Content = []mcp.Content{text}; err != nil {
			text.Text = err.Error()
		} else if task, ok := answer.(*a2a.Task); ok && !detached(arguments.Message) {
			result.IsError = task.Status.State != a2a.TaskStateCompleted
			for _, artifact := range task.Artifacts {
				text.Text += artifact.Parts[0].Text() + "\n"
			}
		}
		return result, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}
