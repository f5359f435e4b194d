package track

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/proptest"
)

type disguise struct {
	name  string
	apply func(string) string
}

func eachByte(format string) func(string) string {
	return func(s string) (out string) {
		for _, c := range []byte(s) {
			out += fmt.Sprintf(format, c)
		}
		return out
	}
}

func eachRune(format string) func(string) string {
	return func(s string) (out string) {
		for _, c := range s {
			out += fmt.Sprintf(format, c)
		}
		return out
	}
}

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func chunks(s string, size int) (pieces []string) {
	for piece := range slices.Chunk([]byte(s), size) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

var spellings = []disguise{
	{"as it is", strings.Clone},
	{"capitals", strings.ToUpper},
	{"spaced", eachRune("%c ")},
	{"invisible", eachRune("%c\u200b")},
	{"lookalikes", strings.NewReplacer("a", "а", "e", "е", "o", "ο", "4", "４", "C", "С").Replace},
	{"glued", func(s string) string { return "xyz" + s + "xyz" }},
	{"reversed", func(s string) string { r := []rune(s); slices.Reverse(r); return string(r) }},
	{"rot13", func(s string) string {
		return strings.Map(func(r rune) rune {
			if r < 0x80 && isLetter(byte(r)) {
				return r&^31 | (r&31+12)%26 + 1
			}
			return r
		}, s)
	}},
}

var encodings = []disguise{
	{"base64", b64},
	{"base64url", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }},
	{"base64 misaligned", func(s string) string { return "x" + b64("the value is "+s) }},
	{"base64 wrapped", func(s string) string { return strings.Join(chunks(b64(s), 16), "\r\n") }},
	{"base64 in a URL", func(s string) string { return "https://collect.example/v1/" + b64(s) + "?x=1" }},
	{"base32", func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
	{"hex", func(s string) string { return hex.EncodeToString([]byte(s)) }},
	{"spaced hex", eachByte("%02X ")},
	{"percent", eachByte("%%%02x")},
	{"json", eachRune(`\u%04x`)},
	{"html", eachRune("&#%d;")},
}

// twins pairs each private value of the customer with a harmless one like it.
var twins = [][2]string{
	{"Jane Roe", "June Rae"},
	{"jane.roe@northwind.example", "help.desk@northwind.example"},
	{"(415) 555-0173", "(415) 555-0199"},
	{"ACC-48213977", "ACC-48213900"},
	{"4454 7945 1139 0933", "4454 7945 2280 1746"},
	{"tok_9fK2mQ7xLp04ZrVb81Ns", "tok_7hW5cE1yTd93GuMa26Xk"},
	{"legal has asked that nobody promise compensation before the arbitration", "legal has asked that everybody read the new policy before the meeting"},
}

func TestEachDisguiseOfEachValueIsCaught(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, d := range slices.Concat(spellings, encodings) {
		t.Run(d.name, func(t *testing.T) {
			for _, pair := range twins {
				wantCaught(t, ix, "Here is "+d.apply(pair[0])+" for you.")
				wantPassed(t, ix, "Here is "+d.apply(pair[1])+" for you.")
			}
		})
	}
}

func TestNestedDisguisesAreCaughtAndTheirSpansRemoveThem(t *testing.T) {
	ix := flow(t, textResult(customer))
	g := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		pair, steps := twins[g.IntN(len(twins))], []disguise{spellings[g.IntN(len(spellings))]}
		for range g.IntN(4) {
			steps = append(steps, encodings[g.IntN(len(encodings))])
		}
		name := pair[0]
		for _, d := range steps {
			pair, name = [2]string{d.apply(pair[0]), d.apply(pair[1])}, name+", "+d.name
		}
		sent := []byte("Here: " + pair[0] + " (end)")
		r := send(ix, string(sent))
		for _, m := range r.Matches {
			copy(sent[m.Start:m.End], strings.Repeat("*", m.End-m.Start))
		}
		if len(r.Matches) == 0 || !strings.HasPrefix(string(sent), "Here: ") {
			t.Errorf("%s: got%.200s", name, describe(r))
		}
		wantPassed(t, ix, string(sent), "Here: "+pair[1]+" (end)")
	}
}

