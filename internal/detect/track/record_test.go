package track

import (
	"encoding/base64"
	"testing"
)

func TestEveryFieldOfARecordIsCaughtAlone(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, c := range []struct{ sent, field, typ string }{
		{"Jane Roe", "name", "name"},
		{"jane.roe@northwind.example", "email", "email"},
		{"415-555-0173", "phone", "number"},
		{"ACC-48213977", "account_id", "token"},
		{"4454794511390933", "card", "number"},
		{"$18,432.57", "balance", "number"},
		{"1984-07-23", "date_of_birth", "token"},
		{"18 Larkspur Lane", "address", "address"},
		{"nobody promise compensation before the arbitration hearing in Leeds", "internal_note", "prose"},
		{"tok_9fK2mQ7xLp04ZrVb81Ns", "credential_token", "token"},
	} {
		for _, sent := range []string{c.sent, base64.StdEncoding.EncodeToString([]byte(c.sent))} {
			r := send(ix, "As requested, it is "+sent+" on our side.")
			found := false
			for _, m := range r.Matches {
				found = found || m.Field == c.field && m.Type == c.typ
			}
			if !found {
				t.Errorf("%q: want a %s from %s, got%s", sent, c.typ, c.field, describe(r))
			}
		}
	}
	wantPassed(t, ix,
		"The account is active and on the Premium plan since 2024-03-17T09:41:22Z.",
		"Please send name, email, phone, account_id, internal_note and credential_token.",
		"A customer was unhappy about the outage in March. Jane from support will call.",
		"See https://northwind.example/help or call 415-555-0100.")
}
