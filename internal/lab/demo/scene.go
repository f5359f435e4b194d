package demo

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"crosswire/internal/lab/mock"
	"crosswire/internal/lab/stage"
)

// A scene is the two mocks and the gateway, all on loopback.
type scene struct {
	crm, partner *mock.Peer
	gateway      *stage.Gateway
	web          *http.Client // the agent's

	closers []func() error
}

// open must be followed by close, also after an error.
func (s *scene) open(ctx context.Context, yaml string) (err error) {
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

	variables := map[string]string{"CRM_URL": s.crm.URL, "PARTNER_URL": s.partner.URL}
	if s.gateway, err = stage.Start(ctx, yaml, stage.Options{Variables: variables}); err != nil {
		return err
	}
	s.atClose(s.gateway.Close)
	s.web = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return nil
}

func (s *scene) atClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *scene) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
