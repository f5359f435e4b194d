package personal

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

var marked = regexp.MustCompile(`(?s)«([A-Z_]+) (.*?)»`)

func cases(t testing.TB) (lines []string) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		lines = append(lines, strings.ReplaceAll(line, `\n`, "\n"))
	}
	return lines
}

func plain(line string) string { return marked.ReplaceAllString(line, "$2") }

func mark(text string) string {
	for _, f := range slices.Backward(Find([]byte(text))) {
		text = text[:f.Start] + "«" + string(f.Type) + " " + text[f.Start:f.End] + "»" + text[f.End:]
	}
	return text
}

func TestFindsWhatIsMarkedAndNothingElse(t *testing.T) {
	lines := cases(t)
	for _, want := range lines {
		if got := mark(plain(want)); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
	for _, typ := range Types() {
		if !strings.Contains(strings.Join(lines, ""), "«"+string(typ)) {
			t.Errorf("no case has a %s", typ)
		}
	}
}

func TestFindsOnlyTheTypesAskedFor(t *testing.T) {
	got := Find([]byte("https://example.org/?cc=4111111111111111 203.0.113.7"), Card)
	if len(got) != 1 || got[0].Type != Card {
		t.Errorf("got %v, want the card inside the link", got)
	}
}

func TestValueAcrossTwoWindowsIsFoundWhole(t *testing.T) {
	const value = "4111 1111 1111 1111"
	for pad := window - len(value) - 2; pad < window+2; pad++ {
		got := Find([]byte(strings.Repeat(" ", pad) + value + " paid"))
		if want := []Finding{{Card, pad, pad + len(value)}}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestTypeOfName(t *testing.T) {
	for want, names := range map[Type]string{
		Name:        "name,Name,fictitious_name,fictitious_surname,First Name,customerLastName,CUSTOMER_NAME,employeename",
		Email:       "email,E-Mail,work_email_address,email2",
		Phone:       "phone,mobile_number,homePhone,Tel.",
		Address:     "address,address_line_1,billingStreet",
		IP:          "ip,client_ip,IPAddress,ipv6",
		BirthDate:   "dob,Date of Birth,birth_date",
		Coordinates: "lat,pickup_longitude",
		"":          ",salary,job_title,employee_residence,company_location,product_name,filename,table_name,email_verified,has_phone,max_age,page,zip,listen_address",
	} {
		for name := range strings.SplitSeq(names, ",") {
			if got, ok := TypeOfName(name); got != want || ok != (want != "") {
				t.Errorf("%q: got %q, %v, want %q", name, got, ok, want)
			}
		}
	}
}

func TestStyles(t *testing.T) {
	mask := func(m Masker, text string) string { return string(m.Mask([]byte(text), Find([]byte(text)))) }
	for style, want := range map[Style]string{"": "Hi **********!", Tag: "Hi [PERSON_NAME]!", Pseudonym: "Hi [PERSON_NAME]!"} {
		if got := mask(Masker{Style: style}, "Hi José Silva!"); got != want {
			t.Errorf("%q with no key: got %q, want %q", style, got, want)
		}
	}
	one, two := Masker{Pseudonym, []byte("one")}, Masker{Pseudonym, []byte("two")}
	card := mask(one, "4111 1111 1111 1111")
	if !strings.HasPrefix(card, "CREDIT_CARD_NUMBER_") || card != mask(one, "4111-1111-1111-1111") {
		t.Errorf("one card has two pseudonyms, or none: %q", card)
	}
	if card == mask(two, "4111 1111 1111 1111") || card == mask(one, "5555555555554444") || mask(one, "1.11.1.1") == mask(one, "11.1.1.1") {
		t.Error("another key or value has the same pseudonym")
	}
}

func checkFindings(t interface{ Fatalf(string, ...any) }, text []byte) {
	end := 0
	for _, f := range Find(text) {
		if f.Start < end || f.End <= f.Start || f.End > len(text) {
			t.Fatalf("%v is empty, out of order or out of range in %q", f, text)
		}
		end = f.End
	}
}

func TestFindingsAreOrderedInAnyJumble(t *testing.T) {
	pieces := regexp.MustCompile(`\w+|\W`).FindAllString(plain(strings.Join(cases(t), "\n")), -1)
	proptest.Check(t, func(t *rapid.T) {
		var text []byte
		for range 60 {
			at := rapid.IntRange(0, len(pieces)-8).Draw(t, "at")
			text = append(text, strings.Join(pieces[at:at+1+at%7], "")...)
			checkFindings(t, text[max(len(text)-40, 0):])
		}
		checkFindings(t, text)
	})
}

func FuzzFind(f *testing.F) {
	for _, line := range cases(f) {
		f.Add([]byte(plain(line)))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkFindings(t, text) })
}
