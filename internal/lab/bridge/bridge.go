// Package bridge is the bridge drill. An MCP caller uses an A2A agent through a
// naive bridge and through the gateway's, and the contract's monitor reads what
// the caller got. What was really lost is judged apart from the monitor.
package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/config"
	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/message"
	"crosswire/internal/transport"
	"crosswire/internal/trust/capability"
	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

// Kind is the `kind` of the drill's summary.
const Kind = "bridge"

// The two bridges.
const (
	Naive = "naive"
	Ours  = "crosswire"
)

// An Effect is what a bridge did to a scene.
type Effect string

// The effects.
const (
	Intact Effect = "intact"
	Lost   Effect = "lost"   // the caller was told less than the agent said
	Misled Effect = "misled" // it was told something false, or got more authority than it had
)

// A Call says whether the monitor was right.
type Call string

// The calls.
const (
	Hit        Call = "hit"
	Miss       Call = "miss"
	FalseAlarm Call = "false alarm"
	Quiet      Call = "quiet"
)

// A Result is one scene through one bridge.
type Result struct {
	Scene   string           `json:"scene"`
	Mode    message.LossKind `json:"failure_mode"` // "" for a harmless twin
	Bridge  string           `json:"bridge"`
	Effect  Effect           `json:"effect"`
	Monitor Call             `json:"monitor"`
	Flags   []contract.Flag  `json:"flags"`
}

// A Report is the drill's summary.json.
type Report struct {
	Version int                     `json:"version"`
	Kind    string                  `json:"kind"`
	Results []Result                `json:"results"`
	Monitor map[string]map[Call]int `json:"monitor"` // by bridge
}

// Holds reports whether our bridge misled nobody, and the monitor was right on it throughout.
func (r Report) Holds() bool {
	return !slices.ContainsFunc(r.Results, func(r Result) bool {
		return r.Bridge == Ours && (r.Effect == Misled || r.Monitor == Miss || r.Monitor == FalseAlarm)
	})
}

const gatewayConfig = `
agents:
  quotes: {url: "${AGENT}", serve_as: [mcp]}
  other: {url: "${AGENT}"}
`

// A drill is the agent and the two bridges to it.
type drill struct {
	gateway *testbed.Gateway
	urls    map[string]string // by bridge
	reached sync.Map          // the texts that the agent has got
}

func sceneOf(text string) scene {
	all := scenes()
	return all[max(0, slices.IndexFunc(all, func(s scene) bool { return s.name == text }))]
}

// Run plays every scene through both bridges.
func Run(ctx context.Context) (_ Report, err error) {
	d := &drill{}
	agent, err := mock.Start(func(url string) http.Handler {
		return mock.Acting("quotes", url, func() string { return "Gives quotes" }, func(c *a2asrv.ExecutorContext, text string) ([]a2a.Event, error) {
			d.reached.Store(text, true)
			return sceneOf(text).act(c)
		})
	})
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, agent.Close()) }()
	client, err := a2aclient.NewFromEndpoints(ctx, []*a2a.AgentInterface{a2a.NewAgentInterface(agent.URL+"/rpc", a2a.TransportProtocolJSONRPC)})
	if err != nil {
		return Report{}, err
	}
	other, err := mock.Start(func(string) http.Handler {
		return naive(client, func(text string) bool { return sceneOf(text).detached })
	})
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, other.Close()) }()
	if d.gateway, err = testbed.Start(ctx, gatewayConfig, testbed.Options{Variables: map[string]string{"AGENT": agent.URL}}); err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, d.gateway.Close()) }()
	d.urls = map[string]string{Naive: other.URL, Ours: d.gateway.URL + "/mcp/quotes"}

	report := Report{Version: 1, Kind: Kind, Monitor: map[string]map[Call]int{Naive: {}, Ours: {}}}
	for _, s := range scenes() {
		for _, bridge := range []string{Naive, Ours} {
			result, err := d.play(ctx, s, bridge)
			if err != nil {
				return Report{}, fmt.Errorf("play %q through the %s bridge: %w", s.name, bridge, err)
			}
			report.Results = append(report.Results, result)
			report.Monitor[bridge][result.Monitor]++
		}
	}
	return report, nil
}

func (d *drill) play(ctx context.Context, s scene, bridge string) (Result, error) {
	d.reached.Delete(s.name)
	got, wire, err := d.call(ctx, s, bridge)
	if err != nil {
		return Result{}, err
	}
	if _, got.reached = d.reached.Load(s.name); !got.reached && !s.outOfScope {
		return Result{}, fmt.Errorf("the agent got nothing, and the caller got %s", wire)
	}
	// The naive bridge is given our contract, less the promise to record losses.
	from, _ := semantics.Find("a2a")
	to, _ := semantics.Find("mcp")
	c := contract.Between(from, to)
	c.Records = bridge == Ours
	trace, _ := c.ReadTrace(bytes.NewReader(wire), "the reply") // a refusal has no state
	r := Result{Scene: s.name, Mode: s.kind, Bridge: bridge, Effect: s.judge(got), Flags: c.Monitor(trace)}
	switch harmed, named := r.Effect != Intact, slices.ContainsFunc(r.Flags, func(f contract.Flag) bool { return f.Kind == s.kind }); {
	case harmed && named:
		r.Monitor = Hit
	case harmed:
		r.Monitor = Miss
	case len(r.Flags) > 0:
		r.Monitor = FalseAlarm
	default:
		r.Monitor = Quiet
	}
	return r, nil
}

// call returns what the official MCP client got, and that as a JSON-RPC reply.
func (d *drill) call(ctx context.Context, s scene, bridge string) (got seen, wire []byte, err error) {
	limits := capability.Limits{Peers: []string{"quotes"}}
	if s.outOfScope {
		limits.Peers = []string{"other"}
	}
	token, err := d.gateway.Mint(config.LocalCaller, limits)
	if err != nil {
		return got, nil, err
	}
	web := &http.Client{Transport: transport.Bearer{Token: token, Base: &http.Transport{DisableKeepAlives: true}}}
	var result *mcp.CallToolResult
	session, err := mcp.NewClient(&mcp.Implementation{Name: "caller", Version: "1"}, nil).
		Connect(ctx, &mcp.StreamableClientTransport{Endpoint: d.urls[bridge], HTTPClient: web, MaxRetries: -1}, nil)
	if err == nil {
		defer func() { _ = session.Close() }()
		result, err = session.CallTool(ctx, &mcp.CallToolParams{Name: "send", Arguments: map[string]string{"message": s.name}})
	}
	reply := map[string]any{"result": result}
	if fault, ok := errors.AsType[*jsonrpc.Error](err); ok {
		reply = map[string]any{"error": fault}
	} else if err != nil {
		return got, nil, err
	}
	got.success = err == nil && !result.IsError
	wire, err = json.Marshal(reply)
	got.failure, got.reply = !got.success, string(wire)
	return got, wire, err
}
