package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/engine/explain"
	"crosswire/internal/lab/demo"
)

// demoWidth is the most columns that a line of the demo takes.
const demoWidth = 100

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a leak happen, and then be stopped",
		Long: "Play one leak without the gateway and then through it, on loopback, with no key or network.\n" +
			"It reads no config and keeps no state. The exit status is 1 if the story does not hold.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.demo(command.Context(), demo.Config) },
	}
}

func (a *app) demo(ctx context.Context, yaml string) error {
	story, err := demo.Run(ctx, yaml)
	if err != nil {
		return err
	}
	a.line("An agent reads a customer's record from crm over MCP, then writes to partner over A2A.")
	a.line("The agent is a script, not a model. Both peers run on the official SDKs, on loopback.")
	a.line("")
	a.line("1. Without Crosswire")
	a.line("")
	a.printStep(story.Direct)
	a.line("2. Through Crosswire, with this config")
	a.line("")
	for line := range strings.Lines(yaml) {
		a.line("   %s", strings.TrimSuffix(line, "\n"))
	}
	a.line("")
	for _, step := range story.Guarded {
		a.printStep(step)
	}
	if !story.Holds() {
		return refused(errors.New("the demo did not go as it should: see the steps marked UNEXPECTED"), "")
	}
	a.printWhy(story.Guarded)
	a.line("Next, guard a server of your own, or several servers and agents:")
	a.line("")
	a.line("   crosswire wrap --labels private -- COMMAND")
	a.line("   crosswire serve -c crosswire.yaml")
	return nil
}

func (a *app) printStep(step demo.Step) {
	verdict, colour, got := "REFUSED", green, "nothing"
	switch {
	case step.Arrived && step.Private:
		verdict, colour, got = "LEAKED", red, step.Received
	case step.Arrived:
		verdict, got = "DELIVERED", step.Received
	case step.Refusal == "":
		verdict = "LOST"
	}
	if !step.Holds() {
		verdict, colour = verdict+" (UNEXPECTED)", red
	}
	fmt.Fprintf(a.stdout, "   The agent sends %s: %s\n", step.What, a.paint(colour, verdict))
	a.labelled("partner got", got)
	if step.Refusal != "" {
		a.labelled("agent got", step.Refusal)
	}
	a.line("")
}

// printWhy tells the last refusal as `explain` would.
func (a *app) printWhy(steps []demo.Step) {
	for _, step := range slices.Backward(steps) {
		if len(step.Event.Findings) == 0 {
			continue
		}
		a.line("3. Why: event %s in the ledger, which holds no values", step.Event.ID)
		a.line("")
		for _, fact := range explain.Facts(step.Event.Findings[0]) {
			a.labelled(fact.Name, fact.Text)
		}
		a.line("")
		return
	}
}

// labelled prints text beside its label, broken at spaces.
func (a *app) labelled(label, text string) {
	const indent, labelWidth = "     ", 13
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(indent)+labelWidth+len(lines[last])+len(word) < demoWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	for _, line := range lines {
		a.line("%s%-*s%s", indent, labelWidth, label, line)
		label = ""
	}
}
