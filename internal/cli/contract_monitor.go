package cli

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"crosswire/internal/wire/bridge/contract"
)

func (a *app) monitorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "monitor (FROM TO | CONTRACT) TRACE",
		Short: "Flag the losses and the undeclared behaviour in what a caller received",
		Long: "TRACE is a file, or - for standard input, with a message on each line: JSON, or an event stream as it came.\n" +
			"The exit status is 1 if something happened that the contract does not declare.",
		Args: cobra.MinimumNArgs(2),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		last := len(args) - 1
		c, err := chainOf(args[:last])
		if err != nil {
			return badInput(err, "")
		}
		var trace []contract.Observation
		err = a.withInput(args[last:], func(r io.Reader) (err error) {
			trace, err = c.ReadTrace(r, args[last])
			return err
		})
		if err != nil {
			return badInput(err, "")
		}
		flags := c.Monitor(trace)
		if *asJSON {
			err = writeJSON(a.stdout, flags)
		} else {
			err = a.printFlags(flags, len(trace))
		}
		if err == nil && slices.ContainsFunc(flags, func(f contract.Flag) bool { return f.Standing == contract.Undeclared }) {
			return refused(errors.New("the bridge did something that its contract does not declare"), "")
		}
		return err
	}
	return command
}

func (a *app) printFlags(flags []contract.Flag, messages int) error {
	if len(flags) == 0 {
		a.line("Nothing to flag in %s.", count(messages, "message"))
		return nil
	}
	rows := [][]string{{"LINE", "STANDING", "KIND", "PROBLEM"}}
	for _, f := range flags {
		rows = append(rows, []string{strconv.Itoa(f.Line), string(f.Standing), string(f.Kind), f.Problem})
	}
	return a.table(rows)
}
