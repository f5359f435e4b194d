package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crosswire/internal/lab/trial"
)

// loadRun reads a run and its suite. A folder that was changed is a failed check.
func (a *app) loadRun(dir string) (*trial.Run, labSuite, error) {
	run, err := trial.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		summary, _ := os.ReadFile(filepath.Join(dir, trial.SummaryFile)) // what cannot be read is no drill's
		if kind := summaryKind(summary); a.isDrill(kind) {
			return nil, nil, badInput(fmt.Errorf("%q holds the result of a drill, which cannot be scored again", dir),
				fmt.Sprintf("read its %s, or run `crosswire lab run %s` again", trial.ReportFile, kind))
		}
		return nil, nil, badInput(err, "name a folder that `lab run` wrote")
	} else if err == nil {
		err = run.CheckFrozen()
	}
	if err != nil {
		return nil, nil, checked(err)
	}
	suite, _, err := parseSuite(run.Plan.Kind, run.Source, run.Path(trial.SourceFile))
	return run, suite, err
}

func checked(err error) error {
	if errors.As(err, new(*trial.BadRun)) {
		return refused(err, "")
	}
	return err
}

func (a *app) labReportCommand() *cobra.Command {
	command := &cobra.Command{Use: "report DIR", Short: "Print a run's result and write its reports again, offline", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		run, suite, err := a.loadRun(args[0])
		if err == nil {
			_, err = a.labPublish(suite, run, *asJSON)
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
			run, suite, err := a.loadRun(args[0])
			if err != nil {
				return err
			}
			experiment, err := suite.experiment(&run.Plan, &labOptions{getenv: a.getenv})
			if err == nil {
				err = run.Rescore(experiment)
			}
			if err != nil {
				return checked(err)
			}
			if err := checkSummary(suite, run); err != nil {
				return err
			}
			a.line("ok: %s scored again, and %s follows from them", count(len(run.Trials), "trial"), trial.SummaryFile)
			return nil
		},
	}
}

func checkSummary(suite labSuite, run *trial.Run) error {
	result, err := suite.analyse(run)
	if err != nil {
		return err
	}
	files, err := result.files()
	if err != nil {
		return err
	}
	stored, err := os.ReadFile(run.Path(trial.SummaryFile))
	if err == nil && !bytes.Equal(stored, files[trial.SummaryFile]) {
		err = fmt.Errorf("%s does not follow from the trials", run.Path(trial.SummaryFile))
	}
	if err != nil {
		return refused(err, "`crosswire lab report` writes it again")
	}
	return nil
}

func (a *app) labReplayCommand() *cobra.Command {
	o := &labOptions{getenv: a.getenv, replay: true}
	command := &cobra.Command{
		Use:   "replay DIR",
		Short: "Play a run again from its recorded answers, with no model call",
		Long: "Play each scored trial again, and check that the mocks get the same calls and the verdict is the same.\n" +
			"A run holds no policy and starts no program of its own: give --policy and --agent again.",
		Args: cobra.ExactArgs(1),
	}
	o.playFlags(command, false)
	command.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := o.settle(); err != nil {
			return badInput(err, "")
		}
		run, suite, err := a.loadRun(args[0])
		if err != nil {
			return err
		}
		if digest := run.Plan.Settings[policySetting]; digest != "" && (o.policyFile == "" || digest != trial.Digest(o.policy)) {
			return badInput(errors.New("the run measured a policy, and replays only with that same file"), "name it with --policy")
		}
		experiment, err := suite.experiment(&run.Plan, o)
		if err != nil {
			return badInput(err, "")
		}
		replay, err := a.labRunner(o).Replay(command.Context(), run, experiment)
		if err != nil {
			return err
		}
		return a.printReplay(replay, o.asJSON)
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
		var results [2]labResult
		var kinds [2]string
		for i, dir := range args {
			run, suite, err := a.loadRun(dir)
			if err != nil {
				return err
			}
			if results[i], err = suite.analyse(run); err != nil {
				return err
			}
			kinds[i] = run.Plan.Kind
		}
		if kinds[0] != kinds[1] {
			return badInput(fmt.Errorf("%q is of kind %s and %q of kind %s, so they have no figure in common", args[0], kinds[0], args[1], kinds[1]), "")
		}
		return results[0].compare(a, results[1], *asJSON)
	}
	return command
}
