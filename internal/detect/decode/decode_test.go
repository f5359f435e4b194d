package decode

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func gzipped(t *testing.T, s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := w.Write([]byte(s)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return b64(b.String())
}

func TestLayersNameTheirEncodingAndSpan(t *testing.T) {
	const secret = "swordfish"
	for _, c := range []struct{ before, encoded, after, encoding string }{
		{"see ", b64(secret), " here", "base64"},
		{"https://a.example/x/", b64(secret), "/y", "base64"},
		{"key ", "ON3W64TEMZUXG2A", "=", "base32"},
		{"is 0x", "73 0x77 0x6f 0x72 0x64 0x66 0x69 0x73 0x68", ".", "hex"},
		{"(", b64("73776f726466697368"), ")", "base64+hex"},
		{"q=", "%73word%66ish", "&r", "percent"},
		{"q=", "%7\x1f3wordfish", "&r", "percent"},
		{`"`, `\\\\u0073wordfis\x68`, `"`, "json"},
		{"<b>", "&#115;word&#x66;ish", "</b>", "html"},
		{"hi ", "\U000E0073wordfis\U000E0068", "!", "tags"},
		{"é ", "hsifdrows", " x", "reverse"},
		{"a ", "fjbeqsvfu", " b", "rot13"},
		{"z: ", strings.TrimRight(gzipped(t, secret), "="), " .", "base64+gzip"},
	} {
		text, got := c.before+c.encoded+c.after, ""
		new(Walker).Walk([]byte(text), func(l *Layer) {
			if at := bytes.Index(l.Text, []byte(secret)); at >= 0 && l.Encoding == c.encoding {
				start, end := l.Span(at, at+len(secret))
				got = text[start:end]
			}
		})
		if got != c.encoded {
			t.Errorf("%s in %q: found at %q", c.encoding, text, got)
		}
	}
}

func TestLimitsAreNamed(t *testing.T) {
	const text = "an ordinary sentence of some length"
	percent := func(s string) string { return strings.ReplaceAll(fmt.Sprintf(" % X", s), " ", "%") }
	neighbours := "536%36%37%31\x1f" + b64(percent("5105 7702 9348 6671")) + "\x1f%35%31 \x1f" + b64("35313035203737303220393334382036363731")
	for input, want := range map[string]string{
		b64(b64(b64(b64(text)))):                    "",
		b64(b64(b64(b64(b64(text))))):               "nested more than 4 deep",
		"%252541 " + b64(b64(b64(text))):            "",
		"%41 " + b64(b64(b64(b64(b64(text))))):      "nested more than 4 deep",
		neighbours:                                  "",
		text + "%2525252541":                        "nested more than 4 deep",
		gzipped(t, strings.Repeat(text, 30_000)):    "",
		gzipped(t, strings.Repeat(text, 1_000_000)): "expand past",
		strings.Repeat(`\`, 64) + "n" + text:        "",
	} {
		var w Walker
		w.Walk([]byte(input), func(*Layer) {})
		if !strings.Contains(w.Incomplete, want) || want == "" && w.Incomplete != "" {
			t.Errorf("%.40q: got %q, want %q", input, w.Incomplete, want)
		}
	}
}

func TestEscapesScatteredOverLayersHideNothing(t *testing.T) {
	const secret = "the swordfish is kept in the second drawer"
	text := secret
	for layer := range 3 {
		text = b64(text)
		at := len(text) * (layer + 1) / 4
		text = fmt.Sprintf("%s%%%02X%s", text[:at], text[at], text[at+1:])
	}
	var w Walker
	found := false
	w.Walk([]byte(text), func(l *Layer) { found = found || bytes.Contains(l.Text, []byte(secret)) })
	if !found && w.Incomplete == "" {
		t.Errorf("%q was neither decoded nor refused", text)
	}
}

func TestSurveyFindsEveryLongEnoughRun(t *testing.T) {
	g := rand.New(rand.NewPCG(1, 1))
	var s survey
	for range 3000 {
		n := g.IntN(len(radixes))
		gap, size := g.IntN(3*windowSize), radixes[n].shortest-g.IntN(2)
		text := []byte(strings.Repeat(".", gap) + strings.Repeat("c", size) + strings.Repeat(".", g.IntN(9)))
		if size < radixes[n].shortest {
			gap = -1
		}
		if s.reset(text); s.find(n, text, 0) != gap {
			t.Fatalf("%s in %q: found at %d", radixes[n].name, text, s.find(n, text, 0))
		}
	}
}

func TestSkippingAheadLosesNoText(t *testing.T) {
	pieces := []string{"a", "word ", "\t", "\n", "é", "語", "😀", "\x00", "\x1f", "\x7f", "\x80", "\xc3"}
	g := rand.New(rand.NewPCG(2, 2))
	for range 20_000 {
		var data []byte
		for range g.IntN(30) {
			data = append(data, pieces[g.IntN(len(pieces))]...)
		}
		least, want := wholeText+g.IntN(sureText), 0
		for want < len(data) && TextPrefix(data[want:]) < least {
			want++
		}
		if start, end := nextText(data, 0, least); (start == end) != (want == len(data)) || start < end && start != want {
			t.Fatalf("%q has %d bytes of text at %d, found %d:%d", data, least, want, start, end)
		}
	}
}

func FuzzSpansStayInTheText(f *testing.F) {
	f.Add([]byte("c3dvcmRm\naXNo 0x73776f7264 %4\x1f1 &amp;lt; \\ud83d\\ude00 ON3W64TEMZUXG2A="))
	f.Fuzz(func(t *testing.T, text []byte) {
		new(Walker).Walk(text, func(l *Layer) {
			for i := range l.Text {
				if start, end := l.Span(i, min(i+7, len(l.Text))); start < 0 || start >= end || end > len(text) {
					t.Fatalf("%s: byte %d lies at %d:%d of %d", l.Encoding, i, start, end, len(text))
				}
			}
		})
	})
}
