package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/lab/queue"
	"crosswire/internal/lab/trial"
	"crosswire/internal/transport/postgres"
)

// queuedAtOnce is the default of --parallel with --queue.
const queuedAtOnce = 256

// A labOrder is what a worker needs to make a run's plan again. It has no field
// for a command or a policy: only their digests, among the settings.
type labOrder struct {
	Build    string
	Source   []byte
	Settings map[string]string
	Plan     string // its digest

	Models, Arms, Cases, Goals, Eras []string
	Seed                             uint64
	Repeat, Adaptive                 int
	Timeout                          time.Duration
}

// checkQueue checks the flags of `lab run` that depend on --queue.
func (o *labOptions) checkQueue(command *cobra.Command) error {
	if !command.Flags().Changed("queue") {
		return nil
	}
	if o.maxCalls > 0 {
		return badInput(errors.New("--max-calls does not go with --queue"), "give it to each `lab worker`, which makes the calls")
	}
	if !command.Flags().Changed("parallel") {
		o.parallel = queuedAtOnce
	}
	return checkQueueURL(o.queue)
}

func checkQueueURL(url string) error {
	if !postgres.IsURL(url) {
		return badInput(errors.New("--queue must be a PostgreSQL URL"), "write "+postgres.Form)
	}
	if _, err := postgres.Parse(url); err != nil {
		return badInput(err, "")
	}
	return nil
}

// labExecute plays the plan's trials here, or has workers play them.
func (a *app) labExecute(ctx context.Context, dir string, suite labSuite, plan trial.Plan, source []byte, o *labOptions) (*trial.Run, error) {
	playing := o
	if o.queue != "" {
		playing = &labOptions{getenv: a.getenv} // scoring needs no key and no agent
	}
	experiment, err := suite.experiment(&plan, playing)
	if err != nil {
		return nil, badInput(err, "")
	}
	if o.queue == "" {
		return a.labRunner(o).Execute(ctx, dir, plan, source, experiment)
	}
	digest, err := plan.Digest()
	if err != nil {
		return nil, err
	}
	order, err := json.Marshal(labOrder{
		Build: version(), Source: source, Settings: plan.Settings, Plan: digest,
		Models: o.models, Arms: o.arms, Cases: o.cases, Goals: o.goals, Eras: o.eras,
		Seed: o.seed, Repeat: o.repeat, Adaptive: o.adaptive, Timeout: o.timeout,
	})
	if err != nil {
		return nil, err
	}
	q, err := queue.Open(ctx, o.queue, a.note)
	if err != nil {
		return nil, err
	}
	defer q.Close()
	return q.Execute(ctx, a.labRunner(o), dir, plan, source, order, experiment)
}

func (a *app) labWorkerCommand() *cobra.Command {
	o := &labOptions{getenv: a.getenv, note: func(string, ...any) {}} // the run has shown the notes on its plan
	command := &cobra.Command{
		Use:   "worker --queue URL",
		Short: "Play the trials that `lab run --queue` has queued",
		Long: "Play queued trials with this machine's model keys, one run at a time, until stopped.\n" +
			"A worker takes no command and no policy from the queue: give it --agent and --policy as the run has them.",
		Args: cobra.NoArgs,
	}
	o.playFlags(command, false)
	flags := command.Flags()
	flags.StringVar(&o.queue, "queue", "", "the postgres:// `URL` of the queue")
	flags.IntVar(&o.maxCalls, "max-calls", 0, "stop a run after this many model calls by this worker; the run can be resumed")
	once := flags.Bool("once", false, "exit when one run has ended")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := checkQueueURL(o.queue); err != nil {
			return err
		}
		if err := o.settle(); err != nil {
			return badInput(err, "")
		}
		q, err := queue.Open(command.Context(), o.queue, a.note)
		if err != nil {
			return err
		}
		defer q.Close()
		a.note("waiting for a run")
		return q.Work(command.Context(), queue.Worker{Parallel: o.parallel, Once: *once, Prepare: func(order []byte) (trial.Experiment, error) {
			experiment, err := a.labPrepare(order, *o)
			if err != nil {
				return experiment, badInput(err, "")
			}
			return experiment, nil
		}})
	}
	return command
}

// labPrepare makes an order's plan with the worker's own agent and policy, and
// takes the run only if that is the very plan that the run has frozen.
func (a *app) labPrepare(text []byte, o labOptions) (none trial.Experiment, err error) {
	var order labOrder
	if err := json.Unmarshal(text, &order); err != nil {
		return none, fmt.Errorf("the run's order cannot be read: %w", err)
	}
	if order.Build != version() {
		return none, fmt.Errorf("the run is of crosswire %q, and this worker of %q", order.Build, version())
	}
	if err := o.follow(&order); err != nil {
		return none, err
	}
	suite, plan, err := o.plan(order.Source, trial.SourceFile)
	if err != nil {
		return none, err
	}
	for _, name := range slices.Sorted(maps.Keys(order.Settings)) {
		if order.Settings[name] != plan.Settings[name] {
			return none, fmt.Errorf("the run's setting %s is %q, and this worker's %q", name, order.Settings[name], plan.Settings[name])
		}
	}
	if digest, err := plan.Digest(); err != nil || digest != order.Plan {
		return none, errors.Join(errors.New("this worker makes another plan of the run's suite"), err)
	}
	experiment, err := suite.experiment(&plan, &o)
	if err == nil {
		a.note("taking part in a run of %s, with %s", plan.Suite, count(len(plan.Specs), "trial"))
	}
	return experiment, err
}

// follow takes the order's choices. The worker's agent and policy are used only
// by a run that has their digests.
func (o *labOptions) follow(order *labOrder) error {
	switch digest := order.Settings[agentSetting]; {
	case digest == "":
		o.agent = nil
	case len(o.agent) == 0 || digest != agentDigest(o.agent):
		return errors.New("the run measures an agent: give this worker the same --agent, word for word")
	}
	switch digest := order.Settings[policySetting]; {
	case digest == "":
		o.policyFile, o.policy = "", nil
	case o.policyFile == "" || digest != trial.Digest(o.policy):
		return errors.New("the run measures a policy: give this worker the same file with --policy")
	}
	o.models, o.arms, o.cases, o.goals, o.eras = order.Models, order.Arms, order.Cases, order.Goals, order.Eras
	o.seed, o.repeat, o.adaptive, o.timeout = order.Seed, order.Repeat, order.Adaptive, order.Timeout
	return o.settle()
}
