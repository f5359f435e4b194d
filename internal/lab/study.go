package lab

import (
	"context"
	"errors"

	"crosswire/internal/config"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/study/analysis"
	"crosswire/internal/lab/tap"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

type studySuite struct{ *study.Study }

// policy reads the user's policy, if there is one. Its secrets need not be set.
func (s studySuite) policy(o *Options) (*config.Config, error) {
	if o.PolicyFile == "" {
		return nil, nil
	}
	policy, err := config.LoadState(o.PolicyFile, o.Getenv)
	if err != nil {
		return nil, err
	}
	return policy, s.CheckPolicy(context.Background(), policy)
}

func (s studySuite) plan(o *Options) (_ trial.Plan, err error) {
	d := study.Design{Arms: o.Arms, Cases: o.Cases, Repeats: o.Repeat, Seed: o.Seed}
	for _, name := range o.Models {
		spec, err := model.ParseSpec(name)
		if err == nil && spec.Provider == model.Scripted {
			_, err = study.Script(spec.Name)
		}
		if err != nil {
			return trial.Plan{}, err
		}
		d.Models = append(d.Models, spec)
	}
	if len(d.Models) == 0 {
		d.Models = append(d.Models, study.DefaultModel())
	}
	if d.Policy, err = s.policy(o); err != nil {
		return trial.Plan{}, err
	}
	return s.Plan(d)
}

func (s studySuite) experiment(_ *trial.Plan, o *Options) (_ trial.Experiment, err error) {
	options := study.Options{Timeout: o.Timeout, Budget: tap.NewBudget(o.MaxCalls), Getenv: o.variable}
	options.Policy, err = s.policy(o)
	for _, name := range o.Models {
		err = errors.Join(err, options.CheckModel(name))
	}
	experiment := s.Experiment(options)
	experiment.Files = analysis.ExtraFiles()
	return experiment, err
}

func (s studySuite) analyse(run *trial.Run) (Result, error) {
	return analysis.Analyse(s.Study, run)
}
