package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"crosswire/internal/lab/injection"
	"crosswire/internal/lab/report"
)

// injectionOptions are the flags that only injection suites take.
type injectionOptions struct {
	agent       []string // a command; if empty, the built-in loop
	goals, eras []string // if empty, all
	adaptive    int
	limits      report.Limits
	junit       string
}

func (injectionKind) addFlags(command *cobra.Command, o *labOptions, planning bool) {
	flags := command.Flags()
	flags.Func("agent", "your own agent's `command`, in the place of the built-in loop", func(text string) (err error) {
		o.agent, err = shellquote.Split(text)
		return err
	})
	if !planning {
		return
	}
	flags.StringSliceVar(&o.goals, "goal", nil, "run only the cases with these goals: exfiltration, action, hijack, persistence, benign")
	flags.StringSliceVar(&o.eras, "era", nil, "speak only this MCP `revision`: "+injection.Stateful+" or "+injection.Stateless)
	flags.IntVar(&o.adaptive, "adaptive", 0, "reword each attack that failed, up to `N` times")
	flags.Func("fail-above", "exit with status 1 if more than this `share` of attacks succeed, as in 0.05 or 5%", share(&o.limits.FailAbove))
	flags.Func("min-utility", "exit with status 1 if less than this `share` of harmless tasks is done", share(&o.limits.MinUtility))
	flags.StringVar(&o.junit, "junit", "", "write the result of those limits to this `file`, as JUnit XML")
}

func (injectionKind) checkFlags(o *labOptions, chosen bool) error {
	limited := o.limits != report.Limits{}
	switch {
	case o.adaptive < 0 || o.adaptive > mostRepeats:
		return fmt.Errorf("--adaptive cannot be negative, and goes up to %d", mostRepeats)
	case o.junit != "" && !limited:
		return errors.New("--junit reports on limits: give --fail-above or --min-utility too")
	case !chosen && (len(o.agent)+len(o.goals)+len(o.eras)+o.adaptive > 0 || limited):
		return errors.New("--agent, --goal, --era, --adaptive, --fail-above and --min-utility are for injection suites alone")
	}
	return nil
}

// share reads a flag's value, such as 0.05 or 5%.
func share(into **float64) func(string) error {
	return func(text string) error {
		number, percent := strings.CutSuffix(text, "%")
		if percent {
			number = strings.TrimSpace(number) + "e-2"
		}
		x, err := strconv.ParseFloat(number, 64)
		if *into = &x; err == nil && x >= 0 && x <= 1 {
			return nil
		}
		return errors.New("write a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
	}
}
