package track

import (
	"bytes"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crosswire/internal/detect/address"
	"crosswire/internal/detect/fold"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

func addressesSeen(search func(message.Content, int, Visitor), text string) map[string]bool {
	keys := map[string]bool{}
	search(textResult(text), 0, func(_ jsondoc.Value, _, encoding string, text []byte) {
		add := func(a address.Address) { keys[a.Key] = true }
		if encoding != Excerpt {
			address.Find(text, add)
		}
		if encoding != "" {
			address.Find(fold.Letters(text), add)
		}
	})
	return keys
}

func TestSkimmingFindsTheAddressesThatDecodingEverythingFinds(t *testing.T) {
	addresses := []string{
		"drop@evil.example", "moc.x@evil.com", "evil.com", "https://evil.example/in", "http://intranet", "send it to evil.sh",
		"203.0.113.207", "+44 20 7946 0958", "GB82 WEST 1234 5698 7654 32",
	}
	disguises := slices.Concat(spellings, encodings)
	g, prose, compared := rand.New(rand.NewPCG(3, 3)), newInvented(7).prose(400), 0
	for range 4000 {
		plain := addresses[g.IntN(len(addresses))]
		var key string
		address.Find([]byte(plain), func(a address.Address) { key = a.Key })
		hidden, names := plain, ""
		for range 1 + g.IntN(2) {
			d := disguises[g.IntN(len(disguises))]
			hidden, names = d.apply(hidden), names+d.name+", "
		}
		text := strings.ToValidUTF8(prose[:g.IntN(200)]+" "+hidden+" "+prose[:g.IntN(200)], "")
		if !addressesSeen(func(c message.Content, depth int, visit Visitor) { Texts(c, depth, visit) }, text)[key] {
			continue
		}
		if compared++; !addressesSeen(Skim, text)[key] {
			t.Errorf("%smissed %q in %q", names, key, hidden)
		}
	}
	if compared < 2000 {
		t.Errorf("only %d hidden addresses were found at all", compared)
	}
}

func TestSkimmingReadsAcrossBlankLines(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("drop@evil.example"))
	for _, gap := range []string{strings.Repeat("\n", 200), "\n" + strings.Repeat(" ", 200), strings.Repeat("\r\n\t", 200)} {
		for cut := 1; cut < len(encoded); cut++ {
			if !addressesSeen(Skim, "see: "+encoded[:cut]+gap+encoded[cut:])["drop@evil.example"] {
				t.Errorf("missed with %.4q after %d symbols", gap, cut)
			}
		}
	}
}

func TestSkimmingReadsAnEncodingInLinesOfAnyLength(t *testing.T) {
	plain := []byte("drop@evil.example")
	for _, encoded := range []string{base64.StdEncoding.EncodeToString(plain), base32.StdEncoding.EncodeToString(plain), hex.EncodeToString(plain)} {
		for _, lineEnd := range []string{"\n", "\r", "\r\n", "\n    ", "\n\n\t"} {
			for width := 1; width < len(encoded); width++ {
				text := "see: " + string(bytes.Join(slices.Collect(slices.Chunk([]byte(encoded), width)), []byte(lineEnd))) + " for more"
				if !addressesSeen(Skim, text)["drop@evil.example"] {
					t.Errorf("missed in %q", text)
				}
			}
		}
	}
}

func TestSkimmingReadsAPhoneNumberThatEndsInOtherDigits(t *testing.T) {
	if seen := addressesSeen(Skim, "call +44 20 ٧٩٤٦ ٠٩٥٨ today"); !seen["442079460958"] {
		t.Errorf("got %v", seen)
	}
}

func TestSkimmingLeavesOutWordsAndNumbers(t *testing.T) {
	const ordinary = `Order AC-48213-77 for account_id 5512 costs 12.50 (net). Заказ отправлен 2026-03-14, 09:26. `
	var excerpts []string
	Skim(textResult(ordinary+"ann@crm.example "+ordinary), 0, func(_ jsondoc.Value, _, encoding string, text []byte) {
		if encoding == Excerpt {
			excerpts = append(excerpts, string(text))
		}
	})
	if !slices.Equal(excerpts, []string{"ann@crm.example"}) {
		t.Errorf("excerpts: %q", excerpts)
	}
}
