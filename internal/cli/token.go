package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
	"crosswire/internal/trust/capability"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Mint, narrow, inspect and revoke capability tokens",
		"A capability token acts for a caller within limits, and is sent as a bearer token.\n"+
			"Wherever a command takes a TOKEN, - reads it from standard input.",
		a.mintCommand(), a.attenuateCommand(), a.inspectCommand(), a.revokeCommand())
}

// limitFlags adds the flags that limit a token, and returns what reads them.
func limitFlags(command *cobra.Command, defaultTTL string) func() (capability.Limits, error) {
	var l capability.Limits
	flags := command.Flags()
	flags.StringSliceVar(&l.Peers, "peer", nil, "only these `peers`")
	flags.StringSliceVar(&l.Tools, "tool", nil, "only these `tools`, each as NAME or PEER__NAME")
	flags.StringSliceVar(&l.Methods, "method", nil, "only these `methods`, such as tools/call or GetTask")
	flags.StringVar(&l.Task, "task", "", "only requests about the task with this `id`")
	args := flags.StringArray("arg", nil, "a value that an argument may have, as `[TOOL:]NAME=VALUE`; repeat for more")
	ttl := flags.String("ttl", defaultTTL, "the `duration` that it lasts, such as 90s, 8h or 7d")
	depth := flags.Uint("depth", 0, "how many more times it may be narrowed (default: up to 16)")
	return func() (capability.Limits, error) {
		// An unset shell variable must not turn a limit into none.
		for name, values := range map[string][]string{"peer": l.Peers, "tool": l.Tools, "method": l.Methods, "task": {l.Task}, "ttl": {*ttl}} {
			if flags.Changed(name) && (len(values) == 0 || slices.Contains(values, "")) {
				return l, badInput(fmt.Errorf("--%s has an empty value", name), "")
			}
			for i := range values {
				values[i] = strings.TrimSpace(values[i])
			}
		}
		for _, text := range *args {
			argument, err := capability.ParseArgument(text)
			if err != nil {
				return l, badInput(fmt.Errorf("--arg: %w", err), "")
			}
			l.Args = append(l.Args, argument)
		}
		if *ttl != "" {
			lasts, err := config.ParseDuration(*ttl)
			if err != nil {
				return l, badInput(fmt.Errorf("--ttl %w", err), "")
			}
			l.Expires = time.Now().Add(lasts + time.Second - 1).Truncate(time.Second)
		}
		if flags.Changed("depth") {
			l.Depth = new(int(min(*depth, 99)))
		}
		return l, nil
	}
}

func (a *app) mintCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "mint --caller NAME [limits]",
		Short:   "Print a token that acts for a caller",
		Example: "  crosswire token mint --caller bot --tool crm__lookup,mail__send --arg send:to=boss@example.com --ttl 10m",
		Args:    cobra.NoArgs,
	}
	caller := command.Flags().String("caller", "", "the `name` of the caller that it acts for")
	subflow := command.Flags().String("flow", "", "the `subflow` that it shares, for a caller with subflows")
	limits := limitFlags(command, "1h")
	command.RunE = func(command *cobra.Command, _ []string) error {
		l, err := limits()
		if err != nil {
			return err
		}
		c, err := a.stateConfig()
		if err != nil {
			return err
		}
		if *caller, err = chooseCaller(c, *caller); err != nil {
			return err
		}
		if err := checkMintable(c, *caller, *subflow, l); err != nil {
			return err
		}
		state, err := server.OpenLedger(command.Context(), c, ledger.Options{})
		if err != nil {
			return err
		}
		token, err := capability.NewIssuer(state.TokenSeed()).Mint(*caller, *subflow, l)
		if err != nil {
			return errors.Join(badInput(err, ""), state.Close())
		}
		a.doubtLimits(l)
		if err := a.doubtTools(command.Context(), c, state, l); err != nil {
			return errors.Join(err, state.Close())
		}
		if len(c.Callers) == 0 {
			a.note("no callers are configured, so a client that sends no token at all has no limits")
		}
		a.line("%s", token)
		return state.Close()
	}
	return command
}

func checkMintable(c *config.Config, caller, subflow string, l capability.Limits) error {
	if subflow != "" && !c.Callers[caller].Subflows {
		return badInput(fmt.Errorf("--flow: caller %q has no subflows", caller), "give it subflows: true")
	}
	peers := peerNames(c)
	for _, peer := range l.Peers {
		if len(peers) > 0 && !slices.Contains(peers, peer) {
			return badInput(fmt.Errorf("--peer: no peer is named %q", peer), "the peers are "+list(peers))
		}
	}
	return nil
}

func (a *app) attenuateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "attenuate TOKEN [limits]",
		Short: "Print a narrower token; this needs no key, config or gateway",
		Args:  cobra.ExactArgs(1),
	}
	limits := limitFlags(command, "")
	command.RunE = func(_ *cobra.Command, args []string) error {
		l, err := limits()
		if err != nil {
			return err
		}
		token, _, err := a.readToken(args[0])
		if err != nil {
			return err
		}
		switch token, err = capability.Attenuate(token, l); {
		case errors.Is(err, capability.ErrTooDeep):
			return refused(err, "")
		case err != nil:
			return badInput(err, "")
		}
		a.doubtLimits(l)
		a.line("%s", token)
		return nil
	}
	return command
}

func (a *app) readToken(argument string) (string, *capability.Grant, error) {
	if argument == "-" {
		text, err := io.ReadAll(io.LimitReader(a.stdin, 1<<20))
		if err != nil {
			return "", nil, fmt.Errorf("read token: %w", err)
		}
		argument = string(text)
	}
	token := strings.TrimPrefix(strings.TrimSpace(argument), "Bearer ")
	grant, err := capability.Inspect(token)
	if err != nil {
		return "", nil, badInput(fmt.Errorf("read token: %w", err), "")
	}
	return token, grant, nil
}

func (a *app) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke TOKEN | ID",
		Short: "End a token and every token narrowed from it",
		Args:  cobra.ExactArgs(1),
		RunE: a.withLastingLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
			id, expires := strings.ToLower(args[0]), time.Time{}
			if !capability.IsID(id) {
				token, grant, err := a.readToken(args[0])
				if err != nil {
					return err
				}
				if _, err := capability.NewIssuer(l.TokenSeed()).Verify(token); err != nil {
					return badInput(err, "name the config of the gateway that minted it with -c")
				}
				id, expires = grant.ID(), grant.Expires()
			}
			if err := l.Revoke(ctx, id, expires); err != nil {
				return err
			}
			a.line("revoked %s", id)
			return nil
		}),
	}
}
