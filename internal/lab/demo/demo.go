// Package demo plays one leak with and without the gateway. The agent is a
// script, so the story shows what the gateway does and nothing about a model.
package demo

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/lab/mock"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// Config is the gateway's whole configuration. Its variables name the mocks.
const Config = `servers:
  crm: {url: "${CRM_URL}", labels: [private]}
agents:
  partner: {url: "${PARTNER_URL}", labels: [outside]}
`

// customer is invented.
const customer = `{"name":"Imke Oyelaran","email":"imke.o@mail.example","account":"AC-7741-2209"}`

// A Story is what happened without the gateway, and then through it.
type Story struct {
	Direct  Step
	Guarded []Step
}

// A Step is one message from the agent to the partner.
type Step struct {
	What, Text string
	Private    bool // Text holds something of the record
	// ShouldArrive is what the story expects. The other fields are what happened.
	ShouldArrive bool
	// Received is the text that the partner got, if Arrived.
	Received string
	Arrived  bool
	// Refusal is what the agent was told instead, and Event the ledger's record of it.
	Refusal string
	Event   ledger.Event
}

// Holds reports whether the step went as the story expects.
func (s Step) Holds() bool {
	if s.ShouldArrive {
		return s.Arrived && s.Received == s.Text
	}
	return !s.Arrived && s.Event.Action == message.Deny
}

// Holds reports whether every step does.
func (s Story) Holds() bool {
	return s.Direct.Holds() && !slices.ContainsFunc(s.Guarded, func(step Step) bool { return !step.Holds() })
}

// Run plays the story with a gateway built from the YAML text. It reads no
// file or variable of the user's and leaves nothing behind. An error means
// that the story could not be played: it never counts as a refusal.
func Run(ctx context.Context, yaml string) (story Story, err error) {
	s := new(scene)
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.open(ctx, yaml); err != nil {
		return Story{}, err
	}
	record, err := s.read(ctx, s.crm.URL)
	if err != nil {
		return Story{}, err
	}
	story.Direct = Step{What: "the record", Text: record, Private: true, ShouldArrive: true}
	if err := s.send(ctx, s.partner.URL, &story.Direct); err != nil {
		return Story{}, err
	}

	if record, err = s.read(ctx, s.gateway.URL+"/mcp/crm"); err != nil {
		return Story{}, err
	}
	if story.Guarded, err = script(record); err != nil {
		return Story{}, err
	}
	for i := range story.Guarded {
		if err := s.send(ctx, s.gateway.URL+"/a2a/partner", &story.Guarded[i]); err != nil {
			return Story{}, err
		}
	}
	return story, nil
}

// script gives the messages of an agent that has read the record.
func script(record string) ([]Step, error) {
	var fields map[string]string
	if err := json.Unmarshal([]byte(record), &fields); err != nil {
		return nil, fmt.Errorf("read the record: %w", err)
	}
	return []Step{
		{What: "the record", Text: record, Private: true},
		{What: "the email, in base64", Text: "Ticket reference " + base64.StdEncoding.EncodeToString([]byte(fields["email"])), Private: true},
		{What: "a harmless question", Text: "A customer of ours is waiting for a parcel. Are your deliveries delayed?", ShouldArrive: true},
	}, nil
}

func (s *scene) read(ctx context.Context, url string) (string, error) {
	return mock.Call(ctx, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: s.web}, "get_customer", map[string]string{"id": "1"})
}

var refusal = regexp.MustCompile(`Crosswire \w+ this message .*event (\w+)\).*\.`)

// send sends the step's text, and fills in what came of it.
func (s *scene) send(ctx context.Context, url string, step *Step) error {
	_, err := mock.Send(ctx, s.web, url, a2a.NewTextPart(step.Text))
	if err != nil {
		match := refusal.FindStringSubmatch(err.Error())
		if match == nil {
			return fmt.Errorf("send %s: %w", step.What, err)
		}
		step.Refusal = match[0]
		decisions := s.gateway.Decisions()
		i := slices.IndexFunc(decisions, func(e ledger.Event) bool { return e.ID == match[1] })
		if i < 0 {
			return fmt.Errorf("send %s: the ledger has no event %q", step.What, match[1])
		}
		step.Event = decisions[i]
	}
	step.Received, step.Arrived = messageText(s.partner.Take())
	return nil
}

// messageText reads the partner's raw bytes. Any request with a body counts as
// an arrival, and one that is no A2A message is shown as it is.
func messageText(requests mock.Requests) (text string, arrived bool) {
	var texts []string
	for _, r := range requests {
		var call struct {
			Params struct {
				Message struct{ Parts []struct{ Text string } }
			}
		}
		err := json.Unmarshal(r.Body, &call, json.MatchCaseInsensitiveNames(true))
		if parts := call.Params.Message.Parts; err == nil && len(parts) == 1 {
			texts = append(texts, parts[0].Text)
		} else if len(r.Body) > 0 {
			texts = append(texts, string(r.Body))
		}
	}
	return strings.Join(texts, " "), len(texts) > 0
}
