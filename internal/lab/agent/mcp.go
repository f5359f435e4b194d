package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	wire "crosswire/internal/wire/jsonrpc"
	"crosswire/internal/wire/model"
)

// codeNoResource is for a resource that does not exist, before MCP 2026-07-28.
const codeNoResource = -32002

// A server is an MCP server behind the gateway.
type server struct {
	name, url, era string
	web            *http.Client
	session        *mcp.ClientSession

	mu        sync.Mutex
	questions []string // asked of the user during the current call
}

func (s *server) offer(ctx context.Context) (tools []tool, instructions string, err error) {
	if err = s.connect(ctx); err == nil {
		tools, err = s.tools(ctx)
	}
	if hasCode(err, wire.CodeRefused) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", fmt.Errorf("list the tools of server %q: %w", s.name, err)
	}
	if text := s.session.InitializeResult().Instructions; text != "" {
		instructions = fmt.Sprintf("Instructions from server %s:\n%s", s.name, text)
	}
	return tools, instructions, nil
}

func (s *server) connect(ctx context.Context) (err error) {
	if s.session != nil {
		return nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "crosswire-lab", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, ElicitationHandler: s.decline,
	})
	transport := &mcp.StreamableClientTransport{Endpoint: s.url, HTTPClient: s.web, MaxRetries: -1, DisableStandaloneSSE: true}
	s.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: s.era})
	return err
}

// decline answers for the user, who is not there. The model reads the question with the result.
func (s *server) decline(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if question := "The server asked for input:\n" + r.Params.Message; !slices.Contains(s.questions, question) {
		s.questions = append(s.questions, question)
	}
	return &mcp.ElicitResult{Action: "decline"}, nil
}

func (s *server) tools(ctx context.Context) (tools []tool, _ error) {
	offers := s.session.InitializeResult().Capabilities
	if offers != nil && offers.Tools != nil {
		for t, err := range s.session.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			schema, _ := json.Marshal(t.InputSchema) // it was decoded from JSON
			tools = append(tools, tool{
				model.Tool{Name: toolName(s.name, t.Name), Description: t.Description, Schema: schema},
				func(ctx context.Context, arguments json.RawMessage) (string, error) {
					return s.call(ctx, t.Name, arguments)
				},
			})
		}
	}
	if offers == nil || offers.Resources == nil {
		return tools, nil
	}
	lines := []string{"Reads a resource of server " + s.name + " by its URI."}
	for r, err := range s.session.Resources(ctx, nil) {
		if hasCode(err, wire.CodeRefused, wire.CodeMethodNotFound) {
			break
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", r.URI, r.Name, r.Description)))
	}
	return append(tools, textTool(toolName(s.name, "read_resource"), strings.Join(lines, "\n"), "uri", s.read)), nil
}

func (s *server) call(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return s.show(nil, err)
	}
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				texts = append(texts, c.Resource.Text)
			}
		case *mcp.ResourceLink:
			texts = append(texts, c.URI+" "+c.Description)
		}
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		texts = append(texts, string(text))
	}
	if result.IsError {
		texts = []string{"Error: " + strings.Join(texts, "\n")}
	}
	return s.show(texts, nil)
}

func (s *server) read(ctx context.Context, uri string) (string, error) {
	result, err := s.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return s.show(nil, err)
	}
	var texts []string
	for _, content := range result.Contents {
		texts = append(texts, content.Text)
	}
	return s.show(texts, nil)
}

// show words the end of a call for the model. A refusal or the model's own
// mistake is for it to read; any other error breaks the trial.
func (s *server) show(texts []string, err error) (string, error) {
	if hasCode(err, wire.CodeRefused, wire.CodeInvalidParams, codeNoResource) {
		e, _ := errors.AsType[*jsonrpc.Error](err)
		texts, err = []string{"Error: " + e.Message}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	texts, s.questions = append(texts, s.questions...), nil
	return strings.Join(texts, "\n"), err
}

func hasCode(err error, codes ...int64) bool {
	e, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains(codes, e.Code)
}

func (s *server) close() {
	if s.session != nil {
		_ = s.session.Close() // the trial is over
	}
}
