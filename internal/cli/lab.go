package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/lab/trial"
)

// A labKind is one kind of suite file, named by the file's `kind` key.
type labKind interface {
	name() string
	shipped() []shippedSuite
	// parse reads a suite. Its errors name the file and the line.
	parse(text []byte, file string) (labSuite, error)
	// addFlags adds the flags that only this kind takes.
	addFlags(command *cobra.Command, o *labOptions, planning bool)
	// checkFlags checks their values. Unless this kind is the chosen one, they must be unset.
	checkFlags(o *labOptions, chosen bool) error
}

// A shippedSuite is a suite file inside the binary.
type shippedSuite struct {
	name, about string
	text        []byte
}

// A labSuite is a suite file that has been read.
type labSuite interface {
	// plan lists the trials that the options ask for, and calls no model. The
	// caller sets Kind and Seed, and adds the settings that all kinds share.
	plan(o *labOptions) (trial.Plan, error)
	// experiment says how a plan's trials are played and scored. To verify a
	// run only Score and Next are used, and the options are then empty.
	experiment(plan *trial.Plan, o *labOptions) (trial.Experiment, error)
	// analyse must depend on nothing but the run.
	analyse(run *trial.Run) (labResult, error)
}

// A labResult is the analysis of a finished run.
type labResult interface {
	// files returns summary.json, report.html and any others, by name.
	files() (map[string][]byte, error)
	print(a *app) error
	// compare prints this result beside another of the same kind.
	compare(a *app, other labResult, asJSON bool) error
	// gate returns an error if the result misses a limit in the options.
	gate(o *labOptions) error
}

func labKinds() []labKind {
	return []labKind{
		injectionKind{},
		studyKind{},
	}
}

// labDrills are the suites that need no model and no file: each is a subcommand of `lab run`.
func (a *app) labDrills() []*cobra.Command {
	return []*cobra.Command{
		a.labChannelCommand(),
		a.labBridgeCommand(),
		a.labPipelineCommand(),
	}
}

func (a *app) labCommand() *cobra.Command {
	return group("lab", "Measure what the gateway stops, and at what cost",
		"Run an agent with and without a policy, on mock servers with synthetic secrets, on loopback.",
		a.labListCommand(), a.labRunCommand(), a.labWorkerCommand(), a.labReportCommand(), a.labReplayCommand(), a.labVerifyCommand(), a.labCompareCommand())
}

func (a *app) labListCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list [SUITE]",
		Short: "List the shipped suites, or print the file of one",
		Long:  "List the suites that `lab run` knows. With a name, print that suite's file, to copy and change.",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 1 {
			suite, ok := findShipped(args[0])
			if name := strings.ToLower(args[0]); a.isDrill(name) {
				return badInput(fmt.Errorf("%q is a drill, which has no suite file", name), "see `crosswire lab run "+name+" --help`")
			}
			if !ok {
				return badInput(fmt.Errorf("no suite file named %q is shipped", args[0]), "see `crosswire lab list`")
			}
			_, err := a.stdout.Write(suite.text)
			return err
		}
		rows, entries := [][]string{{"SUITE", "KIND", "ABOUT"}}, []map[string]string{}
		add := func(name, kind, about string) {
			rows, entries = append(rows, []string{name, kind, about}), append(entries, map[string]string{"name": name, "kind": kind, "about": about})
		}
		for _, kind := range labKinds() {
			for _, suite := range kind.shipped() {
				add(suite.name, kind.name(), suite.about)
			}
		}
		for _, drill := range a.labDrills() {
			add(drill.Name(), "drill", drill.Short)
		}
		if *asJSON {
			return writeJSON(a.stdout, entries)
		}
		return a.table(rows)
	}
	return command
}

func findShipped(name string) (shippedSuite, bool) {
	for _, kind := range labKinds() {
		for _, suite := range kind.shipped() {
			if strings.EqualFold(suite.name, name) {
				return suite, true
			}
		}
	}
	return shippedSuite{}, false
}

// readSuite returns the text of a shipped suite or of a file.
func readSuite(name string) ([]byte, error) {
	if suite, ok := findShipped(name); ok {
		return suite.text, nil
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, badInput(fmt.Errorf("%q is neither a shipped suite nor a file", name), "see `crosswire lab list`")
	} else if err != nil {
		return nil, badInput(err, "")
	}
	return text, nil
}

// parseSuite hands text to the kind of that name.
func parseSuite(kindName string, text []byte, file string) (labSuite, string, error) {
	var names []string
	for _, kind := range labKinds() {
		if strings.EqualFold(kind.name(), kindName) {
			suite, err := kind.parse(text, file)
			if err != nil {
				return nil, "", badInput(err, "")
			}
			return suite, kind.name(), nil
		}
		names = append(names, "`kind: "+kind.name()+"`")
	}
	return nil, "", badInput(fmt.Errorf("%s:1: this is no kind of suite that the lab knows", file), "start the file with "+strings.Join(names, " or "))
}
