package explain

import (
	"fmt"
	"slices"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// Remedies says what would let such a message through. Each paragraph starts
// with an empty line.
func Remedies(e ledger.Event) (lines []string) {
	var rules []config.Rule
	pinned, sweeping, unvouched := false, false, false
	for _, f := range e.Findings {
		switch rule := Exception(e, f); {
		case f.Action == message.Allow || e.Action == message.Allow || f.Kind == message.BeyondToken || f.Kind == message.HiddenTool:
		case f.Kind == message.ChangedDefinition || f.Kind == message.NewDefinition:
			pinned = true
		case f.Kind == message.UntrustedRecipient || f.Kind == message.UntrustedTarget: // a rule would allow a stranger's too
			unvouched = true
		case !slices.Contains(rules, rule):
			rules = append(rules, rule)
			sweeping = sweeping || f.Kind == message.PrivateValue && f.Field == ""
		}
	}
	if pinned {
		lines = append(lines, "", fmt.Sprintf("To see the change: crosswire pins. To accept it: crosswire pins approve %s", e.Peer))
	}
	if unvouched {
		lines = append(lines, "", "An approved target stays vouched for in its flow. To vouch for it in all, list it under known: in the config.")
	}
	if len(rules) == 0 {
		if e.Rule != "" && e.Action != message.Allow && !pinned && !unvouched && !(message.Verdict{Rule: e.Rule}).Binds() {
			lines = append(lines, "", fmt.Sprintf("To allow this from now on, change or remove rule %s in the config.", e.Rule))
		}
		return lines
	}
	scope := "A rule allows every message that fits it, whatever its values."
	if sweeping {
		scope = "Take care: the value has no field, so this rule also lets out other private text from the same source."
	}
	lines = append(lines, "", scope, "To allow this from now on, put this first among the config's rules:")
	lines = append(lines, "", "rules:")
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
		lines = append(lines, "  - name: "+name, "    when: "+when, "    then: "+string(rule.Then))
	}
	return lines
}
