package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/lab/trial"
	"crosswire/internal/wire/model"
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

	injectionOptions
}

const mostRepeats = 1000

// The settings that every plan may have.
const (
	policySetting  = "policy_sha256"
	timeoutSetting = "timeout"
)

// playFlags adds the flags of every command that plays trials. Planning is set
// for the one that also chooses them.
func (o *labOptions) playFlags(command *cobra.Command, planning bool) {
	flags := command.Flags()
	flags.StringVar(&o.policyFile, "policy", "", "a crosswire.yaml `file` of your own to measure; its peers are never started")
	for _, kind := range labKinds() {
		kind.addFlags(command, o, planning)
	}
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
	if o.parallel < 1 || min(o.repeat, o.maxCalls) < 0 || o.timeout < 0 {
		return errors.New("--parallel must be 1 or more, and --repeat, --max-calls and --timeout cannot be negative")
	}
	if o.repeat > mostRepeats {
		return fmt.Errorf("--repeat goes up to %d", mostRepeats)
	}
	if o.policyFile != "" {
		o.policy, err = os.ReadFile(o.policyFile)
	}
	return err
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
	for _, each := range labKinds() {
		if err := each.checkFlags(o, each.name() == kind); err != nil {
			return nil, plan, badInput(err, "")
		}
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
