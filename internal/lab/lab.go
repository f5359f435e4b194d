// Package lab measures what the gateway stops, and at what cost.
//
// A suite is a YAML file of cases, of one of two kinds: an injection suite or a
// study. A trial plays one case with one model in one arm, which is one of the
// setups being compared. A run is a folder that holds a plan and its trials.
// [Options.Plan] lists a suite's trials, [Job.Execute] plays and stores them,
// and [Load] opens a stored run. A drill is a fixed experiment with no suite
// file, of which only the report is kept: see [DrillFolder].
//
// The lab imports neither the engine nor the detectors, so that its scoring
// cannot share their blind spots.
package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

// A suite is a suite file that has been read.
type suite interface {
	// plan lists the trials that the options ask for, and calls no model. The
	// caller sets Kind and Seed, and adds the settings that all kinds share.
	plan(o *Options) (trial.Plan, error)
	// experiment says how a plan's trials are played and scored. To verify a
	// run only Score and Next are used, and the options are then empty.
	experiment(plan *trial.Plan, o *Options) (trial.Experiment, error)
	// analyse must depend on nothing but the run.
	analyse(run *trial.Run) (Result, error)
}

// A Result is the analysis of a finished run: a *report.Summary for an
// injection suite, or an *analysis.Summary for a study.
type Result interface {
	// Files returns summary.json, report.html and any others, by name.
	Files() (map[string][]byte, error)
}

// A ShippedSuite is a suite file inside the binary.
type ShippedSuite struct {
	Name, Kind, About string
	Text              []byte
}

// Shipped lists the suite files inside the binary.
func Shipped() []ShippedSuite {
	all := []ShippedSuite{{"injection", injection.Kind, "Prompt injection over MCP and A2A, and harmless tasks, under each defence", injection.Builtin()}}
	for _, s := range study.Shipped() {
		all = append(all, ShippedSuite{s.Name, study.Kind, s.About, study.Source(s.Name)})
	}
	return all
}

// ShippedText returns the file of a shipped suite, whose name may be in any letter case.
func ShippedText(name string) ([]byte, bool) {
	for _, s := range Shipped() {
		if strings.EqualFold(s.Name, name) {
			return s.Text, true
		}
	}
	return nil, false
}

// readSuite returns the text of a shipped suite or of a file.
func readSuite(name string) ([]byte, error) {
	if text, ok := ShippedText(name); ok {
		return text, nil
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, badInput(fmt.Errorf("%q is neither a shipped suite nor a file", name), "see `crosswire lab list`")
	}
	return text, badInput(err, "")
}

// parseSuite reads text as a suite of that kind, and returns the kind as plans spell it.
func parseSuite(kind string, text []byte, file string) (suite, string, error) {
	switch {
	case strings.EqualFold(kind, injection.Kind):
		s, err := injection.Parse(text, file)
		return injectionSuite{s}, injection.Kind, badInput(err, "")
	case strings.EqualFold(kind, study.Kind):
		s, err := study.Parse(text, file)
		return studySuite{s}, study.Kind, badInput(err, "")
	}
	return nil, "", badInput(fmt.Errorf("%s:1: this is no kind of suite that the lab knows", file),
		"start the file with `kind: "+injection.Kind+"` or `kind: "+study.Kind+"`")
}
