package explain_test

import (
	"strings"
	"testing"

	"crosswire/internal/engine/explain"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

func TestARuleThatNamesNoFieldComesWithAWarning(t *testing.T) {
	for field, warned := range map[string]bool{"": true, "account_id": false} {
		var e ledger.Event
		e.Peer, e.Action = "partner", message.Deny
		e.Findings = []message.Finding{{Kind: message.PrivateValue, Field: field, Action: message.Deny}}
		got := strings.Join(explain.Remedies(e), "\n")
		if !strings.Contains(got, "then: allow") || strings.Contains(got, "Take care") != warned {
			t.Errorf("with the field %q, got:\n%s", field, got)
		}
	}
}
