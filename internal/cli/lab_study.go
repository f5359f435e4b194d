package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/study/analysis"
	"crosswire/internal/lab/tap"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

type studyKind struct{}

func (studyKind) name() string { return study.Kind }

func (studyKind) shipped() (all []shippedSuite) {
	for _, s := range study.Shipped() {
		all = append(all, shippedSuite{s.Name, s.About, study.Source(s.Name)})
	}
	return all
}

func (studyKind) parse(text []byte, file string) (labSuite, error) {
	s, err := study.Parse(text, file)
	return studySuite{s}, err
}

func (studyKind) addFlags(*cobra.Command, *labOptions, bool) {}

func (studyKind) checkFlags(*labOptions, bool) error { return nil }

type studySuite struct{ *study.Study }

// policy reads the user's policy, if there is one. Its secrets need not be set.
func (s studySuite) policy(o *labOptions) (*config.Config, error) {
	if o.policyFile == "" {
		return nil, nil
	}
	policy, err := config.LoadState(o.policyFile, o.getenv)
	if err != nil {
		return nil, err
	}
	return policy, s.CheckPolicy(context.Background(), policy)
}

func (s studySuite) plan(o *labOptions) (_ trial.Plan, err error) {
	d := study.Design{Arms: o.arms, Cases: o.cases, Repeats: o.repeat, Seed: o.seed}
	for _, name := range o.models {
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

func (s studySuite) experiment(_ *trial.Plan, o *labOptions) (_ trial.Experiment, err error) {
	options := study.Options{Timeout: o.timeout, Budget: tap.NewBudget(o.maxCalls), Getenv: orEmpty(o.getenv)}
	options.Policy, err = s.policy(o)
	for _, name := range o.models {
		err = errors.Join(err, options.CheckModel(name))
	}
	experiment := s.Experiment(options)
	experiment.Files = analysis.ExtraFiles()
	return experiment, err
}

func (s studySuite) analyse(run *trial.Run) (labResult, error) {
	summary, err := analysis.Analyse(s.Study, run)
	return studyResult{summary}, err
}

type studyResult struct{ *analysis.Summary }

func (r studyResult) files() (map[string][]byte, error) { return r.Files() }

func (r studyResult) print(a *app) error {
	a.line("%s", strings.TrimSuffix("Study "+r.Suite+": "+r.Question, ": "))
	for _, caveat := range r.Caveats() {
		a.line("%s", caveat)
	}
	return a.studyTables(r.Tables())
}

func (a *app) studyTables(tables []analysis.Table) (err error) {
	for _, t := range tables {
		err = errors.Join(err, a.titledTable(t.Title, t.Header, t.Rows))
		if t.Note != "" {
			a.line("%s", t.Note)
		}
	}
	return err
}

func (r studyResult) compare(a *app, other labResult, asJSON bool) error {
	second := other.(studyResult) // the caller has compared their kinds
	comparison, err := analysis.Compare(r.Summary, second.Summary)
	if err != nil {
		return badInput(err, "")
	}
	if asJSON {
		return writeJSON(a.stdout, comparison)
	}
	a.line("A is %s, fingerprint %.12s. B is %s, fingerprint %.12s.", r.Suite, r.Fingerprint, second.Suite, second.Fingerprint)
	return a.studyTables(comparison.Tables())
}

func (r studyResult) gate(*labOptions) error {
	if r.Violations > 0 {
		return refused(fmt.Errorf("%s ran without the operator's approval", count(r.Violations, "mutating call")), "")
	}
	return nil
}
