// Package loopback runs a gateway inside this process, on a free loopback port.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

// A Gateway is a running gateway.
type Gateway struct {
	// URL is its origin, such as http://127.0.0.1:41234.
	URL    string
	Server *server.Server
	// Close cuts off the calls in flight. It may be called again.
	Close func() error
}

// Start serves plain HTTP until Close, whatever the config from read says. With
// no state folder it makes one that Close removes. Recorded may be nil.
func Start(ctx context.Context, state string, read func(state string) (*config.Config, error), recorded func(ledger.Event)) (_ *Gateway, err error) {
	scratch, remove := state == "", func() error { return nil }
	if scratch {
		if state, err = os.MkdirTemp("", "crosswire-"); err != nil {
			return nil, fmt.Errorf("make the gateway's state folder: %w", err)
		}
		remove = func() error { return os.RemoveAll(state) }
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the gateway: %w", err), remove())
	}
	g := &Gateway{URL: "http://" + listener.Addr().String()}
	c, err := read(state)
	if err == nil {
		c.State, c.Listen, c.PublicURL, c.TLS = state, listener.Addr().String(), "", config.TLS{}
		g.Server, err = server.New(ctx, c, server.Options{Scratch: scratch, Abrupt: true, Recorded: recorded})
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close(), remove())
	}

	ctx, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- g.Server.Serve(ctx, listener) }()
	g.Close = sync.OnceValue(func() error {
		stop()
		err := <-served
		_ = listener.Close() // still open if serving had not begun
		return errors.Join(err, g.Server.Close(), remove())
	})
	return g, nil
}
