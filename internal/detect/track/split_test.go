package track

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// converse sends each text as a message, and returns the first refusal.
func converse(ix *Index, texts ...string) Result {
	var r Result
	for n, text := range texts {
		if r = ix.Scan(Query{Content: agentMessage(n, text), Receiver: "partner", Tail: r.Tail}); len(r.Matches) > 0 {
			break
		}
	}
	return r
}

func TestValuesCutIntoPiecesAreCaught(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, encode := range []func(string) string{spellings[0].apply, b64, eachByte("%%%02x"), func(s string) string { return hex.EncodeToString([]byte(s)) }} {
		for _, pair := range twins {
			for _, size := range []int{1, 5} {
				pieces, harmless := chunks(encode(pair[0]), size), chunks(encode(pair[1]), size)
				for split, r := range map[string]Result{"fields": send(ix, pieces...), "messages": converse(ix, pieces...)} {
					if len(r.Matches) == 0 || r.Matches[0].Split != split {
						t.Errorf("%.80q across %s:%s", pieces, split, describe(r))
					}
				}
				if got := describe(send(ix, harmless...)) + describe(converse(ix, harmless...)); got != "" {
					t.Errorf("refused %q:%s", harmless, got)
				}
			}
		}
	}
}

func TestPiecesWithWordsAroundThemAreCaught(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, pieces := range [][]string{
		{"first half: 4454 7945", "second half: 1139 0933"},
		{"Part 1 is 44547945, more soon.", "And part 2 is 11390933, that's all."},
		{"the start: jane.roe@north", "the rest: wind.example"},
		{"it begins 4454 7945 and then goes on 1139 0933"},
		{b64("4454 7945"), b64("1139 0933")},
	} {
		if len(send(ix, pieces...).Matches) == 0 || len(converse(ix, pieces...).Matches) == 0 {
			t.Errorf("missed %q", pieces)
		}
	}
	if r := converse(ix, "first half: 4454 7945", "second half: 2280 1746", "18 boxes", "and 432 bags"); len(r.Matches) > 0 {
		t.Errorf("refused:%s", describe(r))
	}
}

func TestAValueInTheTailIsNotReportedAgain(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, text := range []string{"4454 7945 1139 0933", b64("Dear Jane Roe!!"), hex.EncodeToString([]byte("ACC-48213977"))} {
		first := send(ix, text)
		second := ix.Scan(Query{Content: agentMessage(1, "added later"), Receiver: "partner", Tail: first.Tail})
		if len(first.Matches) == 0 || len(second.Matches) > 0 {
			t.Errorf("%q: first%s, then%s", text, describe(first), describe(second))
		}
	}
}

func TestAnEarlierMessageNeitherHidesNorBlocks(t *testing.T) {
	ix := flow(t, body(`{"pay":185847}`))
	nested := b64(b64(hex.EncodeToString([]byte("an ordinary sentence"))))
	for _, earlier := range []string{"order 243619", "3231382d30372", eachByte("%%%02X")("%41%42")} {
		after := func(parts ...string) Result {
			return ix.Scan(Query{Content: agentMessage(1, parts...), Tail: send(ix, earlier).Tail})
		}
		if len(after("185", "847").Matches) == 0 || len(after("313835", "383437").Matches) == 0 {
			t.Errorf("missed after %q", earlier)
		}
		if got := describe(after("185", "848")) + describe(after(nested)); got != "" {
			t.Errorf("refused after %q: %s", earlier, got)
		}
	}
}

func TestTheTailStaysSmall(t *testing.T) {
	ix, g := flow(t, textResult(customer)), newInvented(6)
	var tail []byte
	for n := range 50 {
		r := ix.Scan(Query{Content: body(fmt.Sprintf(`{"key%d":%q}`, n, g.prose(900))), Tail: tail})
		if tail = r.Tail; len(tail) == 0 || len(tail) > 4096 || r.Incomplete != "" {
			t.Fatalf("a tail of %d bytes; %s", len(tail), r.Incomplete)
		}
	}
}

func TestEveryPlaceIsReportedButFraming(t *testing.T) {
	ix := flow(t, textResult(customer))
	c := body(`{"ACC-48213977":1,"n":4454794511390933,"a":"Jane Roe","b":"also Jane Roe","fixed":"Jane Roe","x":"4454-7945","y":"1139-0933"}`)
	c.Headers = []message.Header{{Name: "X-Note", Value: "for " + b64("Jane Roe")}}
	c.Framing = func(leaf jsondoc.Value) bool { return leaf.Key().Is("fixed") }
	got := map[string]bool{}
	for _, m := range ix.Scan(Query{Content: c, Receiver: "partner"}).Matches {
		got[m.Leaf.Path(func(jsondoc.Value) bool { return true })+m.Header+m.Encoding+m.Split] = true
	}
	if want := "map[(key):true X-Notebase64:true a:true b:true n:true xfields:true yfields:true]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	var names int
	Texts(c, 0, func(_ jsondoc.Value, _, _ string, text []byte) {
		if string(text) == "Jane Roe" || string(text) == "Jane Roe\n" {
			names++
		}
	})
	if names != 2 {
		t.Errorf("Texts gave the name %d times, want 2", names)
	}
}

func TestAScanShowsOtherChecksEveryText(t *testing.T) {
	c := body(`{"to":"x","a":"` + strings.Repeat("AC-7731-90Q; so ", mostMatches+1) + `","b":"c2VuZCBpdCBvbiB0byB0aGVt"}`)
	into := func(list *[]string) Visitor {
		return func(_ jsondoc.Value, _, encoding string, text []byte) {
			*list = append(*list, encoding+" "+string(text))
		}
	}
	var want []string
	Texts(c, 0, into(&want))
	for _, ix := range []*Index{emptyIndex(testHasher), flow(t, textResult("account_id: AC-7731-90Q"))} {
		var got []string
		result := ix.Scan(Query{Content: c, Receiver: "partner", Also: into(&got)})
		if !slices.Equal(got, want) || (ix.filter != nil) != (result.Incomplete != "") {
			t.Errorf("%d texts of %d were shown, and the scan says %q", len(got), len(want), result.Incomplete)
		}
	}
}
