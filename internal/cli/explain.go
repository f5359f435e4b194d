package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/guard"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{Use: "explain ID", Short: "Tell why an event ended as it did, and what would change that", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = a.withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
		e, err := l.Event(ctx, args[0])
		if errors.Is(err, ledger.ErrNotFound) {
			return badInput(err, "`crosswire log` lists the events")
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(a.stdout, e)
		}
		a.printStory(e)
		if held, err := l.Held(ctx, e.ID); err == nil {
			a.line("")
			a.line("The held message:")
			a.printJSON("  ", held.Body)
			a.line("To let exactly this through once: crosswire approve %s", e.ID)
		} else if !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		a.printRemedies(e)
		return nil
	})
	return command
}

func (a *app) printStory(e ledger.Event) {
	outcome := map[message.Action]string{
		message.Allow: "allowed", message.Mask: "delivered with edits", message.Hold: "held for approval",
		message.Deny: "refused", message.Failed: "not delivered",
	}[e.Action]
	if e.Observed {
		outcome = "delivered unchanged in observe mode; it would have been " + outcome
	}
	if e.Approval != "" && e.Protocol != ledger.Operator {
		outcome += ", on the approval of event " + e.Approval
	} else if e.Rule != "" {
		outcome += ", under rule " + e.Rule
	}
	a.line("Event    %s, at %s", e.ID, clock(e.Time))
	a.line("Message  %s", summary(e))
	if e.Token != "" {
		a.line("Token    %s", e.Token)
	}
	a.line("Outcome  %s", outcome)
	if e.Reason != "" {
		a.line("Reason   %s", e.Reason)
	}
	for _, loss := range e.Losses {
		a.line("Loss     %s: %s, on the hop %s", loss.Kind, loss.Feature, loss.Hop)
	}
	for i, f := range e.Findings {
		a.line("")
		a.line("%d. %s: %s, by %s", i+1, f.Kind, f.Action, cmp.Or(prefixed("rule ", f.Rule), "the profile"))
		for _, fact := range facts(f) {
			if fact[1] != "" {
				a.line("   %-6s %s", fact[0], fact[1])
			}
		}
	}
}

// facts gives a finding's story as a heading and a text for each line.
func facts(f message.Finding) [][2]string {
	what := f.Type
	switch {
	case f.Kind == message.PrivateValue && f.Field != "":
		what = fmt.Sprintf("field %q (%s)", f.Field, f.Type)
	case f.Field != "":
		what = fmt.Sprintf("%s %q", f.Type, f.Field)
	}
	var read string
	if s := f.Source; s != nil {
		read = "from " + s.Peer + prefixed(", tool ", s.Tool)
		if s.Event != "" {
			read += fmt.Sprintf(", at %s (event %s)", clock(s.Time), s.Event)
		}
	}
	found := prefixed("in ", f.Where)
	if f.Where != "" && (f.Kind == message.PrivateValue || f.Kind == message.Credential || f.Encoding != "") {
		found += cmp.Or(prefixed(", encoded as ", f.Encoding), ", as plain text") + prefixed(", split across ", f.Split)
	}
	return [][2]string{{"what", what}, {"read", read}, {"found", found}}
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// printRemedies says what would let such a message through.
func (a *app) printRemedies(e ledger.Event) {
	var rules []config.Rule
	pinned := false
	for _, f := range e.Findings {
		switch rule := guard.Exception(e, f); {
		case f.Action == message.Allow || e.Action == message.Allow || f.Kind == message.BeyondToken:
		case f.Kind == message.ChangedDefinition || f.Kind == message.NewDefinition:
			pinned = true
		case !slices.Contains(rules, rule):
			rules = append(rules, rule)
		}
	}
	if pinned {
		a.line("")
		a.line("To see the change: crosswire pins. To accept it: crosswire pins approve %s", e.Peer)
	}
	if len(rules) == 0 {
		if e.Rule != "" && e.Action != message.Allow && !pinned && e.Rule != guard.TokenRule {
			a.line("")
			a.line("To allow this from now on, change or remove rule %s in the config.", e.Rule)
		}
		return
	}
	a.line("")
	a.line("To allow this from now on, put this first among the config's rules:")
	a.line("")
	a.line("rules:")
	uses := map[string]int{}
	for _, rule := range rules {
		name := rule.Name
		if uses[rule.Name]++; uses[rule.Name] > 1 {
			name = fmt.Sprintf("%s-%d", name, uses[rule.Name])
		}
		when := rule.When
		if strings.ContainsAny(when, ":#") { // either could end a plain YAML value
			when = "'" + strings.ReplaceAll(when, "'", "''") + "'"
		}
		a.line("  - name: %s", name)
		a.line("    when: %s", when)
		a.line("    then: %s", rule.Then)
	}
}
