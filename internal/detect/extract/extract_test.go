package extract_test

import (
	"archive/zip"
	"encoding/base64"
	"reflect"
	"strings"
	"testing"

	"crosswire/internal/detect/extract"
)

const (
	private  = "Write to Renée Okonkwo at r.okonkwo@lumen.example today"
	harmless = "The flyers will be ready at the end of the week"
)

func read(data string) extract.File { return new(extract.Reader).Read([]byte(data)) }

func TestTextIsExtracted(t *testing.T) {
	for name, form := range forms {
		if f := read(form(private)); !strings.Contains(joined(f.Texts), private) || f.Unreadable+f.Exceeded != "" {
			t.Errorf("%s: got %q, %q, %q", name, f.Texts, f.Unreadable, f.Exceeded)
		}
	}
	for _, file := range []string{"QlpoOTFBWSZTWVHWMXwAAAORgEAABgKYgCAAMQwIIPUyaDT6BJ4u5IpwoSCjrGL4", "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAJc29tZSB3b3JkcwAAAMxetMH/GmG5AAEiChUa4WcftvN9AQAAAAAEWVo="} {
		if f := read(string(must(base64.StdEncoding.DecodeString(file)))); joined(f.Texts) != "some words" || f.Unreadable != "" {
			t.Errorf("%s: got %q, %q", f.Format, f.Texts, f.Unreadable)
		}
	}
	if f := read("\x89PNG" + noise(5000) + docx(private)); !strings.Contains(joined(f.Texts), private) {
		t.Errorf("an archive after an image: got %q", f.Texts)
	}
}

func TestSheetsKeepTheirColumnsAndDates(t *testing.T) {
	f := read(zipped(zip.Deflate,
		"a", `<worksheet><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>plan</t></is></c><c t="s"><v>1</v></c></row>`+
			`<row><c r="A2" t="s"><v>2</v></c><c r="C2" s="1"><v>30748</v></c></row><row><c><v>7</v></c></row></worksheet>`,
		"b", `<sst><si><t>name</t></si><si><t>born</t></si><si><t>Roe, Jane</t></si></sst>`,
		"c", `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`))
	if got, want := joined(f.Texts), "name,plan,born\n\"Roe, Jane\",,1984-03-07\n7,,\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	for want, file := range unreadable {
		if got := read(file).Unreadable; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChanceAndProseMakeNoFile(t *testing.T) {
	data := []byte(noise(200_000))
	for at := range len(data) - 200 {
		if extract.Starts(data[at:at+200]) && read(string(data[at:at+200])).Unreadable != "" {
			t.Errorf("noise at %d is taken for an unreadable file", at)
		}
	}
	for _, text := range []string{"A PDF starts with %PDF-1.7 and a line break.", "Content-Type: text/plain\n\nhello", "x marks the spot, they said"} {
		if at := extract.Find([]byte(text)); at >= 0 {
			t.Errorf("%q has a file at %d", text, at)
		}
	}
}

func TestBombsAreRefused(t *testing.T) {
	deep := "some words"
	for range 12 {
		deep = gzipped(deep)
	}
	for name, file := range map[string]string{
		"wide": gzipped(strings.Repeat(gzipped(strings.Repeat("0", 1<<20)), 1000)),
		"deep": deep,
		"shared strings": zipped(zip.Deflate, "a", "<sst><si>"+strings.Repeat("x", 1<<20)+"</si></sst>",
			"b", "<worksheet>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 5000)),
	} {
		if read(file).Exceeded == "" {
			t.Errorf("%s: no limit was reached", name)
		}
	}
}

func FuzzReadingRepeatsAndNeverPanics(f *testing.F) {
	for _, form := range forms {
		f.Add([]byte(form(private)))
	}
	f.Add([]byte("%PDF-1.4\n1 0 obj<</Type/Page/Contents 2 0 R>>endobj 2 0 obj<<>>stream\nBT [(a\\051)-9<41>]TJ ET\nendstream"))
	f.Fuzz(func(t *testing.T, data []byte) {
		extract.Find(data)
		extract.HTML(data)
		first := read(string(data))
		if first.Unreadable == "a damaged file" {
			t.Error("a parser panicked")
		}
		if !reflect.DeepEqual(first, read(string(data))) {
			t.Error("a second reading differs")
		}
	})
}
