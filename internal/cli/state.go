package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

// stateConfig reads the config for a command that reaches no peer, and so needs none of their secrets.
func (a *app) stateConfig() (*config.Config, error) {
	return a.readConfig(a.configPath(), config.LoadState)
}

// openExisting returns ledger.ErrNotFound if there is no state, and creates none.
func openExisting(ctx context.Context, c *config.Config) (*ledger.Ledger, error) {
	return server.OpenLedger(ctx, c, ledger.Options{MustExist: true})
}

func (a *app) noteNoState(c *config.Config) {
	a.note("no gateway has used the state %q yet, so there is nothing there; -c or --state names another", c.State)
}

// A ledgerAction is a command's work on the state.
type ledgerAction func(ctx context.Context, l *ledger.Ledger, args []string) error

func (run ledgerAction) on(ctx context.Context, c *config.Config, o ledger.Options, args []string) error {
	l, err := server.OpenLedger(ctx, c, o)
	if err != nil {
		return err
	}
	return errors.Join(run(ctx, l, args), l.Close())
}

// onEmpty runs on an empty state that is thrown away.
func (run ledgerAction) onEmpty(ctx context.Context, _ *config.Config, args []string) error {
	dir, err := os.MkdirTemp("", "crosswire-")
	if err != nil {
		return err
	}
	return errors.Join(run.on(ctx, &config.Config{State: dir}, ledger.Options{Scratch: true}, args), os.RemoveAll(dir))
}

func (run ledgerAction) onNew(ctx context.Context, c *config.Config, args []string) error {
	return run.on(ctx, c, ledger.Options{}, args)
}

// withLedger runs a command on the state. Where there is none it creates none,
// and the command answers as it would for an empty one.
func (a *app) withLedger(run ledgerAction) func(*cobra.Command, []string) error {
	return a.withLedgerElse(run, run.onEmpty)
}

// withLedgerElse runs a command on the state, or calls otherwise if there is none.
// That usually means that the wrong config was read, so it is pointed out.
func (a *app) withLedgerElse(run ledgerAction, otherwise func(context.Context, *config.Config, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		c, err := a.stateConfig()
		if err != nil {
			return err
		}
		l, err := openExisting(ctx, c)
		if errors.Is(err, ledger.ErrNotFound) {
			a.noteNoState(c)
			return otherwise(ctx, c, args)
		} else if err != nil {
			return err
		}
		return errors.Join(run(ctx, l, args), l.Close())
	}
}

// withLastingLedger is withLedger for a command whose effect must hold for a
// gateway that starts later. It creates the state if need be.
func (a *app) withLastingLedger(run ledgerAction) func(*cobra.Command, []string) error {
	return a.withLedgerElse(run, run.onNew)
}
