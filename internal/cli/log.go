package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// An eventFilter selects events. Its zero value selects all.
type eventFilter struct {
	caller, peer string
	actions      []string
}

func (f *eventFilter) keeps(e ledger.Event) bool {
	return (f.caller == "" || f.caller == e.Caller) && (f.peer == "" || f.peer == e.Peer) &&
		(len(f.actions) == 0 || slices.Contains(f.actions, string(e.Action)))
}

func actionNames() []string {
	return []string{string(message.Allow), string(message.Mask), string(message.Hold), string(message.Deny), string(message.Failed)}
}

func (f *eventFilter) check() error {
	for _, action := range f.actions {
		if !slices.Contains(actionNames(), action) {
			return badInput(fmt.Errorf("--action: there is no action %q", action), "the actions are allow, mask, hold, deny and error")
		}
	}
	return nil
}

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{Use: "log", Short: "Print the events, oldest first", Args: cobra.NoArgs}
	var filter eventFilter
	asJSON := command.Flags().Bool("json", false, "print one JSON object a line")
	follow := command.Flags().BoolP("follow", "f", false, "keep printing events as they happen")
	last := command.Flags().UintP("last", "n", 0, "print only this many of the latest events")
	command.Flags().StringVar(&filter.caller, "caller", "", "only the events of the caller of this `name`")
	command.Flags().StringVar(&filter.peer, "peer", "", "only the events of the peer of this `name`")
	command.Flags().StringSliceVar(&filter.actions, "action", nil, "only events with these `actions`, as in deny,hold")
	show := func(e ledger.Event) error {
		if !filter.keeps(e) {
			return nil
		}
		return a.printEvent(e, *asJSON)
	}
	command.PreRunE = func(*cobra.Command, []string) error { return filter.check() }
	command.RunE = a.withLedgerElse(func(ctx context.Context, l *ledger.Ledger, _ []string) (err error) {
		var position int64
		if command.Flags().Changed("last") {
			var latest []ledger.Event
			latest, position, err = l.Latest(ctx, int(*last), filter.keeps)
			for _, e := range latest {
				err = cmp.Or(err, show(e))
			}
		}
		if err != nil {
			return err
		}
		return eachEvent(ctx, l, position, *follow, show)
	}, func(ctx context.Context, c *config.Config, _ []string) error {
		for *follow && pause(ctx) {
			if l, err := openExisting(ctx, c); err == nil {
				return errors.Join(eachEvent(ctx, l, 0, true, show), l.Close())
			} else if !errors.Is(err, ledger.ErrNotFound) && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
	command.AddCommand(a.verifyCommand())
	return command
}

// eachEvent shows the events after position and, to follow, later ones until ctx ends.
func eachEvent(ctx context.Context, l *ledger.Ledger, position int64, follow bool, show func(ledger.Event) error) (err error) {
	for err == nil {
		if position, err = l.Events(ctx, position, show); !follow {
			return err
		}
		if !pause(ctx) {
			return nil
		}
	}
	return err
}

// pause waits between two looks at the state, and reports false if ctx ends first.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(200 * time.Millisecond):
		return true
	}
}

func (a *app) printEvent(e ledger.Event, asJSON bool) error {
	if asJSON {
		line, err := e.JSON()
		if err == nil {
			_, err = fmt.Fprintf(a.stdout, "%s\n", line)
		}
		return err
	}
	text := explain.Summary(e)
	if e.Conversation != "" {
		text += explain.Prefixed("  via ", e.Client)
	}
	switch {
	case e.Action == message.Failed:
		text += "  " + e.Reason
	case e.Rule != "":
		text += "  [" + e.Rule + "]"
	}
	if e.Observed {
		text += " (observed only)"
	}
	_, err := fmt.Fprintf(a.stdout, "%s  %s  %s  %s\n",
		clock(e.Time), printable(e.ID), a.paint(actionColour(e.Action), fmt.Sprintf("%-5s", printable(string(e.Action)))), printable(text))
	return err
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify",
		Short: "Check that no event was edited, removed or reordered",
		Args:  cobra.NoArgs,
		RunE: a.withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
			events, err := l.Verify(ctx)
			if errors.As(err, new(*ledger.Broken)) {
				return refused(err, "")
			}
			if err == nil && events == 0 {
				return refused(errors.New("there are no events, so nothing was verified"), "if there should be some, the state was emptied, or -c or --state names the wrong one")
			}
			if err == nil {
				a.line("ok: %s verified", count(events, "event"))
			}
			return err
		}),
	}
}
