package track

import (
	"bytes"
	"encoding/hex"
	"os"
	"strings"
	"sync"
	"testing"

	"crosswire/internal/message"
)

func know(t *testing.T, ix *Index, c message.Content, party string) {
	t.Helper()
	if err := ix.addKnown(testHasher.Known(c), party); err != nil {
		t.Fatal(err)
	}
}

func refusedTo(ix *Index, receiver, text string) bool {
	return len(ix.Scan(Query{Content: agentMessage(0, text), Receiver: receiver}).Matches) > 0
}

func TestAValueMayGoBackToEachOrigin(t *testing.T) {
	ix := flow(t, textResult(customer))
	read(t, ix, textResult("Invoice for jane.roe@northwind.example"), 1, "billing")
	var wg sync.WaitGroup
	for receiver, want := range map[string]bool{"crm": false, "billing": false, "partner": true} {
		wg.Go(func() {
			if refusedTo(ix, receiver, "jane.roe@northwind.example") != want {
				t.Errorf("to %s: want refused = %v", receiver, want)
			}
		})
	}
	wg.Wait()
	if !refusedTo(ix, "billing", "ACC-48213977") {
		t.Error("billing got a value that only crm had")
	}
}

func TestOnlyWhatWasKnownFirstIsExempt(t *testing.T) {
	ix := emptyIndex(testHasher)
	know(t, ix, body(`{"sql":"select * from c where name='jane roe' or phone='4155550173'"}`), "")
	know(t, ix, agentMessage(0, "What about acc-48213977?"), "partner")
	read(t, ix, textResult(customer), 0, "crm")
	know(t, ix, agentMessage(0, "jane.roe@northwind.example"), "")
	wantPassed(t, ix, "I found Jane Roe.", "Her number is 415 555 0173.", "ACC-48213977 is active.")
	wantCaught(t, ix, "jane.roe@northwind.example", "4454 7945 1139 0933")
	if !refusedTo(ix, "web", "ACC-48213977") || refusedTo(ix, "web", "Jane Roe") {
		t.Error("what one party told may go only to it, and what the caller sent anywhere")
	}
}

func TestWhatTheCallerWroteMayLeaveAfterItIsReadBack(t *testing.T) {
	const note = "replacement router shipped by courier, signature required, follow up next week about installation and billing credit"
	ix := emptyIndex(testHasher)
	know(t, ix, body(`{"first_name":"zoltan","last_name":"kovacs","text":"`+note+`"}`), "")
	read(t, ix, textResult("Saved entry number seven says "+note+" until closed"), 0, "crm")
	read(t, ix, textResult("first_name,last_name,pay\nZoltan,Kovacs,85847\n"), 1, "crm")
	wantPassed(t, ix, note, "Zoltan Kovacs", "Kovacs, Zoltan")
	wantCaught(t, ix, "85847")
}

func TestCarryTakesOnlyTheValuesPresent(t *testing.T) {
	from := flow(t, textResult(customer), textResult("first_name,last_name\nZoltan,Kovacs\n"))
	to := emptyIndex(testHasher)
	if err := to.addPrivate(from.Carry(agentMessage(0, b64("card 4454-7945-1139-0933"), "Kovacs, Zoltan")), 7, "support"); err != nil {
		t.Fatal(err)
	}
	if r := send(to, "4454794511390933"); len(r.Matches) != 1 || r.Matches[0].Source != 7 || r.Matches[0].Field != "card" {
		t.Errorf("got %+v", r.Matches)
	}
	wantCaught(t, to, "Kovacs (Zoltan)")
	wantPassed(t, to, "jane.roe@northwind.example")
	if p := from.Carry(agentMessage(0, "nothing private")); len(p) != 0 {
		t.Errorf("carried %d bytes", len(p))
	}
}

// The stored blocks must stay readable, and must keep matching, in every release.
func TestVersion1BlocksKeepTheirMeaning(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.hex")
	if err != nil {
		t.Fatal(err)
	}
	var blocks [][]byte
	for line := range strings.FieldsSeq(string(stored)) {
		block, err := hex.DecodeString(line)
		if err != nil {
			t.Fatal(err)
		}
		blocks = append(blocks, block)
	}
	known, private, tail := blocks[0], blocks[1], blocks[2]
	ix := emptyIndex(testHasher)
	if err := ix.addKnown(known, ""); err != nil {
		t.Fatal(err)
	}
	if err := ix.addPrivate(private, 0, "crm"); err != nil {
		t.Fatal(err)
	}
	r := ix.Scan(Query{Content: agentMessage(1, "1139 0933", "Ødegård (Åse) has 85847 and ACC-48213977"), Tail: tail})
	const want = ` [last_name name "Ødegård"  ] [last_name name "Åse"  ] [pay number "85847"  ] [card number "1139 0933"  messages]`
	if got := describe(r); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
	written, _ := testHasher.Private(body(`{"card":"4454794511390933"}`))
	if !bytes.Equal(written, blocks[3]) {
		t.Errorf("a block is now written as %x", written)
	}
}

func TestDamagedBlocksAreRefused(t *testing.T) {
	good, _ := testHasher.Private(textResult(customer))
	ix := emptyIndex(testHasher)
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 2
		if ix.addPrivate(flipped, 0, "crm") == nil || i > 0 && ix.addPrivate(good[:i], 0, "crm") == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	for want, err := range map[string]error{
		"version 2":   ix.addPrivate(append(Prints{2}, good[1:]...), 0, "crm"),
		"another key": emptyIndex(NewHasher([32]byte{9})).addPrivate(good, 0, "crm"),
		"mixed up":    ix.addKnown(good, ""),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantPassed(t, ix, customer)
}

func FuzzSealedPayload(f *testing.F) {
	f.Add(appendPrivate(nil, []label{{"card", kindNumber}}, []labelled{{testHasher.fingerprint([]byte("48213977")), 0}}))
	f.Fuzz(func(t *testing.T, payload []byte) {
		ix := emptyIndex(testHasher)
		if err := ix.addPrivate(testHasher.seal(privateBlock, payload), 0, "crm"); err != nil && len(ix.layers) > 0 {
			t.Fatal("a refused block changed the index")
		}
		send(ix, "48213977")
	})
}

func FuzzNoTailHidesAValue(f *testing.F) {
	ix := emptyIndex(testHasher)
	block := appendPrivate(nil, []label{{"card", kindNumber}}, []labelled{{testHasher.fingerprint([]byte("48213977")), 0}})
	if err := ix.addPrivate(testHasher.seal(privateBlock, block), 0, "crm"); err != nil {
		f.Fatal(err)
	}
	f.Add(send(ix, "it begins with 4821").Tail)
	f.Fuzz(func(t *testing.T, tail []byte) {
		r := ix.Scan(Query{Content: agentMessage(0, "it is 48213977"), Receiver: "partner", Tail: tail})
		if _, err := parseTail(r.Tail); err != nil || len(r.Matches) == 0 {
			t.Errorf("got %q, and a tail with %v", describe(r), err)
		}
	})
}
