package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
)

// A Job is a suite whose trials are planned and not yet played.
type Job struct {
	Plan trial.Plan

	suite   suite
	source  []byte
	options *Options
}

// Plan lists the trials of a shipped suite or of a file. It calls no model and writes nothing.
func (o *Options) Plan(name string) (*Job, error) {
	if err := o.check(); err != nil {
		return nil, badInput(err, "")
	}
	source, err := readSuite(name)
	if err != nil {
		return nil, err
	}
	return o.plan(source, name)
}

func (o *Options) plan(source []byte, file string) (*Job, error) {
	kind, err := config.Peek(source, file, "kind")
	if err != nil {
		return nil, badInput(err, "")
	}
	s, kind, err := parseSuite(kind, source, file)
	if err != nil {
		return nil, err
	}
	if err := o.checkInjection(kind); err != nil {
		return nil, badInput(err, "")
	}
	plan, err := s.plan(o)
	if err != nil {
		return nil, badInput(err, "")
	}
	plan.Kind, plan.Seed = kind, o.Seed
	if o.PolicyFile != "" {
		plan.Settings[policySetting] = trial.Digest(o.policy)
	}
	if o.Timeout > 0 {
		plan.Settings[timeoutSetting] = o.Timeout.String()
	}
	return &Job{plan, s, source, o}, nil
}

// Execute plays the trials that dir does not hold yet, here or through the
// queue. If dir is "", it is runs/SUITE.
func (j *Job) Execute(ctx context.Context, dir string) (*Run, error) {
	dir = cmp.Or(dir, filepath.Join("runs", filepath.Base(j.Plan.Suite)))
	execute := j.playHere
	if j.options.Queue != "" {
		execute = j.enqueue
	}
	run, err := execute(ctx, dir)
	switch {
	case errors.As(err, new(*trial.BadRun)):
		return nil, badInput(err, "name another folder with --out, or remove that one")
	case err != nil && run != nil:
		return nil, &Error{err, Unfinished, fmt.Sprintf("%s kept in %s: repeat the command to go on", count(len(run.Trials), "trial"), dir)}
	case err != nil:
		return nil, err
	}
	return &Run{run, j.suite}, nil
}

func (j *Job) playHere(ctx context.Context, dir string) (*trial.Run, error) {
	experiment, err := j.suite.experiment(&j.Plan, j.options)
	if err != nil {
		return nil, badInput(err, "")
	}
	return j.options.runner().Execute(ctx, dir, j.Plan, j.source, experiment)
}
