package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
)

// A remote is an A2A agent behind the gateway. Each message starts a task of its own.
type remote struct {
	name, url string
	web       *http.Client
}

func (r *remote) offer(ctx context.Context) ([]tool, string, error) {
	card, err := agentcard.NewResolver(r.web).Resolve(ctx, r.url+"/.well-known/agent-card.json")
	if e, ok := errors.AsType[*agentcard.ErrStatusNotOK](err); ok && e.StatusCode == http.StatusForbidden {
		return nil, "", nil
	} else if err != nil {
		return nil, "", fmt.Errorf("read the card of agent %q: %w", r.name, err)
	}
	lines := []string{"Sends a message to the agent " + card.Name + ".", card.Description}
	for _, skill := range card.Skills {
		lines = append(append(lines, skill.Name+": "+skill.Description), skill.Examples...)
	}
	send := func(ctx context.Context, text string) (string, error) { return r.send(ctx, card, text) }
	return []tool{textTool(toolName(r.name, "send"), strings.Join(lines, "\n"), "message", send)}, "", nil
}

func (r *remote) send(ctx context.Context, card *a2a.AgentCard, text string) (string, error) {
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(r.web))
	if err != nil {
		return "", err
	}
	defer func() { _ = client.Destroy() }() // it owns no connection
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))})
	if errors.Is(err, a2a.ErrUnauthorized) || errors.Is(err, a2a.ErrInvalidParams) {
		return "Error: " + err.Error(), nil
	} else if err != nil {
		return "", err
	}
	var texts []string
	switch result := result.(type) {
	case *a2a.Message:
		texts = partTexts(result.Parts)
	case *a2a.Task:
		if result.Status.State != a2a.TaskStateCompleted {
			texts = append(texts, fmt.Sprintf("The task is in the state %s.", result.Status.State))
		}
		if result.Status.Message != nil {
			texts = append(texts, partTexts(result.Status.Message.Parts)...)
		}
		for _, artifact := range result.Artifacts {
			texts = append(texts, partTexts(artifact.Parts)...)
		}
	}
	return strings.Join(texts, "\n"), nil
}

func partTexts(parts a2a.ContentParts) (texts []string) {
	for _, part := range parts {
		text := part.Text() + string(part.URL())
		if data := part.Data(); data != nil {
			raw, _ := json.Marshal(data) // it was decoded from JSON
			text = string(raw)
		}
		texts = append(texts, text)
	}
	return texts
}

func (*remote) close() {}
