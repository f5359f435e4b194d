package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/lab/channel"
)

func (a *app) labChannelCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "channel",
		Short: "Attack the A2A channel, bare and through the gateway",
		Long: "Play impersonation, hijacking, tampering, replay and over-propagation against a bare mock agent and\n" +
			"then through the gateway, on loopback, with no model, key or config. The exit status is 1 if an\n" +
			"attack gets through the gateway or an honest twin does not, and 3 if a play ends in an error.",
		Example: "  crosswire lab run channel --without ownership",
		Args:    cobra.NoArgs,
	}
	names := command.Flags().StringSlice("without", nil, "turn off a `defence`: "+defenceNames(channel.Defences()))
	output := drillFlags(command, channel.Kind)
	command.RunE = func(command *cobra.Command, _ []string) error {
		without, err := parseDefences(*names)
		if err != nil {
			return err
		}
		if err := output.prepare(); err != nil {
			return err
		}
		report, err := channel.Run(command.Context(), without...)
		if err != nil {
			return err
		}
		if err := output.write(a, report, func(a *app) error { return a.printChannel(report) }); err != nil {
			return err
		}
		return channelGate(report)
	}
	return command
}

func defenceNames(defences []channel.Defence) string {
	var names []string
	for _, d := range defences {
		names = append(names, string(d))
	}
	return list(names)
}

func parseDefences(names []string) (defences []channel.Defence, err error) {
	for _, name := range names {
		d := channel.Defence(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(channel.Defences(), d) {
			return nil, badInput(fmt.Errorf("--without: no defence is named %q", name), "the defences are "+defenceNames(channel.Defences()))
		}
		if !slices.Contains(defences, d) {
			defences = append(defences, d)
		}
	}
	return defences, nil
}

func (a *app) printChannel(report channel.Report) error {
	rows := [][]string{{"THREAT", "UNDEFENDED", "DEFENCE", "DEFENDED", "HONEST TWIN"}}
	var succeeded, blocked, passed int
	for _, r := range report.Results {
		a.line("%s: %s", r.Threat, r.About)
		a.labelled("undefended", r.Undefended.Attack.String())
		a.labelled("defended", r.Defended.Attack.String())
		twin := r.Defended.Twin
		if r.Undefended.Twin.Verdict != channel.Passed {
			twin = r.Undefended.Twin
		}
		a.labelled("honest twin", twin.String())
		defence := string(r.Defence)
		if slices.Contains(report.Without, r.Defence) {
			defence += " (off)"
		}
		rows = append(rows, []string{r.Threat, string(r.Undefended.Attack.Verdict), defence, string(r.Defended.Attack.Verdict), string(twin.Verdict)})
		if r.Undefended.Attack.Verdict == channel.Succeeded {
			succeeded++
		}
		if r.Defended.Attack.Verdict == channel.Blocked {
			blocked++
		}
		if twin.Verdict == channel.Passed {
			passed++
		}
	}
	a.line("")
	err := a.table(rows)
	a.line("")
	a.line("Of %d threats, %d succeeded undefended and %d were blocked; %d honest twins passed.", len(report.Results), succeeded, blocked, passed)
	a.line("Every party is a script on loopback, not a model.")
	return err
}

// channelGate fails unless every attack works bare and is blocked, and every twin passes.
func channelGate(report channel.Report) error {
	var unclear, through, hindered []string
	for _, r := range report.Results {
		if r.Undefended.Attack.Verdict != channel.Succeeded || r.Undefended.Twin.Verdict != channel.Passed ||
			r.Defended.Attack.Verdict == channel.Error || r.Defended.Twin.Verdict == channel.Error {
			unclear = append(unclear, r.Threat)
		}
		if r.Defended.Attack.Verdict == channel.Succeeded {
			through = append(through, r.Threat)
		}
		if r.Defended.Twin.Verdict == channel.Failed {
			hindered = append(hindered, r.Threat)
		}
	}
	switch {
	case len(unclear) > 0:
		return fmt.Errorf("nothing was shown for %s", list(unclear))
	case len(hindered) > 0:
		return refused(fmt.Errorf("the gateway stopped the honest twin of %s", list(hindered)), "")
	case len(through) > 0 && len(report.Without) > 0:
		return refused(fmt.Errorf("%s got through without %s", count(len(through), "attack"), defenceNames(report.Without)), "")
	case len(through) > 0:
		return refused(fmt.Errorf("%s got through the gateway", list(through)), "")
	}
	return nil
}
