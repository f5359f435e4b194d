package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

type flowSummary struct {
	Flow         string          `json:"flow"`
	Kind         ledger.FlowKind `json:"kind"`
	Started      time.Time       `json:"started"`
	Expires      time.Time       `json:"expires"`
	Private      []string        `json:"private_from"`
	Untrusted    []string        `json:"untrusted_from"`
	TrackedBytes int64           `json:"tracked_bytes"`
	Overflowed   bool            `json:"overflowed"`
}

func sendersOf(f ledger.Flow, label message.Labels) (senders []string) {
	for _, source := range f.Sources {
		if source.Labels.Has(label) {
			senders = append(senders, source.Sender)
		}
	}
	return slices.Compact(senders)
}

func (a *app) flowCommand() *cobra.Command {
	command := &cobra.Command{Use: "flow", Short: "List what each caller and conversation has read", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
		flows, err := l.Flows(ctx)
		if err != nil {
			return err
		}
		var summaries []flowSummary
		rows := [][]string{{"FLOW", "PRIVATE FROM", "UNTRUSTED FROM", "TRACKED", "ENDS IF IDLE"}}
		for _, f := range flows {
			s := flowSummary{f.Name, f.Kind(), f.Started, f.Expires, sendersOf(f, message.Private), sendersOf(f, message.Untrusted), f.Size, f.Overflowed}
			tracked := count(f.Size, "byte")
			if f.Overflowed {
				tracked += ", past its limit"
			}
			summaries = append(summaries, s)
			rows = append(rows, []string{f.Name, list(s.Private), list(s.Untrusted), tracked, clock(f.Expires)})
		}
		if err := a.listing(*asJSON, summaries, rows, "there are no flows"); err != nil || *asJSON {
			return err
		}
		for _, f := range flows {
			if about := f.About(); about != "" {
				a.note("%q holds %s", f.Name, about)
			}
		}
		return nil
	})
	command.AddCommand(a.flowResetCommand())
	return command
}

func (a *app) flowResetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "reset [FLOW]",
		Short: "Forget what a caller has read",
		Long: "Forget what a caller has read, with its conversations and secrets. CALLER/ID names one conversation.\n" +
			"Do this only once the agent has forgotten it too. The name may be left out if there is only one caller.\n" +
			"What was written to files and notes is forgotten only with --all, or by the name \"all stores\".",
		Args: cobra.MaximumNArgs(1),
	}
	all := command.Flags().Bool("all", false, "reset every flow")
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
		flows, err := l.Flows(ctx)
		if err != nil {
			return err
		}
		var names, chosen []string
		callers := map[string]bool{}
		for _, f := range flows {
			names = append(names, f.Name)
			if len(args) == 0 && f.Kind() == ledger.StoresFlow && !*all {
				continue
			}
			caller, _ := ledger.SplitFlow(f.Name)
			callers[caller] = true
			if len(args) == 0 || f.Name == args[0] || strings.HasPrefix(f.Name, args[0]+"/") {
				chosen = append(chosen, f.Name)
			}
		}
		switch {
		case len(args) == 1 && *all:
			return badInput(errors.New("name a flow or give --all, not both"), "")
		case len(flows) == 0:
			a.note("there are no flows")
		case len(args) == 1 && len(chosen) == 0:
			return badInput(fmt.Errorf("there is no flow %q", args[0]), "the flows are "+list(names))
		case len(args) == 0 && len(callers) != 1 && !*all:
			return badInput(errors.New("name the flow to reset, or give --all"), "the flows are "+list(names))
		}
		for _, name := range chosen {
			if err := l.ResetFlow(ctx, name); err != nil {
				return err
			}
			a.line("reset %s", name)
		}
		return nil
	})
	return command
}
