package explain

import (
	"fmt"
	"strings"

	"crosswire/internal/config"
	"crosswire/internal/engine/check"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// Exception returns the narrowest rule that would allow findings like f in
// messages like e's.
func Exception(e ledger.Event, f message.Finding) config.Rule {
	var terms []string
	term := func(variable, value string) {
		if value != "" && value != "*" {
			terms = append(terms, fmt.Sprintf("%s == %+q", variable, value))
		}
	}
	if e.Direction == message.Response && e.Caller != config.LocalCaller {
		term("caller", e.Caller)
	}
	term("peer", e.Peer)
	term("tool", e.Tool)
	term("finding.kind", string(f.Kind))
	if f.Kind == message.PrivateValue && f.Source != nil {
		term("finding.source", f.Source.Peer)
	}
	subject := string(f.Kind)
	if f.Field != "" {
		term("finding.field", f.Field)
		if check.PlainName(f.Field) {
			subject = f.Field
		}
	} else if f.Type != "" {
		term("finding.type", f.Type)
		if check.PlainName(f.Type) {
			subject = f.Type
		}
	}
	name := strings.NewReplacer("/", "-", "__", "_").Replace(fmt.Sprintf("allow-%s-for-%s", subject, e.Peer))
	return config.Rule{Name: name, When: strings.Join(terms, " && "), Then: message.Allow}
}
