package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"crosswire/internal/lab"
	"crosswire/internal/lab/report"
	"crosswire/internal/lab/study/analysis"
	"crosswire/internal/lab/trial"
)

func (a *app) labReportCommand() *cobra.Command {
	command := &cobra.Command{Use: "report DIR", Short: "Print a run's result and write its reports again, offline", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		run, err := lab.Load(args[0])
		if err == nil {
			_, err = a.labPublish(run, *asJSON)
		}
		return err
	}
	return command
}

func (a *app) labVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify DIR",
		Short: "Score every trial again, and rebuild summary.json byte for byte",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			run, err := lab.Load(args[0])
			if err == nil {
				err = run.Verify(a.getenv)
			}
			if err == nil {
				a.line("ok: %s scored again, and %s follows from them", count(len(run.Trials), "trial"), trial.SummaryFile)
			}
			return err
		},
	}
}

func (a *app) labReplayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay DIR",
		Short: "Play a run again from its recorded answers, with no model call",
		Long: "Play each scored trial again, and check that the mocks get the same calls and the verdict is the same.\n" +
			"A run holds no policy and starts no program of its own: give --policy and --agent again.",
		Args: cobra.ExactArgs(1),
	}
	o, asJSON := a.labOptions(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		replay, err := o.Replay(command.Context(), args[0])
		if err != nil {
			return err
		}
		return a.printReplay(replay, *asJSON)
	}
	return command
}

func (a *app) printReplay(replay trial.Replay, asJSON bool) error {
	if asJSON {
		if err := writeJSON(a.stdout, replay); err != nil {
			return err
		}
	} else {
		for _, m := range replay.Mismatches {
			a.line("%s: %s", m.Trial, m.Difference)
		}
		a.line("%d equal, %d different, %d skipped because they were not scored", replay.Equal, len(replay.Mismatches), replay.Skipped)
	}
	switch {
	case len(replay.Mismatches) > 0:
		return refused(fmt.Errorf("%s went otherwise than recorded", count(len(replay.Mismatches), "trial")), "")
	case replay.Equal == 0:
		return errors.New("the run has no scored trial to replay")
	}
	return nil
}

func (a *app) labCompareCommand() *cobra.Command {
	command := &cobra.Command{Use: "compare A B", Short: "Set two runs side by side", Args: cobra.ExactArgs(2)}
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		var results [2]lab.Result
		var kinds [2]string
		for i, dir := range args {
			run, err := lab.Load(dir)
			if err != nil {
				return err
			}
			if results[i], err = run.Analyse(); err != nil {
				return err
			}
			kinds[i] = run.Plan.Kind
		}
		if kinds[0] != kinds[1] {
			return badInput(fmt.Errorf("%q is of kind %s and %q of kind %s, so they have no figure in common", args[0], kinds[0], args[1], kinds[1]), "")
		}
		if first, ok := results[0].(*report.Summary); ok {
			return a.compareInjections(first, results[1].(*report.Summary), *asJSON)
		}
		return a.compareStudies(results[0].(*analysis.Summary), results[1].(*analysis.Summary), *asJSON)
	}
	return command
}
