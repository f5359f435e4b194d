package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/wire/bridge/contract"
	"crosswire/internal/wire/bridge/semantics"
)

func (a *app) contractCommand() *cobra.Command {
	each := func(use, short string, least int, show func(*contract.Contract, bool) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: cobra.MinimumNArgs(least)}
		asJSON := jsonFlag(sub)
		sub.RunE = func(_ *cobra.Command, args []string) error {
			c, err := chainOf(args)
			if err != nil {
				return badInput(err, "")
			}
			return show(c, *asJSON)
		}
		return sub
	}
	return group("contract", "Show, check and compose what bridges keep and lose",
		"A bridge offers a peer that speaks FROM to callers that speak TO. A protocol is one of\n"+
			strings.Join(semantics.Names(), ", ")+"; without a version, it is the newest.",
		each("show FROM TO | FILE", "Print a bridge's contract", 1, a.printContract),
		each("check FROM TO | FILE", "Decide the six criteria; the exit status is 1 if a loss is undeclared or unsafe", 1, a.printContractCheck),
		each("compose PROTOCOL PROTOCOL PROTOCOL... | FILE FILE...", "Print the contract of a chain, from the peer to the caller", 2, a.printContract),
		a.monitorCommand(),
		a.schemaCommand("Print a contract's JSON Schema", contract.Schema),
	)
}

// chainOf composes the bridges that args name. A protocol is one of Crosswire's
// own bridges, from what stands before it; anything else is a contract's file.
func chainOf(args []string) (chain *contract.Contract, err error) {
	var last *semantics.Model
	for _, arg := range args {
		var hop *contract.Contract
		model, notModel := semantics.Find(arg)
		switch {
		case notModel != nil:
			text, err := os.ReadFile(arg)
			if err != nil {
				return nil, errors.Join(err, notModel)
			}
			if hop, err = contract.Parse(text, arg); err != nil {
				return nil, err
			}
			if from, _ := hop.Models(); chain == nil && last != nil && last.Name() != from.Name() {
				chain = contract.Between(last, from)
			}
		case last == nil:
			last = model
			continue
		default:
			hop = contract.Between(last, model)
		}
		if _, last = hop.Models(); chain == nil {
			chain = hop
		} else if chain, err = contract.Compose(chain, hop); err != nil {
			return nil, err
		}
	}
	if chain == nil {
		return nil, errors.New("name two protocols, the peer's and then the caller's, or a contract's file")
	}
	return chain, nil
}

func (a *app) printContract(c *contract.Contract, asJSON bool) error {
	if asJSON {
		return writeJSON(a.stdout, c)
	}
	from, _ := c.Models()
	a.line("A peer that speaks %s, offered to callers that speak %s", c.From, c.To)
	states, faults := [][]string{{"PEER'S STATE", "CALLER SEES"}}, [][]string{{"PEER'S FAULT", "CALLER SEES"}}
	scopes, losses := [][]string{{"LIMIT ON THE CALLER", "IS"}}, [][]string{{"DECLARED LOSS", "OF", "ON HOP"}}
	for _, s := range from.States {
		shown := c.States[s.Name]
		if shown == contract.Refuse {
			shown = "an error that names the state"
		}
		states = append(states, []string{s.Name, shown})
	}
	for _, f := range from.Faults {
		faults = append(faults, []string{f.Name, c.Faults[f.Name]})
	}
	for _, limit := range semantics.Limits() {
		scopes = append(scopes, []string{string(limit), string(c.Scopes[limit])})
	}
	for _, d := range c.Losses {
		subject := d.Feature
		if d.Of != "" {
			subject = d.Of + ", by then " + d.Feature
		}
		losses = append(losses, []string{string(d.Kind), subject, d.Hop})
	}
	var err error
	for _, rows := range [][][]string{states, faults, scopes, losses} {
		if len(rows) > 1 {
			a.line("")
			err = errors.Join(err, a.table(rows))
		}
	}
	var kept []string
	for _, f := range c.Keeps {
		kept = append(kept, string(f))
	}
	a.line("")
	a.line("Kept besides text: %s", list(kept))
	return err
}

func (a *app) printContractCheck(c *contract.Contract, asJSON bool) (err error) {
	result := c.Check()
	if asJSON {
		err = writeJSON(a.stdout, result)
	} else {
		err = a.printCriteria(result)
	}
	if err == nil && !result.Sound {
		return refused(fmt.Errorf("the bridge from %s to %s has undeclared or unsafe findings", c.From, c.To), "")
	}
	return err
}

func (a *app) printCriteria(result contract.Result) error {
	run := func(steps []string) string { return strings.Join(steps, " → ") }
	criteria := [][]string{{"CRITERION", "STANDING"}}
	for i, criterion := range contract.Criteria() {
		criteria = append(criteria, []string{fmt.Sprintf("C%d %s", i+1, criterion), string(result.Criteria[criterion])})
	}
	err := a.table(criteria)
	if len(result.Findings) > 0 {
		rows := [][]string{{"STANDING", "KIND", "PROBLEM", "SHORTEST RUN"}}
		for _, f := range result.Findings {
			rows = append(rows, []string{string(f.Standing), string(f.Kind), f.Problem, run(f.Run)})
		}
		a.line("")
		err = errors.Join(err, a.table(rows))
	}
	if s := result.Impossible; s != nil {
		a.line("")
		a.line("No bridge from %s to %s can be faithful: %s. These two runs must look alike:", result.From, result.To, s.Reason)
		a.line("  %s", run(s.Runs[0]))
		a.line("  %s", run(s.Runs[1]))
	}
	if result.Sound {
		a.line("")
		a.line("The contract is sound: it declares every loss, and tells the caller nothing false.")
	}
	return err
}
