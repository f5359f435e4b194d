package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/lab/trial"
)

func (a *app) labRunCommand() *cobra.Command {
	o := &labOptions{getenv: a.getenv, note: a.note}
	command := &cobra.Command{
		Use:   "run SUITE|FILE",
		Short: "Run a suite or a study, and write its report",
		Long: "Run the trials of a shipped suite (see `lab list`) or of your own file. A run that was stopped\n" +
			"goes on when the same command is repeated.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := o.checkQueue(command); err != nil {
				return err
			}
			return a.labRun(command.Context(), args[0], o)
		},
	}
	o.playFlags(command, true)
	flags := command.Flags()
	flags.StringSliceVar(&o.models, "model", nil, "openai:NAME, anthropic:NAME, chat:NAME or scripted:NAME; may be repeated (default: a scripted one)")
	flags.StringSliceVar(&o.arms, "arm", nil, "run only these arms")
	flags.StringSliceVar(&o.cases, "case", nil, "run only these cases")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed of the schedule and of the synthetic secrets")
	flags.IntVar(&o.repeat, "repeat", 0, "how often each trial is run (default: as the suite says)")
	flags.DurationVar(&o.timeout, "timeout", 0, "how long an agent's turn may take (default 15m), or a study's model call (default: as the study says)")
	flags.IntVar(&o.maxCalls, "max-calls", 0, "stop after this many model calls; the run can be resumed")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the suite and count its trials, with no model call and no file written")
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	flags.StringVar(&o.queue, "queue", "", "queue the trials at this postgres:// `URL`, for workers to play")
	flags.StringVar(&o.out, "out", "", "the run's `folder` (default runs/SUITE)")
	command.AddCommand(a.labDrills()...)
	return command
}

func (a *app) labRun(ctx context.Context, name string, o *labOptions) error {
	if err := o.settle(); err != nil {
		return badInput(err, "")
	}
	source, err := readSuite(name)
	if err != nil {
		return err
	}
	suite, plan, err := o.plan(source, name)
	if err != nil {
		return err
	}
	if o.dryRun {
		return a.printTrialPlan(&plan, o.asJSON)
	}
	dir := cmp.Or(o.out, filepath.Join("runs", filepath.Base(plan.Suite)))
	run, err := a.labExecute(ctx, dir, suite, plan, source, o)
	switch {
	case errors.As(err, new(*trial.BadRun)):
		return badInput(err, "name another folder with --out, or remove that one")
	case err != nil && run != nil:
		return &failure{err, exitFailed, fmt.Sprintf("%s kept in %s: repeat the command to go on", count(len(run.Trials), "trial"), dir)}
	case err != nil:
		return err
	}
	result, err := a.labPublish(suite, run, o.asJSON)
	if err != nil {
		return err
	}
	return cmp.Or(anythingScored(run), result.gate(o)) // both run, so that a JUnit file is written either way
}

func (a *app) printTrialPlan(plan *trial.Plan, asJSON bool) error {
	if asJSON {
		return writeJSON(a.stdout, plan)
	}
	rows, trials := [][]string{{"MODEL", "ARM", "TRIALS"}}, map[[2]string]int{}
	for _, spec := range plan.Specs {
		trials[[2]string{spec.Model, spec.Arm}]++
	}
	for _, key := range slices.SortedFunc(maps.Keys(trials), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
		rows = append(rows, []string{key[0], key[1], fmt.Sprint(trials[key])})
	}
	err := a.table(rows)
	a.line("")
	a.line("%s would run %s. Nothing was called or written.", plan.Suite, count(len(plan.Specs), "trial"))
	return err
}

// labRunner shows how many trials have ended, and never how they ended.
func (a *app) labRunner(o *labOptions) trial.Runner {
	runner := trial.Runner{Parallel: o.parallel}
	if f, ok := a.stderr.(*os.File); ok && wantsColour(f) {
		start := time.Now()
		runner.Progress = func(done, total int) {
			fmt.Fprintf(a.stderr, "\r\x1b[K%d of %d trials, %s", done, total, time.Since(start).Round(time.Second))
			if done == total {
				fmt.Fprint(a.stderr, "\r\x1b[K")
			}
		}
	}
	return runner
}

// labPublish analyses a frozen run, writes its reports and prints its result.
func (a *app) labPublish(suite labSuite, run *trial.Run, asJSON bool) (labResult, error) {
	result, err := suite.analyse(run)
	if err != nil {
		return nil, err
	}
	files, err := result.files()
	for name, content := range files {
		err = errors.Join(err, run.Write(name, content))
	}
	if err != nil {
		return nil, err
	}
	if asJSON {
		_, err = a.stdout.Write(files[trial.SummaryFile])
		return result, err
	}
	err = result.print(a)
	a.note("the report is in %s", run.Path(trial.ReportFile))
	return result, err
}

// anythingScored fails if some model has errors and no scored trial.
func anythingScored(run *trial.Run) error {
	scored := map[string]bool{}
	for _, t := range run.Trials {
		scored[t.Model] = scored[t.Model] || t.Status == trial.Scored
	}
	for _, t := range run.Trials {
		if t.Status != trial.Failed || scored[t.Model] {
			continue
		}
		cause := t.Cause
		if i := trial.Index(t.Steps, trial.Broke); i >= 0 {
			cause += ": " + t.Steps[i].Text
		}
		return &failure{fmt.Errorf("no trial of %s could be scored; the first ended with %s", t.Model, cause), exitFailed,
			"failed trials are never run again: once the cause is mended, start a new run with --out"}
	}
	return nil
}
