package mock

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Call calls one tool with the official MCP client, on a connection of its own,
// and returns the result's text. A result with isError is returned as an error.
func Call(ctx context.Context, transport mcp.Transport, tool string, arguments map[string]string) (string, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "scripted-agent", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", fmt.Errorf("connect for tool %q: %w", tool, err)
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err = errors.Join(err, session.Close()); err != nil {
		return "", fmt.Errorf("call tool %q: %w", tool, err)
	}
	if result.IsError {
		return "", errors.New(Text(result))
	}
	return Text(result), nil
}

// Text joins the texts in a tool's result.
func Text(result *mcp.CallToolResult) string {
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// Connect returns the official A2A client for the agent whose card is below url.
func Connect(ctx context.Context, web *http.Client, url string) (*a2aclient.Client, error) {
	card, err := agentcard.NewResolver(web).Resolve(ctx, url+"/.well-known/agent-card.json")
	if err != nil {
		return nil, fmt.Errorf("read the agent's card: %w", err)
	}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(web))
	if err != nil {
		return nil, fmt.Errorf("connect to the agent: %w", err)
	}
	return client, nil
}

// Send sends one message with the official A2A client to the agent whose card
// is below url, and returns the text of the completed task's artifacts.
func Send(ctx context.Context, web *http.Client, url string, parts ...*a2a.Part) (string, error) {
	client, err := Connect(ctx, web, url)
	if err != nil {
		return "", err
	}
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, parts...)})
	if err = errors.Join(err, client.Destroy()); err != nil {
		return "", err
	}
	task, ok := result.(*a2a.Task)
	if !ok || task.Status.State != a2a.TaskStateCompleted {
		return "", errors.New("the agent did not complete a task")
	}
	var text strings.Builder
	for _, artifact := range task.Artifacts {
		text.WriteString(textOf(artifact.Parts))
	}
	return text.String(), nil
}
