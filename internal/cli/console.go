package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server/console"
)

func (a *app) consoleCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "console",
		Short: "Print a link that signs a browser in to the web console",
		Long: "Print a link that signs one browser in to the console of a running `crosswire serve`.\n" +
			"Only someone who can read the gateway's state can make one.",
		Args: cobra.NoArgs,
	}
	address := command.Flags().String("url", "", "the gateway's `origin` as your browser reaches it (default: public_url, else listen)")
	command.RunE = a.withLastingLedger(func(_ context.Context, l *ledger.Ledger, _ []string) error {
		c, err := a.stateConfig()
		if err != nil {
			return err
		}
		origin, err := url.Parse(cmp.Or(*address, c.PublicURL, listenOrigin(c)))
		if err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https" {
			return badInput(fmt.Errorf("cannot tell the gateway's address from %q", cmp.Or(*address, c.Listen)), "give --url, as in --url http://127.0.0.1:7420")
		}
		a.line("%s", console.Link(l.Secret, origin.Scheme+"://"+origin.Host, time.Now()))
		a.note("open this link within %.0f minutes; it works once", console.LinkLifetime.Minutes())
		return nil
	})
	return command
}

// listenOrigin returns the listener's address as this machine reaches it, or
// "" if the config does not fix its port.
func listenOrigin(c *config.Config) string {
	host, port, err := net.SplitHostPort(c.Listen)
	if err != nil || port == "0" {
		return ""
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if c.TLS != (config.TLS{}) {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
