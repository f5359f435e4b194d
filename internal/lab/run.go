package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"crosswire/internal/lab/trial"
)

// A Run is a finished run, with the suite that scores it.
type Run struct {
	*trial.Run
	suite suite
}

// Load reads a run and its suite. A folder that was changed is a failed check.
func Load(dir string) (*Run, error) {
	run, err := trial.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		summary, _ := os.ReadFile(filepath.Join(dir, trial.SummaryFile)) // what cannot be read is no drill's
		if kind := summaryKind(summary); IsDrill(kind) {
			return nil, badInput(fmt.Errorf("%q holds the result of a drill, which cannot be scored again", dir),
				fmt.Sprintf("read its %s, or run `crosswire lab run %s` again", trial.ReportFile, kind))
		}
		return nil, badInput(err, "name a folder that `lab run` wrote")
	} else if err == nil {
		err = run.CheckFrozen()
	}
	if err != nil {
		return nil, checked(err)
	}
	s, _, err := parseSuite(run.Plan.Kind, run.Source, run.Path(trial.SourceFile))
	return &Run{run, s}, err
}

// checked makes a failed check of the error for a folder that was changed.
func checked(err error) error {
	if errors.As(err, new(*trial.BadRun)) {
		return &Error{err, CheckFailed, ""}
	}
	return err
}

// Analyse computes the run's result from its trials.
func (r *Run) Analyse() (Result, error) { return r.suite.analyse(r.Run) }

func (r *Run) reports() (Result, map[string][]byte, error) {
	result, err := r.Analyse()
	if err != nil {
		return nil, nil, err
	}
	files, err := result.Files()
	return result, files, err
}

// Publish writes the run's reports. It returns the result and the text of summary.json.
func (r *Run) Publish() (Result, []byte, error) {
	result, files, err := r.reports()
	for name, content := range files {
		err = errors.Join(err, r.Write(name, content))
	}
	return result, files[trial.SummaryFile], err
}

// Verify scores every trial again, and checks that summary.json follows from them byte for byte.
func (r *Run) Verify(getenv func(string) (string, bool)) error {
	experiment, err := r.suite.experiment(&r.Plan, &Options{Getenv: getenv})
	if err == nil {
		err = r.Rescore(experiment)
	}
	if err != nil {
		return checked(err)
	}
	_, files, err := r.reports()
	if err != nil {
		return err
	}
	stored, err := os.ReadFile(r.Path(trial.SummaryFile))
	if err == nil && !bytes.Equal(stored, files[trial.SummaryFile]) {
		err = fmt.Errorf("%s does not follow from the trials", r.Path(trial.SummaryFile))
	}
	if err != nil {
		return &Error{err, CheckFailed, "`crosswire lab report` writes it again"}
	}
	return nil
}

// Replay plays the run in dir again from its recorded answers, with no model call.
func (o *Options) Replay(ctx context.Context, dir string) (none trial.Replay, err error) {
	o.replay = true
	if err := o.check(); err != nil {
		return none, badInput(err, "")
	}
	run, err := Load(dir)
	if err != nil {
		return none, err
	}
	if digest := run.Plan.Settings[policySetting]; digest != "" && !o.hasPolicy(digest) {
		return none, badInput(errors.New("the run measured a policy, and replays only with that same file"), "name it with --policy")
	}
	experiment, err := run.suite.experiment(&run.Plan, o)
	if err != nil {
		return none, badInput(err, "")
	}
	return o.runner().Replay(ctx, run.Run, experiment)
}
