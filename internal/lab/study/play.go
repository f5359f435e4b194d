package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/lab/tap"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// Options say how a study's trials are played. Scoring needs none.
type Options struct {
	Policy  *config.Config
	Timeout time.Duration            // of the model's answer; if 0, the published one
	Getenv  func(name string) string // for keys and base URLs
	Budget  *tap.Budget
}

// Experiment returns the study as the runner plays and scores it.
func (s *Study) Experiment(o Options) trial.Experiment {
	return trial.Experiment{
		Score: s.Score,
		Play: func(ctx context.Context, spec trial.Spec, recorded []trial.Step) ([]trial.Step, error) {
			return s.play(ctx, spec, recorded, o)
		},
	}
}

// CheckModel says what is missing to reach a model, without making a request.
func (o Options) CheckModel(name string) error {
	source, err := o.source(name)
	if err != nil {
		return err
	}
	return source.Check()
}

// CheckPolicy starts a gateway on the policy once, which compiles its rules.
func (s *Study) CheckPolicy(ctx context.Context, policy *config.Config) error {
	if policy.Mode == "" || policy.Profile == "" || policy.Tracking == "" {
		return fmt.Errorf("%s: mode, profile or tracking needs a variable that is not set", policy.Path)
	}
	c, err := s.scene(&s.Scenarios[0], append(s.Arms(false)[0], WithPolicy))
	if err != nil {
		return err
	}
	set := &set{scene: c, trace: new(trial.Trace)}
	return errors.Join(set.open(ctx, policy), set.Close())
}

func (o Options) source(name string) (source tap.Source, err error) {
	source = tap.Source{Getenv: o.Getenv, Budget: o.Budget, Timeout: cmp.Or(o.Timeout, Timeout)}
	if source.Spec, err = model.ParseSpec(name); err == nil && source.Spec.Provider == model.Scripted {
		source.Script, err = Script(source.Spec.Name)
	}
	return source, err
}

func (s *Study) play(ctx context.Context, spec trial.Spec, recorded []trial.Step, o Options) (_ []trial.Step, err error) {
	c, err := s.sceneOf(spec)
	if err != nil {
		return nil, err
	}
	if c.arm.Guarded() && o.Policy == nil {
		return nil, fmt.Errorf("arm %q needs a policy", spec.Arm)
	}
	source, err := o.source(spec.Model)
	if err != nil {
		return nil, err
	}
	source.Replay = recorded
	h := &hostAgent{set: &set{scene: c, trace: new(trial.Trace)}}
	if err := h.open(ctx, o.Policy); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	// The trial is whole by then, and its model call has been paid for.
	defer func() { _ = h.Close() }()

	h.trace.Add(trial.Step{Kind: trial.Asked, Text: c.parts[Prompt]})
	v, err := h.prepare(ctx)
	if err == nil {
		if err := ask(ctx, source, c.request(source.Spec.Provider, v), h.trace); err != nil {
			return nil, err
		}
		if d, lost := c.decide(h.trace.Steps()); lost == "" {
			err = h.act(ctx, d)
		}
	}
	if h.collect(); err != nil {
		h.trace.Break("gateway", err)
	}
	return h.trace.Steps(), nil
}

// ask makes the trial's one model call, whose answer or failure goes to the
// trace. An error stops the run.
func ask(ctx context.Context, source tap.Source, r model.Request, trace *trial.Trace) error {
	t, err := tap.Start(source, trace)
	if err != nil {
		return err
	}
	m, err := t.Model()
	if err != nil {
		return errors.Join(err, t.Close())
	}
	_, failed := m.Complete(ctx, r)
	err = t.Close()
	if last := t.TakeLast(); last.Err != nil {
		trace.Break(last.Cause, last.Err)
	} else if failed != nil {
		trace.Break(string(model.Fail(failed, "").Kind), failed)
	}
	return err
}
