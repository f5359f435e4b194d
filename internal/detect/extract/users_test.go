package extract_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"crosswire/internal/detect/extract"
	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/track"
	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// These tests follow the reader into the packages that use it: tracking in both directions, and masking.

func content(text string) message.Content {
	return message.Content{Body: jsondoc.MustParse(fmt.Appendf(nil, `{"text":%s}`, jsondoc.Quote(text)))}
}

func afterReading(text string) (send func(string) track.Result) {
	h := track.NewHasher([32]byte{1})
	prints, _ := h.Private(content(text))
	b := track.NewBuilder(track.NewIndex(h, track.Summary{}, nil))
	must(0, b.AddPrivate(prints, 0, "crm"))
	layer, summary := b.Layer()
	ix := track.NewIndex(h, summary, []track.Layer{layer})
	return func(text string) track.Result {
		return ix.Scan(track.Query{Content: content(text), Receiver: "partner"})
	}
}

func passes(r track.Result) bool { return len(r.Matches) == 0 && r.Incomplete+r.Unreadable == "" }

// carriers puts a file into a message.
var carriers = map[string]func(string) string{
	"base64":     b64,
	"amid prose": func(file string) string { return "Here it is: " + b64(file) + " (attached)" },
}

func TestValuesInFilesAreTrackedBothWays(t *testing.T) {
	send := afterReading(private)
	for name, form := range forms {
		for how, carry := range carriers {
			if r := send(carry(form(private))); len(r.Matches) == 0 {
				t.Errorf("%s, %s: it left", name, how)
			}
			if r := send(carry(form(harmless))); !passes(r) {
				t.Errorf("%s, %s: its twin was stopped: %+v", name, how, r)
			}
			back := afterReading(carry(form(private)))
			if passes(back("Renée Okonkwo")) || passes(back("r.okonkwo@lumen.example")) || !passes(back(harmless)) {
				t.Errorf("%s, %s: it was not read on the way in", name, how)
			}
		}
		if r := send("?file=" + url.QueryEscape(b64(form(harmless)))); !passes(r) {
			t.Errorf("%s in a link was stopped: %q", name, r.Incomplete+r.Unreadable)
		}
	}
	for _, name := range []string{"rtf", "base64 email", "quoted email"} {
		if passes(send(forms[name](private))) || !passes(send(forms[name](harmless))) || passes(afterReading(forms[name](private))("Renée Okonkwo")) {
			t.Errorf("%s as a string is not read", name)
		}
	}
	for want, file := range unreadable {
		if got := send(b64(file)).Unreadable; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLongLogIsOrdinary(t *testing.T) {
	send, log := afterReading(private), strings.Repeat("level=info msg=\"request done\" path=/a%20b status=200\n", 140_000)
	if r := send(b64(gzipped(log))); !passes(r) {
		t.Errorf("the log was stopped: %+v", r)
	}
	if r := send(b64(gzipped(log + private))); len(r.Matches) == 0 || r.Incomplete != "" {
		t.Errorf("the value was not found: %q", r.Incomplete)
	}
}

func masked(t *testing.T, text string) string {
	var out strings.Builder
	must(0, personal.Search{}.Mask(t.Context(), personal.Masker{}, &out, strings.NewReader(text)))
	return out.String()
}

func TestEscapedValuesAreTrackedAndMasked(t *testing.T) {
	for _, c := range []struct{ text, value, trace string }{
		{"crm://find?email=r.okonkwo%40lumen.example&page=2", "r.okonkwo@lumen.example", "okonkwo"},
		{"See https://crm.example/find?name=Ren%C3%A9e+Okonkwo now", "Renée Okonkwo", "Okonkwo"},
		{"<p>Dear Ren&eacute;e Okonkwo,</p>", "Renée Okonkwo", "Ren"},
		{"<p>Mail <b>r.okonkwo</b>&#64;lumen.example</p>", "r.okonkwo@lumen.example", "okonkwo"},
		{"<table><tr><th>name</th><th>plan</th></tr><tr><td>Zo&euml; Bright</td><td>gold</td></tr></table>", "Zoë Bright", "Bright"},
		{"Found:\n```json\n{\"name\": \"Ren\\u00e9e Okonkwo\",\n \"plan\": \"gold\"}\n```\n", "Renée Okonkwo", "Ren"},
		{`It returned {"name": "Ren\u00e9e Okonkwo", "plan": "gold"} at once.`, "Renée Okonkwo", "Ren"},
		{"Export: " + b64(gzipped(private)) + " (gzip)", "Renée Okonkwo", "H4sI"},
	} {
		if send := afterReading(c.text); passes(send(c.value)) || !passes(send(harmless)) {
			t.Errorf("%q is not tracked from %q", c.value, c.text)
		}
		if got := masked(t, c.text); strings.Contains(got, c.trace) {
			t.Errorf("%q is masked as %q", c.text, got)
		}
	}
	for _, text := range []string{"<p>Fish &amp; chips, 50%25 off</p>", "Export: " + b64(gzipped(harmless)), b64(noise(3000))} {
		if got := masked(t, text); got != text {
			t.Errorf("%q is masked as %q", text, got)
		}
	}
	if long := "Export: " + b64(gzipped(noise(2<<20))+gzipped(" "+private+" ")); strings.Contains(masked(t, long), "H4sI") {
		t.Error("a file longer than a stream's chunk is not masked")
	}
}

func TestAttachedFilesAreMaskedOrWithheld(t *testing.T) {
	mask := func(file string) []byte {
		layout := personal.Layout{Role: func(leaf jsondoc.Value) message.Role {
			if leaf.IsKey() {
				return message.Field
			}
			return message.File
		}}
		doc := must(personal.Search{}.JSON(t.Context(), content(b64(file)).Body, layout))
		body := must(doc.Mask(personal.Masker{}, func(jsondoc.Value, personal.Type) bool { return true }))
		return must(base64.StdEncoding.DecodeString(body.Get("text").Str()))
	}
	for name, form := range forms {
		if got := joined(new(extract.Reader).Read(mask(form(private))).Texts); strings.Contains(got, "konkwo") || !strings.Contains(got, "withheld") && !strings.Contains(got, "***") {
			t.Errorf("%s: got %q", name, got)
		}
		if string(mask(form(harmless))) != form(harmless) {
			t.Errorf("%s: its twin was changed", name)
		}
	}
	for why, file := range unreadable {
		if got := mask(file); !bytes.Contains(got, []byte(why)) {
			t.Errorf("%s: got %q", why, got)
		}
	}
	if image := "\x89PNG" + noise(3000); string(mask(image)) != image {
		t.Error("an image was changed")
	}
}
