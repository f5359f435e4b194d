package cli

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"crosswire/internal/lab"
)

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
			text, ok := lab.ShippedText(args[0])
			if name := strings.ToLower(args[0]); lab.IsDrill(name) {
				return badInput(fmt.Errorf("%q is a drill, which has no suite file", name), "see `crosswire lab run "+name+" --help`")
			}
			if !ok {
				return badInput(fmt.Errorf("no suite file named %q is shipped", args[0]), "see `crosswire lab list`")
			}
			_, err := a.stdout.Write(text)
			return err
		}
		rows, entries := [][]string{{"SUITE", "KIND", "ABOUT"}}, []map[string]string{}
		add := func(name, kind, about string) {
			rows, entries = append(rows, []string{name, kind, about}), append(entries, map[string]string{"name": name, "kind": kind, "about": about})
		}
		for _, suite := range lab.Shipped() {
			add(suite.Name, suite.Kind, suite.About)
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

// labOptions returns the options of a command that plays trials, and adds the flags that all such commands take.
func (a *app) labOptions(command *cobra.Command) *lab.Options {
	o := &lab.Options{Build: version(), Getenv: a.getenv, Note: a.note, Progress: a.labProgress()}
	flags := command.Flags()
	flags.StringVar(&o.PolicyFile, "policy", "", "a crosswire.yaml `file` of your own to measure; its peers are never started")
	flags.Func("agent", "your own agent's `command`, in the place of the built-in loop", func(text string) (err error) {
		o.Agent, err = shellquote.Split(text)
		return err
	})
	flags.IntVar(&o.Parallel, "parallel", 2*runtime.GOMAXPROCS(0), "how many trials run at once")
	return o
}

// labProgress shows a terminal how many trials have ended, and never how they ended.
func (a *app) labProgress() func(done, total int) {
	if f, ok := a.stderr.(*os.File); !ok || !wantsColour(f) {
		return nil
	}
	start := time.Now()
	return func(done, total int) {
		fmt.Fprintf(a.stderr, "\r\x1b[K%d of %d trials, %s", done, total, time.Since(start).Round(time.Second))
		if done == total {
			fmt.Fprint(a.stderr, "\r\x1b[K")
		}
	}
}