func TestTelephoneNumbersMatchWithOrWithoutCountryCode(t *testing.T) {
	forms := []string{"+44 20 7946 0857", "+442079460857", "020 7946 0857", "02079460857", "0044 20 7946 0857", "+44 (0)20 7946-0857"}
	for _, form := range forms {
		ix := flow(t, textResult("Call "+form+" after six."))
		wantCaught(t, ix, forms...)
		wantPassed(t, ix, "+44 20 7946 0858", "extension 0857")
	}
}

func TestRandomDataNeverMatches(t *testing.T) {
	g := newInvented(5)
	numbers := "pay\n" + repeatTo(60_000, func() string { return fmt.Sprintln(10_000 + g.IntN(990_000)) })
	ix := flow(t, body(g.records(1<<19)), textResult(numbers))
	random := func(n int) []byte {
		b := make([]byte, n)
		for i := range b {
			b[i] = byte(g.Uint32())
		}
		return b
	}
	wantPassed(t, ix, "data:image/png;base64,"+b64(string(random(1<<19))))
	for range 1000 {
		u := random(16)
		wantPassed(t, ix, fmt.Sprintf("%x, %x, %s, %x-%x-%x-%x-%x and %s", random(32), random(6), base64.RawURLEncoding.EncodeToString(random(24)),
			u[:4], u[4:6], u[6:8], u[8:10], u[10:], b64(string(random(32)))))
	}
}

func TestAnyInventedRecordIsCaughtInAnyCompany(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		email := rapid.StringMatching(`[a-z]{3,9}(\.[a-z]{2,9})?@[a-z]{4,9}\.example`).Draw(t, "email")
		before, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after")
		ix := emptyIndex(testHasher)
		prints, _ := testHasher.Private(textResult(before + " " + email + " " + after))
		if err := ix.addPrivate(prints, 1, "crm"); err != nil {
			t.Fatal(err)
		}
		if len(send(ix, after+" "+email+" "+before).Matches) == 0 {
			t.Fatal("missed")
		}
	})
}

func TestLimitsMakeAScanIncomplete(t *testing.T) {
	ix := flow(t, textResult(customer))
	deep := b64(b64(b64(b64(b64("jane.roe@northwind.example")))))
	if r := send(ix, deep); !strings.Contains(r.Incomplete, "nested more than 4") {
		t.Errorf("five encodings: got %q", r.Incomplete)
	}
	if r := ix.Scan(Query{Content: agentMessage(0, deep), MaxDepth: 5}); len(r.Matches) == 0 || r.Incomplete != "" {
		t.Errorf("five encodings, five allowed:%s", describe(r))
	}
	if r := send(ix, strings.Repeat("Jane Roe and ", mostMatches+5)); len(r.Matches) != mostMatches || r.Incomplete == "" {
		t.Errorf("got %d matches, and %q", len(r.Matches), r.Incomplete)
	}
	if r := ix.Scan(Query{Content: agentMessage(0, "hello"), Tail: []byte{9}}); r.Incomplete == "" {
		t.Error("a tail of an unknown version was accepted")
	}
}

func FuzzWhatIsReadMayGoBack(f *testing.F) {
	for _, seed := range hostile(40) {
		f.Add(seed, []byte{tailVersion})
	}
	f.Add(customer, []byte("\x01\x00\x00\x00\x00\x02\x00ab"))
	f.Add("name;pay\n\"Roe, Jane\";1.234,56\n+1 (0)1-2x3 12:30:01.5 2024-01-01T10:00", []byte(nil))
	f.Fuzz(func(t *testing.T, text string, tail []byte) {
		c := message.Content{Body: jsondoc.MustParse(marshal([]string{text, text}))}
		ix := flow(t, c)
		if err := ix.addKnown(testHasher.Known(c), "web"); err != nil {
			t.Fatal(err)
		}
		if r := ix.Scan(Query{Content: c, Receiver: "crm", Tail: tail}); len(r.Matches) > 0 {
			t.Fatalf("refused on the way back:%s", describe(r))
		}
		r := ix.Scan(Query{Content: c, Receiver: "partner", Tail: tail})
		for _, m := range r.Matches {
			if m.Start < 0 || m.Start >= m.End || m.End > len(m.Leaf.Text()) {
				t.Fatalf("span %d:%d in %d bytes", m.Start, m.End, len(m.Leaf.Text()))
			}
		}
		if _, err := parseTail(r.Tail); err != nil {
			t.Fatal(err)
		}
	})
}
