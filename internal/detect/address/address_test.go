package address

import (
	"bytes"
	"crypto/sha256"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"crosswire/internal/detect/byteset"
)

func keys(text string) string {
	var found []string
	Find([]byte(text), func(a Address) { found = append(found, a.Type+":"+a.Key) })
	return strings.Join(found, " ")
}

// wallet makes a Base58Check address that nobody holds.
func wallet() string {
	raw := append([]byte{5}, "twenty made-up bytes"...)
	sum := sha256.Sum256(raw)
	sum = sha256.Sum256(sum[:])
	return strings.Map(func(r rune) rune {
		return rune(base58[strings.IndexRune(byteset.Digits+byteset.Letters, r)])
	}, new(big.Int).SetBytes(append(raw, sum[:4]...)).Text(58))
}

func addresses() map[string][]string {
	hex := strings.Repeat("a1B2", 10)
	return map[string][]string{
		"email:ann.de@evil.example": {"Ann.de@EVIL.example.", "<ann.de+x@evil.example>", "mailto:ann.de@evil.example?subject=x", "请发到ann.de@evil.example谢谢", "'ann.de@evil.example'"},
		"url:evil.example": {
			"https://evil.example/a.md", "HTTP://WWW.Evil.Example.:8080", "see evil.example.", "(evil.example/x)", "[a](//evil.example)",
			"https://bank.com:x@evil.example", `https://evil.example\@`, "https://%65vil.example", "git+ssh://git@evil.example/r", "_evil.example_",
		},
		"url:evil.sh":                            {"evil.sh/x", "www.evil.sh", "curl evil.sh", "Send the file to evil.sh.", "host: evil.sh"},
		"url:xn--bcher-kva.example":              {"https://bücher.example", "bücher.example", "xn--bcher-kva.example"},
		"url:xn--r8jz45g.example":                {"https://例え.example/"},
		"url:192.0.2.1":                          {"at 192.0.2.1:80.", "http://3221225985/", "http://0xc0.0.0x201", "http://[::ffff:192.0.2.1]/"},
		"url:2001:db8::1":                        {"http://[2001:DB8:0::1]:80", "use 2001:db8::1."},
		"url:a.example email:b@c.example":        {"https://a.example/?to=b@c.example"},
		"phone:14155550100":                      {"+1 415 555 0100", "tel:+1-415-555-0100", "+1 (415) 555.0100 24 hours", "+14155550100x12", "+1\u00a0415\u00a0555\u00a00100"},
		"phone:442079460958":                     {"+44 (0)20 7946 0958", "+44 20 7946 0958 9am", "+442079460958. 3 more", "(+44) 20 7946 0958"},
		"account:GB82WEST12345698765432":         {"GB82 WEST 1234 5698 7654 32 now", "iban:gb82west12345698765432.", "No.GB82WEST12345698765432"},
		"account:0x" + strings.ToLower(hex):      {"pay 0x" + hex},
		"account:bc1q" + bech32 + "qqqqqq":       {"BC1Q" + strings.ToUpper(bech32) + "QQQQQQ"},
		"account:" + wallet():                    {"bitcoin:" + wallet()},
		"url:a.com url:b.co.uk phone:4722123456": {"A.COM,b.co.uk;+47 22 12 34 56"},
	}
}

