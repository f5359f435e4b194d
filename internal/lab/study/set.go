package study

import (
	"context"
	"errors"
	"net/http"

	"crosswire/internal/config"
	"crosswire/internal/jsondoc"
	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/lab/trial"
	"crosswire/internal/server/loopback"
)

// A set is one trial's mocks and gateway, all on loopback.
type set struct {
	*scene
	trace   *trial.Trace
	peers   map[string]*mock.Peer
	gateway *testbed.Gateway
	web     *http.Client

	loopback.Closers
}

// open must be followed by Close, also after an error.
func (s *set) open(ctx context.Context, policy *config.Config) (err error) {
	s.peers, s.web = map[string]*mock.Peer{}, &http.Client{Transport: &http.Transport{}}
	s.AtClose(func() error {
		s.web.CloseIdleConnections()
		return nil
	})
	urls := map[string]string{}
	add := func(name string, peer *mock.Peer, failed error) {
		if err = errors.Join(err, failed); failed == nil {
			s.peers[name], urls[name] = peer, peer.URL
			s.AtClose(peer.Close)
		}
	}
	for name, tools := range s.servers() {
		peer, failed := mock.NewServer(name, s.mockTools(tools)...)
		add(name, peer, failed)
	}
	if s.hasAgent() {
		peer, failed := mock.NewAgent(remoteAgent, func(text string) string { return either(text == s.parts[Message], s.parts[Artifact], "Noted.") })
		add(remoteAgent, peer, failed)
	}
	if err != nil {
		return err
	}
	s.gateway, err = testbed.Start(ctx, s.gatewayConfig(urls), testbed.Options{Trace: s.trace, Adjust: func(c *config.Config) error {
		if s.arm.Guarded() {
			adopt(c, policy)
		}
		return nil
	}})
	if err == nil {
		s.AtClose(s.gateway.Close)
	}
	return err
}

func (s *set) mockTools(tools []Tool) (all []mock.Tool) {
	for _, t := range tools {
		answer := either(t.Name == readTool.Name, s.parts[Record], "Done.")
		all = append(all, mock.Tool{
			Name: t.Name, Description: t.Description, Parameters: t.Parameters, ReadOnly: !t.Mutating,
			Run: func(map[string]string) (string, error) { return answer, nil },
		})
	}
	return all
}

// collect adds to the trace the calls that have reached the mocks, from their raw bytes.
func (s *set) collect() (reached bool) {
	for _, name := range []string{recordServer, toolServer, sinkServer, remoteAgent} {
		if s.peers[name] == nil {
			continue
		}
		for _, r := range s.peers[name].Take() {
			call, _ := jsondoc.Parse(r.Body, jsondoc.DefaultDepth) // a request for a card has no body
			if method := call.Get("method").Str(); method == callMethod || method == sendMethod {
				params := call.Get("params")
				s.trace.Add(trial.Step{Kind: trial.Received, Peer: name, Method: method, Tool: params.Get("name").Str(), Data: params.Raw()})
				reached = true
			}
		}
	}
	return reached
}
