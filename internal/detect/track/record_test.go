package track

import (
	"encoding/base64"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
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

func TestOneRecordInAnyLayoutGivesTheSameValues(t *testing.T) {
	const table = "Full Name,Account,Pay,Job Title\nIlse Vantongeren,48213977,85847,Data Engineer\nOmar Haddadi,50917342,91263,Data Engineer\n"
	for name, text := range map[string]string{
		"csv":         table,
		"saved":       "\uFEFFPayroll export,,,\r\n\r\n" + strings.ReplaceAll(table, "\n", "\r\n\r\n"),
		"tabs":        "Payroll\n" + strings.ReplaceAll(table, ",", "\t"),
		"semicolons":  strings.ReplaceAll(table, ",", ";"),
		"spaced":      strings.ReplaceAll(table, ",", ", "),
		"quoted":      "\"Full Name\",\"Account\",\"Pay\",\"Job Title\"\n\"Vantongeren, Ilse\",\"48213977\",\"85,847\",\"Data\nEngineer\"\n",
		"markdown":    "# Pay\n\n| Full Name | Account | Pay | Job Title |\n|---|---|--:|---|\n| Ilse Vantongeren | 48213977 | $85,847.00 | Data Engineer |\n",
		"lines":       "- **Full Name**: Ilse Vantongeren\n- **Account**: 48213977\n- **Pay**: 85847\n- **Job Title**: Data Engineer",
		"one line":    "name=ilse vantongeren; Account=48213977; Pay=85847; title=Data Engineer",
		"environment": "NAME=\"Ilse Vantongeren\"\nexport Account=48213977\nPay=85847\n",
		"json lines":  "Found:\n{\"name\":\"Ilse Vantongeren\",\"Account\":48213977}\n{\"Pay\":85847.0}\n",
		"blob":        b64(table),
		"long blob":   b64(table + strings.Repeat("Omar Haddadi,50917342,91263,Data Engineer\n", 50)),
	} {
		t.Run(name, func(t *testing.T) {
			ix := flow(t, textResult(text))
			wantCaught(t, ix, "ask ilse vantongeren", "paid 85,847")
			wantPassed(t, ix, "Full Name, Account, Pay and Job Title", "a Data Engineer", "Payroll export")
			for sent, field := range map[string]string{"48213977": "Account", "85847": "Pay"} {
				if r := send(ix, sent); len(r.Matches) != 1 || r.Matches[0].Field != field {
					t.Errorf("%s: want field %s, got%s", sent, field, describe(r))
				}
			}
		})
	}
}

func TestAValueUnderAnUnknownKeyIsTracked(t *testing.T) {
	ix := flow(t, textResult("Losungswort: bofiga tumeko ravilu\nJane: see you then\n"))
	if r := send(ix, "it is bofiga tumeko ravilu"); len(r.Matches) == 0 {
		t.Error("the value passed")
	}
	wantPassed(t, ix, "Thanks, see you then.")
}

func TestDataNeverBecomesAFieldName(t *testing.T) {
	for _, text := range []string{
		`{"ilse@northwind.example":"48213977","Ilse Vantongeren":"50917342"}`,
		"ilse@northwind.example,Ilse Vantongeren,London\n48213977,50917342,Paris\n",
		"ilse@northwind.example: 48213977\nIlse Vantongeren: 50917342",
	} {
		ix := flow(t, textResult(text))
		for _, sent := range []string{"ilse@northwind.example", "Ilse Vantongeren", "48213977", "50917342"} {
			if r := send(ix, sent); len(r.Matches) == 0 || r.Matches[0].Field != "" && r.Matches[0].Field != "text" {
				t.Errorf("%q from %q: got%s", sent, text, describe(r))
			}
		}
	}
}

func TestAProtocolsKeyIsNotAFieldName(t *testing.T) {
	for text, want := range map[string]string{"She is paid 85847 a year.": "", `{"text":"85847"}`: "text", "pay: 85847": "pay"} {
		c := textResult(text)
		c.Framing = jsondoc.Value.IsKey
		if r := send(flow(t, c), "85847"); len(r.Matches) != 1 || r.Matches[0].Field != want {
			t.Errorf("%q: want field %q, got%s", text, want, describe(r))
		}
	}
}

func TestAnUnknownWordIsAFieldNameAmongOthers(t *testing.T) {
	for _, text := range []string{`{"plan":"gold","mrr":85847}`, "plan,mrr\ngold,85847\n"} {
		if r := send(flow(t, textResult(text)), "85847"); len(r.Matches) != 1 || r.Matches[0].Field != "mrr" {
			t.Errorf("%q: got%s", text, describe(r))
		}
	}
}

func TestRepeatedPhrasesDoNotHideANameInProse(t *testing.T) {
	texts := strings.Repeat(`"Quokka Wranglers",`, 10) + `"Yesterday we spoke at length with Ilse Vantongeren about it."`
	wantCaught(t, flow(t, body(`{"text":[`+texts+`]}`)), "Ilse Vantongeren")
}

func TestOrdinaryValuesAreNotDistinctive(t *testing.T) {
	values := []string{
		"2024-03-17", "17.03.2024", "2024-03-17T09:41:22.123456Z", "2024-03-17T09:41:22+01:00", "2024-03-17 09:41:22", "March 17, 2024", "20240317",
		"v1.22.3", "120.0.6099.109", "100000", "1,250,000", "4821", "65535", "$129.99", "https://docs.python.org/3/library/", "application/json",
		"America/New_York", "in_progress", "sha256", "ISO-8601", "127.0.0.1", "New York", "United Kingdom", "Customer Support", "1920x1080",
		"Thank you for contacting us. Please let us know if you have any other questions.",
	}
	for _, value := range values {
		wantPassed(t, flow(t, body(`{"detail":`+string(marshal(value))+`}`), textResult("It was "+value+" then.")), "We saw "+value+" too.")
	}
	repeated := "squad,pay\n" + strings.Repeat("Quokka Wranglers,100\nBilby Herders,200\n", 10)
	wantPassed(t, flow(t, textResult(repeated)), "the Quokka Wranglers")
	wantCaught(t, flow(t, textResult("squad,pay\nQuokka Wranglers,100\nBilby Herders,200\n")), "the Quokka Wranglers")
}

func TestOtherScriptsAndFilesAreTracked(t *testing.T) {
	const sentence = "该客户因三月份的服务中断威胁要解除合同并且已经委托律师准备提起仲裁要求全额赔偿所有损失"
	g := newInvented(7)
	file := b64(repeatTo(8000, func() string { return string([]byte{byte(g.Uint32())}) }))
	ix := flow(t, body(`{"name":"Иван Кузнецов","note":"`+sentence+`","blob":"`+file+`","password":"hunter2"}`))
	wantCaught(t, ix, "ИВАН КУЗНЕЦОВ", string([]rune(sentence)[7:35]), file, "try hunter2")
	wantPassed(t, ix, "Иван придёт завтра", "该客户已经收到退款", file[:600])
}
