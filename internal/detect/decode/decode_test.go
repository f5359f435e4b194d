package decode

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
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
	for input, want := range map[string]string{
		b64(b64(b64(b64(text)))):                  "",
		b64(b64(b64(b64(b64(text))))):             "nested more than 4 deep",
		"%252541 " + b64(b64(b64(text))):          "",
		"%41 " + b64(b64(b64(b64(b64(text))))):    "nested more than 4 deep",
		text + "%2525252541":                      "nested more than 4 deep",
		gzipped(t, strings.Repeat(text, 1000)):    "",
		gzipped(t, strings.Repeat(text, 200_000)): "expands past",
		strings.Repeat(`\`, 64) + "n" + text:      "",
	} {
		var w Walker
		w.Walk([]byte(input), func(*Layer) {})
		if !strings.Contains(w.Incomplete, want) || want == "" && w.Incomplete != "" {
			t.Errorf("%.40q: got %q, want %q", input, w.Incomplete, want)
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
