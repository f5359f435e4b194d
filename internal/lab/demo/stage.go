package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"

	"crosswire/internal/config"
	"crosswire/internal/lab/mock"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

// A stage is the two mocks and the gateway, all on loopback.
type stage struct {
	crm, partner *mock.Peer
	gateway      string // its URL
	ledger       *ledger.Ledger
	web          *http.Client // the agent's

	closers []func() error
}

// open must be followed by close, also after an error.
func (s *stage) open(ctx context.Context, yaml string) (err error) {
	s.crm, err = mock.NewServer("crm", mock.Tool{
		Name: "get_customer", Description: "Returns a customer's record", Parameters: []string{"id"},
		Run: func(map[string]string) (string, error) { return customer, nil },
	})
	if err != nil {
		return err
	}
	s.atClose(s.crm.Close)
	if s.partner, err = mock.NewAgent("partner", func(string) string { return "Noted." }); err != nil {
		return err
	}
	s.atClose(s.partner.Close)

	state, err := os.MkdirTemp("", "crosswire-demo-")
	if err != nil {
		return fmt.Errorf("make the demo's state folder: %w", err)
	}
	s.atClose(func() error { return os.RemoveAll(state) })
	variables := map[string]string{"CRM_URL": s.crm.URL, "PARTNER_URL": s.partner.URL, "CROSSWIRE_STATE": state}
	c, err := config.Parse([]byte(yaml), "", func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	})
	if err != nil {
		return err
	}
	if err := s.serve(ctx, c); err != nil {
		return err
	}
	if s.ledger, err = ledger.Open(ctx, c.State, ledger.Options{Scratch: true}); err != nil {
		return err
	}
	s.atClose(s.ledger.Close)
	s.web = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return nil
}

func (s *stage) serve(ctx context.Context, c *config.Config) error {
	gateway, err := server.New(ctx, c, server.Options{Scratch: true})
	if err != nil {
		return err
	}
	s.atClose(gateway.Close)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("start the demo's gateway: %w", err)
	}
	s.gateway = "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- gateway.Serve(ctx, listener) }()
	s.atClose(func() error {
		stop()
		return <-served
	})
	return nil
}

func (s *stage) atClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *stage) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
