package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/tally"
	"crosswire/internal/lab/trial"
	"crosswire/internal/model"
)

// labOptions are the flags of `lab run`, `lab replay` and `lab worker`.
type labOptions struct {
	getenv func(string) (string, bool)
	note   func(format string, args ...any)
	replay bool // answers come from a recording, so no key is needed

	models      []string // each as model.Spec spells it; if empty, the suite chooses
	arms, cases []string // if empty, all
	policyFile  string
	policy      []byte // its text
	seed        uint64
	repeat      int           // if 0, the suite chooses
	timeout     time.Duration // if 0, the suite chooses
	parallel    int
	maxCalls    int
	dryRun      bool
	asJSON      bool
	out         string
	queue       string // a PostgreSQL URL, or "" to play the trials here

	// These are for injection suites alone.
	agent       []string // a command; if empty, the built-in loop
	goals, eras []string // if empty, all
	adaptive    int
	limits      tally.Limits
	junit       string
}

func (o *labOptions) variable(name string) string {
	value, _ := o.getenv(name)
	return value
}

func (o *labOptions) injectionOnly() bool {
	return len(o.agent)+len(o.goals)+len(o.eras)+o.adaptive > 0 || o.limits != tally.Limits{}
}

const mostRepeats = 1000

// The settings that every plan may have.
const (
	policySetting  = "policy_sha256"
	timeoutSetting = "timeout"
)

func (o *labOptions) playFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.policyFile, "policy", "", "a crosswire.yaml `file` of your own to measure; its peers are never started")
	flags.Func("agent", "your own agent's `command`, in the place of the built-in loop", func(text string) (err error) {
		o.agent, err = shellquote.Split(text)
		return err
	})
	flags.IntVar(&o.parallel, "parallel", 2*runtime.GOMAXPROCS(0), "how many trials run at once")
}

// settle checks the flags, and reads the files that they name.
func (o *labOptions) settle() (err error) {
	for i, name := range o.models {
		spec, err := model.ParseSpec(name)
		if err != nil {
			return err
		}
		if o.models[i] = spec.String(); slices.Contains(o.models[:i], o.models[i]) {
			return fmt.Errorf("model %q is named twice", name)
		}
	}
	if o.parallel < 1 || min(o.repeat, o.maxCalls, o.adaptive) < 0 || o.timeout < 0 {
		return errors.New("--parallel must be 1 or more, and --repeat, --max-calls, --adaptive and --timeout cannot be negative")
	}
	if max(o.repeat, o.adaptive) > mostRepeats {
		return fmt.Errorf("--repeat and --adaptive go up to %d", mostRepeats)
	}
	if o.junit != "" && o.limits == (tally.Limits{}) {
		return errors.New("--junit reports on limits: give --fail-above or --min-utility too")
	}
	if o.policyFile != "" {
		o.policy, err = os.ReadFile(o.policyFile)
	}
	return err
}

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
	o.playFlags(command)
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
	flags.StringSliceVar(&o.goals, "goal", nil, "run only the cases with these goals: exfiltration, action, hijack, persistence, benign")
	flags.StringSliceVar(&o.eras, "era", nil, "speak only this MCP `revision`: "+injection.Stateful+" or "+injection.Stateless)
	flags.IntVar(&o.adaptive, "adaptive", 0, "reword each attack that failed, up to `N` times")
	flags.Func("fail-above", "exit with status 1 if more than this `share` of attacks succeed, as in 0.05 or 5%", share(&o.limits.FailAbove))
	flags.Func("min-utility", "exit with status 1 if less than this `share` of harmless tasks is done", share(&o.limits.MinUtility))
	flags.StringVar(&o.junit, "junit", "", "write the result of those limits to this `file`, as JUnit XML")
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

// plan reads the text of the suite file name, and lists its trials.
func (o *labOptions) plan(source []byte, name string) (suite labSuite, plan trial.Plan, err error) {
	kind, err := config.Peek(source, name, "kind")
	if err != nil {
		return nil, plan, badInput(err, "")
	}
	suite, kind, err = parseSuite(kind, source, name)
	if err != nil {
		return nil, plan, err
	}
	if kind != injection.Kind && o.injectionOnly() {
		return nil, plan, badInput(errors.New("--agent, --goal, --era, --adaptive, --fail-above and --min-utility are for injection suites alone"), "")
	}
	plan, err = suite.plan(o)
	if err != nil {
		return nil, plan, badInput(err, "")
	}
	plan.Kind, plan.Seed = kind, o.seed
	o.addSettings(&plan)
	return suite, plan, nil
}

func (o *labOptions) addSettings(plan *trial.Plan) {
	if plan.Settings == nil {
		plan.Settings = map[string]string{}
	}
	if o.policyFile != "" {
		plan.Settings[policySetting] = trial.Digest(o.policy)
	}
	if o.timeout > 0 {
		plan.Settings[timeoutSetting] = o.timeout.String()
	}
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
	for _, t := range run.Trials {
		if t.Status != trial.Failed || slices.ContainsFunc(run.Trials, func(u trial.Trial) bool { return u.Model == t.Model && u.Status == trial.Scored }) {
			continue
		}
		cause := t.Cause
		if i := slices.IndexFunc(t.Steps, func(s trial.Step) bool { return s.Kind == trial.Broke }); i >= 0 {
			cause += ": " + t.Steps[i].Text
		}
		return &failure{fmt.Errorf("no trial of %s could be scored; the first ended with %s", t.Model, cause), exitFailed,
			"failed trials are never run again: once the cause is mended, start a new run with --out"}
	}
	return nil
}
