package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"crosswire/internal/lab/queue"
	"crosswire/internal/lab/trial"
	"crosswire/internal/transport/postgres"
)

// An order is what a worker needs to make a run's plan again. It has no field
// for a command or a policy: only their digests, among the settings.
type order struct {
	Choices
	Build    string
	Source   []byte
	Settings map[string]string
	Plan     string // its digest
}

// CheckQueue checks the URL of the queue, without connecting to it.
func (o *Options) CheckQueue() error {
	if !postgres.IsURL(o.Queue) {
		return badInput(errors.New("--queue must be a PostgreSQL URL"), "write "+postgres.Form)
	}
	_, err := postgres.Parse(o.Queue)
	return badInput(err, "")
}

// enqueue has workers play the job's trials, and scores them here.
func (j *Job) enqueue(ctx context.Context, dir string) (*trial.Run, error) {
	o := j.options
	scoring, err := j.suite.experiment(&j.Plan, &Options{Getenv: o.Getenv}) // scoring needs no key and no agent
	if err != nil {
		return nil, badInput(err, "")
	}
	digest, err := j.Plan.Digest()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(order{o.Choices, o.Build, j.source, j.Plan.Settings, digest})
	if err != nil {
		return nil, err
	}
	q, err := queue.Open(ctx, o.Queue, o.Note)
	if err != nil {
		return nil, err
	}
	defer q.Close()
	return q.Execute(ctx, o.runner(), dir, j.Plan, j.source, text, scoring)
}

// Work plays queued trials until ctx ends or, if once is set, until one run has ended.
func (o *Options) Work(ctx context.Context, once bool) error {
	if err := cmp.Or(o.CheckQueue(), badInput(o.check(), "")); err != nil {
		return err
	}
	q, err := queue.Open(ctx, o.Queue, o.Note)
	if err != nil {
		return err
	}
	defer q.Close()
	o.Note("waiting for a run")
	return q.Work(ctx, queue.Worker{Parallel: o.Parallel, Once: once, Prepare: func(text []byte) (trial.Experiment, error) {
		experiment, err := o.accept(text)
		return experiment, badInput(err, "")
	}})
}

// accept makes an order's plan with the worker's own agent and policy, and
// takes the run only if that is the very plan that the run has frozen.
func (o *Options) accept(text []byte) (none trial.Experiment, err error) {
	var run order
	if err := json.Unmarshal(text, &run); err != nil {
		return none, fmt.Errorf("the run's order cannot be read: %w", err)
	}
	if run.Build != o.Build {
		return none, fmt.Errorf("the run is of crosswire %q, and this worker of %q", run.Build, o.Build)
	}
	chosen := *o
	if err := chosen.follow(&run); err != nil {
		return none, err
	}
	job, err := chosen.plan(run.Source, trial.SourceFile)
	if err != nil {
		return none, err
	}
	for _, name := range slices.Sorted(maps.Keys(run.Settings)) {
		if run.Settings[name] != job.Plan.Settings[name] {
			return none, fmt.Errorf("the run's setting %s is %q, and this worker's %q", name, run.Settings[name], job.Plan.Settings[name])
		}
	}
	if digest, err := job.Plan.Digest(); err != nil || digest != run.Plan {
		return none, errors.Join(errors.New("this worker makes another plan of the run's suite"), err)
	}
	experiment, err := job.suite.experiment(&job.Plan, &chosen)
	if err == nil {
		o.Note("taking part in a run of %s, with %s", job.Plan.Suite, count(len(job.Plan.Specs), "trial"))
	}
	return experiment, err
}

// follow takes the order's choices. The worker's agent and policy are used only
// by a run that has their digests.
func (o *Options) follow(run *order) error {
	switch digest := run.Settings[agentSetting]; {
	case digest == "":
		o.Agent = nil
	case len(o.Agent) == 0 || digest != agentDigest(o.Agent):
		return errors.New("the run measures an agent: give this worker the same --agent, word for word")
	}
	switch digest := run.Settings[policySetting]; {
	case digest == "":
		o.PolicyFile, o.policy = "", nil
	case !o.hasPolicy(digest):
		return errors.New("the run measures a policy: give this worker the same file with --policy")
	}
	o.Choices = run.Choices
	o.Note = func(string, ...any) {} // the run has shown the notes on its plan
	return o.check()
}
