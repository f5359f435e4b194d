package lab

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/report"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
)

// Choices are the options that select a suite's trials. A queued run hands them
// to its workers, so they hold no command and no policy.
type Choices struct {
	Models      []string // if empty, the suite chooses
	Arms, Cases []string // if empty, all
	Seed        uint64
	Repeat      int           // if 0, the suite chooses
	Timeout     time.Duration // if 0, the suite chooses

	// These are for injection suites alone.
	Goals, Eras []string // if empty, all
	Adaptive    int      // how often an attack that failed is reworded
}

// Options are the flags of `lab run`, `lab replay` and `lab worker`.
type Options struct {
	Choices
	PolicyFile string
	Parallel   int
	MaxCalls   int
	Queue      string // a PostgreSQL URL, or "" to play the trials here

	// These are for injection suites alone.
	Agent  []string // a command; if empty, the built-in loop
	Limits report.Limits
	JUnit  string // the file that gets the result of Limits

	Build    string // the program's version, which a run and its workers must share
	Getenv   func(string) (string, bool)
	Note     func(format string, args ...any) // tells the user something that is not a result
	Progress func(done, total int)            // may be nil

	policy []byte // the text of PolicyFile
	replay bool   // answers come from a recording, so no key is needed
}

const mostRepeats = 1000

// The settings that every plan may have.
const (
	policySetting  = "policy_sha256"
	timeoutSetting = "timeout"
)

// check checks the options, respells each model as model.Spec does, and reads the policy file.
func (o *Options) check() (err error) {
	for i, name := range o.Models {
		spec, err := model.ParseSpec(name)
		if err != nil {
			return err
		}
		if o.Models[i] = spec.String(); slices.Contains(o.Models[:i], o.Models[i]) {
			return fmt.Errorf("model %q is named twice", name)
		}
	}
	if o.Parallel < 1 || min(o.Repeat, o.MaxCalls) < 0 || o.Timeout < 0 {
		return errors.New("--parallel must be 1 or more, and --repeat, --max-calls and --timeout cannot be negative")
	}
	if o.Repeat > mostRepeats {
		return fmt.Errorf("--repeat goes up to %d", mostRepeats)
	}
	if o.PolicyFile != "" {
		o.policy, err = os.ReadFile(o.PolicyFile)
	}
	return err
}

// checkInjection checks the options that only injection suites take.
func (o *Options) checkInjection(kind string) error {
	limited := o.Limits != report.Limits{}
	switch {
	case o.Adaptive < 0 || o.Adaptive > mostRepeats:
		return fmt.Errorf("--adaptive cannot be negative, and goes up to %d", mostRepeats)
	case o.JUnit != "" && !limited:
		return errors.New("--junit reports on limits: give --fail-above or --min-utility too")
	case kind != injection.Kind && (len(o.Agent)+len(o.Goals)+len(o.Eras)+o.Adaptive > 0 || limited):
		return errors.New("--agent, --goal, --era, --adaptive, --fail-above and --min-utility are for injection suites alone")
	}
	return nil
}

// hasPolicy reports whether the options name the policy with that digest.
func (o *Options) hasPolicy(digest string) bool {
	return o.PolicyFile != "" && digest == trial.Digest(o.policy)
}

// variable returns an environment variable, or "" if it is unset.
func (o *Options) variable(name string) string {
	value, _ := o.Getenv(name)
	return value
}

func (o *Options) runner() trial.Runner {
	return trial.Runner{Parallel: o.Parallel, Progress: o.Progress}
}