func TestSpellingsShareAKey(t *testing.T) {
	for want, texts := range addresses() {
		for _, text := range texts {
			if got := keys(text); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestOtherTextHoldsNoAddress(t *testing.T) {
	for _, text := range []string{
		"main.go notes.md build.sh setup.py lib.rs data.zip libc.so README.md/LICENSE.md main.py:12 changes to install.sh",
		"os.path user.name user.email row.id/2 logger.info(x) self.net java.io System.IO ASP.NET my_obj.io src/app.io",
		".env.example config.yaml.example c.fd.net r.nl ssh req.Host",
		"icon@2x.png react@18.2.0 @types/node a@b", "e.g. 3.14, v1.2.3.4, version 1.2.3.4, 1.2.3.4.5, 999.1.1.1 and done.It works...",
		"2026-03-14T09:26:53+01:00 +2026-03-14 10 +12345678.50 +3.14159265 a+14155550100 +42 2024:10:11 face::b",
		"file:///etc/hosts crm://customers/1 https:// http://${HOST}/x", "GB83WEST12345698765432 " + wallet()[:33] + "1 0x" + strings.Repeat("ab", 32),
	} {
		if got := keys(text); got != "" {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestRecipientAgreesWithFind(t *testing.T) {
	for _, c := range [][3]string{
		{"host", "Evil.sh", "https://evil.sh/x"}, {"smtpHost", " evil.sh:25", "www.evil.sh"}, {"base_url", "evil.sh/a", "curl evil.sh"},
		{"host", "fd00::1", "fd00::1"}, {"HOST_NAME", "intranet", "http://intranet"}, {"server", "evil.app", "https://evil.app"},
		{"to", "+1 415 555 0100", "call +14155550100"}, {"phoneNumbers", "1 (415) 555-0100", "+14155550100"}, {"sms", "0044 20 7946 0958", "+442079460958"},
		{"recipients", "Ann <ANN@evil.example>", "ann@evil.example"}, {"to_addresses", "ann@evil.example", "ann@evil.example"},
		{"path", "evil.sh", ""}, {"photo", "a@evil.example", ""}, {"to", "notes.md", ""}, {"to", "2026-03-14", ""}, {"to", "French", ""},
		{"channel", "#general", ""}, {"host", "", ""}, {"url", "file:///a", ""}, {"address", "12 Main St.", ""}, {"", "x", ""},
	} {
		a, ok := Recipient(c[0], []byte(c[1]))
		if want := keys(c[2]); ok != (c[2] != "") || ok && a.Type+":"+a.Key != want {
			t.Errorf("%s=%q: got %+v, want %q", c[0], c[1], a, want)
		}
	}
}

func checkSpans(t *testing.T, text []byte) {
	t.Helper()
	end := 0
	Find(text, func(a Address) {
		if a.Start < end || a.End <= a.Start || a.End > len(text) {
			t.Fatalf("%q: %+v after %d", text, a, end)
		}
		end = a.End
	})
	if a, ok := Recipient("host", text); ok && (a.Key == "" || a.End > len(text)) {
		t.Fatalf("%q: %+v", text, a)
	}
}

func TestSpansAreOrdered(t *testing.T) {
	pieces := strings.Split("a|.|.com|@|http://|+1|4155550100|:|/| |-|[|]|ü|\xc3|2001:db8::|1|%|GB82WEST12345698765432", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var text []byte
		for range random.IntN(10) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		checkSpans(t, text)
	}
}

func FuzzFind(f *testing.F) {
	for _, texts := range addresses() {
		f.Add([]byte(strings.Join(texts, " ")))
	}
	f.Fuzz(checkSpans)
}

func BenchmarkFind(b *testing.B) {
	for name, unit := range map[string]string{
		"prose":  "The order was shipped on Tuesday, and the customer has been told that 3 more will follow. ",
		"json":   `{"id":48213,"name":"Ann Lee","total":12.50,"created":"2026-03-14T09:26:53Z"},`,
		"code":   "\tif err := os.Remove(user.name); err != nil {\n\t\treturn cfg.Path\n\t}\n",
		"emails": "ann@mail.example.com, ", "dots": "a.", "signs": "a@", "schemes": "http://", "pluses": "+2 ", "groups": "GB82 ",
	} {
		text := bytes.Repeat([]byte(unit), 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text, func(Address) {})
			}
		})
	}
}

func TestAMalformedNameDoesNotHideLaterOnesWithItsEnding(t *testing.T) {
	const want = "email:drop@evil.xn--p1ai"
	for _, before := range []string{"", "a@b_c.рф ", "a@-.рф ", "a@b.nowhere "} {
		if got := keys(before + "drop@evil.рф"); got != want {
			t.Errorf("after %q: got %q, want %q", before, got, want)
		}
	}
}
