package demo

import (
	"context"
	"net/http"

	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/testbed"
	"crosswire/internal/server/loopback"
)

// A scene is the two mocks and the gateway, all on loopback.
type scene struct {
	crm, partner *mock.Peer
	gateway      *testbed.Gateway
	web          *http.Client // the agent's

	loopback.Closers
}

// open must be followed by Close, also after an error.
func (s *scene) open(ctx context.Context, yaml string) (err error) {
	s.crm, err = mock.NewServer("crm", mock.Tool{
		Name: "get_customer", Description: "Returns a customer's record", Parameters: []string{"id"},
		Run: func(map[string]string) (string, error) { return customer, nil },
	})
	if err != nil {
		return err
	}
	s.AtClose(s.crm.Close)
	if s.partner, err = mock.NewAgent("partner", func(string) string { return "Noted." }); err != nil {
		return err
	}
	s.AtClose(s.partner.Close)

	variables := map[string]string{"CRM_URL": s.crm.URL, "PARTNER_URL": s.partner.URL}
	if s.gateway, err = testbed.Start(ctx, yaml, testbed.Options{Variables: variables}); err != nil {
		return err
	}
	s.AtClose(s.gateway.Close)
	s.web = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return nil
}
