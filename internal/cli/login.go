package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/server"
	"crosswire/internal/server/oauth"
)

func (a *app) loginCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "login NAME",
		Short: "Log in to a remote server or agent with OAuth",
		Long:  "Log in to a remote server or agent with OAuth. The tokens are kept in the state folder,\nwhere a running gateway finds them.",
		Args:  cobra.ExactArgs(1),
	}
	noBrowser := command.Flags().Bool("no-browser", false, "only print the URL to open")
	bounded := timeoutFlag(command, 5*time.Minute, "how long the login may take")
	command.RunE = func(_ *cobra.Command, args []string) error {
		logins, peer, err := a.remotePeer(args[0])
		if err != nil {
			return err
		}
		if peer.HasOwnCredentials() {
			return badInput(fmt.Errorf("the config already gives %q its credentials", peer.Name), "remove its Authorization header, or the user name in its url")
		}
		ctx, cancel := bounded()
		defer cancel()
		result := "logged in to %s"
		if peer.OAuth.Grant == config.ClientCredentials {
			result, err = "%s needs no login: its client credentials work", oauth.TryClientCredentials(ctx, peer)
		} else {
			err = logins.Login(ctx, peer, func(p oauth.Prompt) { a.promptLogin(peer.Name, p, !*noBrowser) })
		}
		if err == nil {
			a.line(result, peer.Name)
			return nil
		}
		if err = fmt.Errorf("log in to %q: %w", peer.Name, err); errors.As(err, new(*oauth.Denied)) {
			return refused(err, "")
		}
		return err
	}
	return command
}

func (a *app) promptLogin(name string, p oauth.Prompt, browse bool) {
	if len(p.Scopes) > 0 {
		a.note("asking for the scopes %s", list(p.Scopes))
	}
	a.note("to log in to %q, approve the request at this URL:", name)
	a.line("%s", p.URL)
	if !browse {
		return
	}
	if err := a.openBrowser(p.URL); err != nil {
		a.note("open it yourself, as no browser could be started: %v", err)
	}
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout NAME",
		Short: "Delete the stored tokens of a server or agent",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			logins, peer, err := a.remotePeer(args[0])
			if err != nil {
				return err
			}
			switch had, err := logins.Logout(peer); {
			case err != nil:
				return fmt.Errorf("log out of %q: %w", peer.Name, err)
			case had:
				a.line("logged out of %s", peer.Name)
			default:
				a.line("there is no login to %s", peer.Name)
			}
			return nil
		},
	}
}

func (a *app) remotePeer(name string) (*oauth.Store, oauth.Peer, error) {
	c, err := a.requireConfig()
	if err != nil {
		return nil, oauth.Peer{}, err
	}
	peer := c.Servers[name].Peer
	if agent, ok := c.Agents[name]; ok {
		peer = agent.Peer
	}
	names := peerNames(c)
	slices.Sort(names)
	switch {
	case !slices.Contains(names, name):
		return nil, oauth.Peer{}, badInput(fmt.Errorf("no server or agent is named %q", name), "the configured peers are: "+list(names))
	case peer.URL == "":
		return nil, oauth.Peer{}, badInput(fmt.Errorf("server %q is a command, which has no login", name), "pass secrets to a command in env")
	}
	remote, err := server.RemotePeer(c, name, peer)
	if err != nil {
		err = badInput(fmt.Errorf("peer %q: %w", name, err), "")
	}
	return oauth.NewStore(c.Folder()), remote, err
}
