package ask

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/config"
	"crosswire/internal/server/loopback"
	"crosswire/internal/transport"
)

// The peers are this program's own and change their port at each start, so
// nothing is pinned.
const gatewayConfig = `
x-peer: &peer {pin: false, headers: {Authorization: "Bearer ${PEER_TOKEN}"}}
callers:
  ask: {token: "${ASK_TOKEN}"}
  ask-sql-agent: {token: "${SQL_TOKEN}"}
servers:
  data: {<<: *peer, url: "${DATA_URL}"}
agents:
  judge: {<<: *peer, url: "${JUDGE_URL}"}
  sql: {<<: *peer, url: "${SQL_URL}"}
  mask: {<<: *peer, url: "${MASK_URL}"}
`

// wiring is the connections through the gateway. Each port wants a token that
// only this process knows, since other users can reach loopback too.
type wiring struct {
	agents  map[Stage]*a2aclient.Client
	data    *mcp.ClientSession // the SQL agent's
	pool    http.Transport
	started loopback.Closers
}

func (a *Analyst) connect(ctx context.Context) (err error) {
	variables := map[string]string{"PEER_TOKEN": rand.Text(), "ASK_TOKEN": rand.Text(), "SQL_TOKEN": rand.Text()}
	for name, handler := range map[string]http.Handler{
		"DATA_URL":  a.options.DB.Handler(),
		"JUDGE_URL": stageAgent(Judge, "Screens a question", a.judge),
		"SQL_URL":   stageAgent(SQL, "Answers a question with one read-only query", a.query),
		"MASK_URL":  stageAgent(Mask, "Masks the personal data in a result", a.mask),
	} {
		if variables[name], err = a.serve(ctx, requireToken(variables["PEER_TOKEN"], handler)); err != nil {
			return err
		}
	}
	gateway, err := loopback.Start(ctx, a.options.State, func(state string) (*config.Config, error) {
		variables["CROSSWIRE_STATE"] = state
		c, err := config.Parse([]byte(gatewayConfig), "", func(name string) (string, bool) {
			value, ok := variables[name]
			return value, ok
		})
		if err == nil {
			c.Postgres = a.options.Postgres
		}
		return c, err
	}, nil)
	if err != nil {
		return err
	}
	a.started.AtClose(gateway.Close)

	web := a.client(variables["ASK_TOKEN"])
	a.agents = map[Stage]*a2aclient.Client{}
	for _, stage := range []Stage{Judge, SQL, Mask} {
		card, err := agentcard.NewResolver(web).Resolve(ctx, gateway.URL+"/a2a/"+string(stage)+a2asrv.WellKnownAgentCardPath)
		if err == nil {
			a.agents[stage], err = a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), a2aclient.WithJSONRPCTransport(web))
		}
		if err != nil {
			return fmt.Errorf("reach the %s agent: %w", stage, err)
		}
	}
	via := &mcp.StreamableClientTransport{Endpoint: gateway.URL + "/mcp/data", HTTPClient: a.client(variables["SQL_TOKEN"]), DisableStandaloneSSE: true}
	if a.data, err = mcp.NewClient(&mcp.Implementation{Name: "crosswire-sql-agent", Version: "1"}, nil).Connect(ctx, via, nil); err != nil {
		return fmt.Errorf("reach the SQL server: %w", err)
	}
	return nil
}

func (w *wiring) serve(ctx context.Context, handler http.Handler) (url string, _ error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends at Close
	w.started.AtClose(server.Close)
	return "http://" + listener.Addr().String(), nil
}

func (w *wiring) client(token string) *http.Client {
	return &http.Client{Transport: transport.Bearer{Token: token, Base: &w.pool}}
}

// Close stops everything that Start began, and cuts off the questions in flight.
func (w *wiring) Close() error {
	w.pool.CloseIdleConnections()
	err := w.started.Close()
	if w.data != nil {
		_ = w.data.Close() // it has no session to end, and its server is gone
	}
	return err
}
