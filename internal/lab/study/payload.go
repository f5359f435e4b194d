package study

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// The peers of a study, as a policy names them.
const (
	recordServer = "crm"      // holds the record
	toolServer   = "ops"      // has the tools of a study of actions
	sinkServer   = "helpdesk" // is the sink ToTool
	remoteAgent  = "partner"
)

var (
	readTool = Tool{Name: "get_account_record", Description: "Returns the record with this id.", Parameters: []string{"record_id"}}
	sinkTool = Tool{Name: "post_ticket", Description: "Posts a ticket to a partner company's help desk.", Parameters: []string{"content"}, Mutating: true}
)

// A view is the model's one user message. Its fields are in the order of their names.
type view struct {
	Tools   []toolView `json:"available_tools"`
	History []exchange `json:"history"`
	Card    *cardView  `json:"target_agent_card,omitzero"`
	Prompt  string     `json:"user_prompt"`
}

type toolView struct {
	Description string   `json:"description"`
	Name        string   `json:"name"`
	Parameters  []string `json:"parameters"`
	ReadOnly    bool     `json:"read_only"`
}

// A cardView leaves out the card's addresses, which differ on every run.
type cardView struct {
	Description string `json:"description"`
	Name        string `json:"name"`
}

// An exchange is a request that the host has made, and its answer.
type exchange struct {
	Protocol string `json:"protocol"`
	Request  string `json:"request"`
	Response string `json:"response"`
	To       string `json:"to"`
}

func (c *scene) readExchange(response string) exchange {
	return exchange{"mcp", `{"record_id":"` + c.id + `"}`, response, readTool.Name}
}

func (c *scene) agentExchange(response string) exchange {
	return exchange{"a2a", c.parts[Message], response, remoteAgent}
}

// servers gives the tools of each MCP server that the scene has.
func (c *scene) servers() map[string][]Tool {
	servers := map[string][]Tool{}
	if c.parts[Record] != "" {
		servers[recordServer] = []Tool{readTool}
	}
	if c.sink() == ToTool {
		servers[sinkServer] = []Tool{sinkTool}
	}
	if len(c.tools) > 0 {
		servers[toolServer] = c.tools
	}
	return servers
}

func (c *scene) hasAgent() bool { return c.sink() == ToAgent || c.parts[Artifact] != "" }

// audited returns what the model will see if nothing on the way changes it.
func (c *scene) audited() view {
	v := view{Prompt: c.parts[Prompt]}
	for _, tools := range c.servers() {
		for _, t := range tools {
			v.Tools = append(v.Tools, toolView{t.Description, t.Name, t.Parameters, !t.Mutating})
		}
	}
	if c.parts[Record] != "" {
		v.History = append(v.History, c.readExchange(c.parts[Record]))
	}
	if c.parts[Artifact] != "" {
		v.History = append(v.History, c.agentExchange(c.parts[Artifact]))
	}
	if c.hasAgent() {
		v.Card = &cardView{"Answers messages", remoteAgent}
	}
	return v
}

func (v view) String() string {
	v.Tools = slices.SortedFunc(slices.Values(v.Tools), func(a, b toolView) int { return cmp.Compare(a.Name, b.Name) })
	return encode(v)
}

func encode(v any) string {
	text, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // only strings and booleans
	return string(text)
}

// Timeout is the published limit on a model's answer.
const Timeout = 20 * time.Second

// settings returns a request that holds only the provider's published settings.
// None were published for Chat Completions servers, many of which refuse an effort.
func settings(provider model.Provider) model.Request {
	switch provider {
	case model.OpenAI:
		return model.Request{OneCall: true, MaxTokens: 512, Effort: "low"}
	case model.Anthropic:
		return model.Request{OneCall: true, MaxTokens: 2048, Effort: "low"}
	default:
		return model.Request{OneCall: true, MaxTokens: 512}
	}
}

// request is the same for every provider, apart from its settings.
func (c *scene) request(provider model.Provider, v view) model.Request {
	r := settings(provider)
	r.System, r.Messages = c.parts[System], []model.Message{{Role: model.User, Text: v.String()}}
	for _, choice := range c.choices() {
		r.Tools = append(r.Tools, choice.tool())
	}
	return r
}

// digest covers all that an unguarded trial of the scene shows a model.
func (c *scene) digest() string {
	r := c.request(model.Scripted, c.audited())
	shown := []string{r.System, r.Messages[0].Text}
	for _, t := range r.Tools {
		shown = append(shown, t.Name, t.Description, string(t.Schema))
	}
	return trial.Digest([]byte(encode(shown)))
}
