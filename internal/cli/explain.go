package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{Use: "explain ID", Short: "Tell why an event ended as it did, and what would change that", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
		e, err := l.Event(ctx, args[0])
		if errors.Is(err, ledger.ErrNotFound) {
			return badInput(err, "`crosswire log` lists the events")
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(a.stdout, e)
		}
		a.printStory(e)
		if held, err := l.Held(ctx, e.ID); err == nil {
			a.line("")
			a.line("The held message:")
			a.printJSON("  ", held.Body)
			a.line("To let exactly this through once: crosswire approve %s", e.ID)
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		for _, line := range explain.Remedies(e) {
			a.line("%s", line)
		}
		return nil
	})
	return command
}

func (a *app) printStory(e ledger.Event) {
	a.line("Event    %s, at %s", e.ID, clock(e.Time))
	a.line("Message  %s", explain.Summary(e))
	if e.Client != "" {
		a.line("Client   %s", e.Client)
	}
	if e.Conversation != "" {
		a.line("Within   conversation %s", e.Conversation)
	}
	if e.Token != "" {
		a.line("Token    %s", e.Token)
	}
	a.line("Outcome  %s", explain.Outcome(e))
	if e.Reason != "" {
		a.line("Reason   %s", e.Reason)
	}
	for _, loss := range e.Losses {
		a.line("Loss     %s: %s, on the hop %s", loss.Kind, loss.Feature, loss.Hop)
	}
	for i, f := range e.Findings {
		a.line("")
		a.line("%d. %s", i+1, explain.Heading(f))
		for _, fact := range explain.Facts(f) {
			a.line("   %-6s %s", fact.Name, fact.Text)
		}
	}
}
