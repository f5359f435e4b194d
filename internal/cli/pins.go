package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/ledger"
)

// A definition is one pinned thing, and how the version last seen differs.
type definition struct {
	Peer    string    `json:"peer"`
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	State   string    `json:"state"` // pinned, changed or new
	Version string    `json:"version"`
	Since   time.Time `json:"since"`
	Changes []change  `json:"changes"`

	latest ledger.Pin
}

func (d definition) title() string {
	if d.Name == "" || d.Name == d.Kind {
		return d.Peer + ": " + d.Kind
	}
	return fmt.Sprintf("%s: %s %s", d.Peer, d.Kind, d.Name)
}

func definitions(ctx context.Context, l *ledger.Ledger) (all []definition, err error) {
	pins, err := l.Pins(ctx)
	for _, p := range pins {
		var earlier ledger.Pin
		if n := len(all) - 1; n >= 0 && all[n].Peer == p.Peer && all[n].latest.PinKey == p.PinKey {
			earlier, all = all[n].latest, all[:n]
		}
		d := definition{Peer: p.Peer, Kind: string(p.Kind), Name: p.Name, State: "pinned", Version: p.Digest[:min(12, len(p.Digest))], Since: p.Time, latest: p}
		if p.Pending {
			if d.State, d.Changes = "changed", difference(earlier.Body, p.Body); earlier.Body == nil {
				d.State = "new"
			}
		}
		all = append(all, d)
	}
	return all, err
}

func (a *app) pinsCommand() *cobra.Command {
	command := &cobra.Command{Use: "pins", Short: "List pinned definitions, and show how the withheld ones changed", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
		all, err := definitions(ctx, l)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeJSON(a.stdout, all)
		case len(all) == 0:
			a.note("nothing is pinned yet: a definition is pinned when a client first sees it")
			return nil
		}
		rows := [][]string{{"PEER", "KIND", "NAME", "STATE", "SINCE"}}
		for _, d := range all {
			rows = append(rows, []string{d.Peer, d.Kind, d.Name, d.State, clock(d.Since)})
		}
		err = a.table(rows)
		for _, d := range all {
			if d.latest.Pending {
				a.line("")
				a.line("%s is withheld. To accept it: crosswire pins approve %s", d.title(), d.Version)
				a.printChanges(d.Changes)
			}
		}
		return err
	})
	command.AddCommand(a.pinsApproveCommand())
	return command
}

func (a *app) pinsApproveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "approve VERSION | PEER [NAME]",
		Short: "Accept changed definitions",
		Long: "Accept changed definitions: exactly the version that `crosswire pins` showed, or whatever a peer\n" +
			"now offers. A client sees an accepted tool the next time that it lists the tools.",
		Args: cobra.MaximumNArgs(2),
	}
	every := command.Flags().Bool("all", false, "accept the changes of every peer")
	keep := command.Flags().Bool("keep", false, "go on accepting the earlier version too, for a peer that varies by client")
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
		if *every == (len(args) > 0) {
			return badInput(errors.New("name a version or a peer, or give --all"), "`crosswire pins` lists what is withheld")
		}
		all, err := definitions(ctx, l)
		if err != nil {
			return err
		}
		approved := 0
		for _, d := range all {
			if !d.latest.Pending || !*every && !d.matches(args) {
				continue
			}
			if err := l.ApprovePin(ctx, d.latest, *keep); err != nil {
				return err
			}
			approved++
			a.line("approved %s", d.title())
			a.printChanges(d.Changes)
		}
		if approved == 0 && !*every {
			return badInput(fmt.Errorf("nothing withheld matches %q", strings.Join(args, " ")), "`crosswire pins` lists what is withheld")
		}
		return nil
	})
	return command
}

func (d definition) matches(args []string) bool {
	if len(args) == 2 {
		return args[0] == d.Peer && (args[1] == d.Name || args[1] == d.Kind && d.Name == "")
	}
	return args[0] == d.Peer || args[0] == d.Version
}
