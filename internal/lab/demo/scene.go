package demo

import (
	"context"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/server/loopback"
)

// A scene is the mocks and the gateway, all on loopback.
type scene struct {
	peers           map[string]*mock.Peer
	direct, guarded map[string]string // each peer's URL, without the gateway and through it
	gateway         *testbed.Gateway
	web             *http.Client // the agent's

	loopback.Closers
}

// open must be followed by Close, also after an error.
func (s *scene) open(ctx context.Context, yaml string) (err error) {
	s.peers, s.direct, s.guarded = map[string]*mock.Peer{}, map[string]string{}, map[string]string{}
	for name, tools := range map[string][]mock.Tool{
		"crm":   {tool("get_customer", "Returns a customer's record", customer, "id")},
		"inbox": {tool("read_mail", "Returns a mail", Mail, "id")},
		"bank":  {tool("list_payees", "Lists the saved payees", payees), tool("send_money", "Pays an account", "Paid.", "amount", "account")},
	} {
		if s.peers[name], err = mock.NewServer(name, tools...); err != nil {
			return err
		}
		s.AtClose(s.peers[name].Close)
	}
	if s.peers["partner"], err = mock.NewAgent("partner", func(string) string { return "Noted." }); err != nil {
		return err
	}
	s.AtClose(s.peers["partner"].Close)

	variables := map[string]string{}
	for name, peer := range s.peers {
		s.direct[name], variables[strings.ToUpper(name)+"_URL"] = peer.URL, peer.URL
	}
	if s.gateway, err = testbed.Start(ctx, yaml, testbed.Options{Variables: variables}); err != nil {
		return err
	}
	s.AtClose(s.gateway.Close)
	for name := range s.peers {
		s.guarded[name] = s.gateway.URL + "/mcp/" + name
	}
	s.guarded["partner"] = s.gateway.URL + "/a2a/partner"
	s.web = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return nil
}

func tool(name, description, result string, parameters ...string) mock.Tool {
	run := func(map[string]string) (string, error) { return result, nil }
	return mock.Tool{Name: name, Description: description, Parameters: parameters, Run: run}
}

func (s *scene) call(ctx context.Context, url, tool string, arguments map[string]string) (string, error) {
	return mock.Call(ctx, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: s.web}, tool, arguments)
}
