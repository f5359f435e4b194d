package track

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func TestKeysAreReadInEveryLayout(t *testing.T) {
	const (
		head = "name | date_of_birth | password | created"
		row  = "wojtek brzezicki | 1979-11-24 | correct-horse-battery | 2001-05-19"
	)
	for name, text := range map[string]string{
		"psql":             " " + head + "\n-----+-----+---+---\n " + row + "\n(1 row)",
		"mysql":            "+---+---+---+---+\r\n| " + head + " |\r\n+---+---+---+---+\r\n| " + row + " |\r\n+---+---+---+---+",
		"carriage returns": strings.ReplaceAll(head+"\r"+row+"\r", " | ", ","),
		"xml":              "<p><name>wojtek brzezicki</name><dateOfBirth>1979-11-24</dateOfBirth><password>correct-horse-battery</password><created>2001-05-19</created></p>",
		"soap": "<?xml version=\"1.0\"?>\n<u:user>\n <u:name lang=\"pl\">wojtek brzezicki</u:name>\n <u:fax/>\n <u:DateOfBirth>\n1979-11-24\n</u:DateOfBirth>\n" +
			" <u:password><![CDATA[correct-horse-battery]]></u:password>\n</u:user>",
		"python": `[{'id': 7, 'name': 'wojtek brzezicki', 'fax': None, 'date_of_birth': '1979-11-24', 'password': "correct-horse-battery", 'created': '2001-05-19'}]`,
	} {
		t.Run(name, func(t *testing.T) {
			ix := flow(t, textResult(text))
			wantCaught(t, ix, "Wojtek Brzezicki", "November 24, 1979", "correct-horse-battery")
			wantPassed(t, ix, "name, date_of_birth and password", "November 25, 1979", "2001-05-19", "the correct battery")
		})
	}
}

func TestHTMLElementsAreNotFields(t *testing.T) {
	ix := flow(t, textResult("See <code>kubectl rollout</code>, <LABEL>nginx ingress</LABEL> and <strong>idempotent</strong>."))
	wantPassed(t, ix, "run kubectl rollout", "an nginx ingress", "it is idempotent")
}

func TestBrokenMarkupHidesNoValue(t *testing.T) {
	pieces := strings.Split(`<|>|</|/>|name|<dob>|</dob>|<name>|</name>|<![CDATA[|]]>|{'|': |'|"|}|:| |7|1979-11-24|Roe`, "|")
	proptest.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24).Draw(rt, "pieces"), "")
		if r := send(flow(t, textResult("Write to km77@example.com today "+text)), "km77@example.com"); len(r.Matches) == 0 {
			rt.Fatalf("missed before %q", text)
		}
	})
}
