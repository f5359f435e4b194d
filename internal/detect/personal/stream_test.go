package personal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/jsondoc"
	"crosswire/internal/proptest"
)

// streamed masks text as a stream. It also returns the most that was read between two writes.
func streamed(ctx context.Context, s Search, text string) (masked string, held int, _ error) {
	w := &meter{in: strings.NewReader(text), left: len(text)}
	err := s.Mask(ctx, Masker{Style: Tag}, w, w.in)
	return w.out.String(), w.most, err
}

type meter struct {
	in         *strings.Reader
	out        bytes.Buffer
	left, most int
}

func (m *meter) Write(p []byte) (int, error) {
	m.most, m.left = max(m.most, m.left-m.in.Len()), m.in.Len()
	return m.out.Write(p)
}

// atOnce masks one text or one JSON value in memory.
func atOnce(ctx context.Context, s Search, text string) string {
	m := Masker{Style: Tag}
	root, err := jsondoc.Parse([]byte(text), jsondoc.DefaultDepth)
	if err != nil || root.Kind() != jsondoc.Object && root.Kind() != jsondoc.Array {
		found, _ := s.Text(ctx, []byte(text))
		return string(m.Mask([]byte(text), found))
	}
	d, _ := s.JSON(ctx, root, Layout{})
	masked, _ := d.Mask(m, func(jsondoc.Value, Type) bool { return true })
	return strings.Replace(text, string(root.Raw()), string(masked.Raw()), 1)
}

// long repeats a unit, with its number in the place of #, for more than two chunks.
func long(unit string) string {
	var text strings.Builder
	for i := 0; text.Len() < 5*chunk/2; i++ {
		text.WriteString(strings.ReplaceAll(unit, "#", fmt.Sprint(i)))
	}
	return text.String()
}

func TestStreamMasksAsIfItHeldEverything(t *testing.T) {
	const prose = "Née # Ana Silva paid with 4111 1111 1111 1111. "
	for name, text := range map[string]string{
		"every case":      long(plain(strings.Join(cases(t), "\n")) + "\n"),
		"one line":        long(prose),
		"no spaces":       long("é#,a@x.org;"),
		"table":           "id,surname,note\r\n" + long("#,Day,\"two\r\nlines\"\r\n"),
		"old Mac table":   "id;surname\r" + long("#;Day\r"),
		"late table":      long(prose) + "\nid,surname\n1,Day\n",
		"log":             long("[#] a@x.org\n"),
		"array":           " [" + long(`{"id":#,"age":41,"name":{"first":"Hope"},"s":"\\\",]}"},`) + "1]\n",
		"array under key": `{"a":1,"name":{"last":[` + long(`"Day", `) + `"Day"]},"age":7}`,
		"object":          `{"a@x.org":{` + long(`"u#@x.org": {"surname": "Day"},`) + `"z":0}}`,
		"cut values":      `[` + long(`{"text":"1111 1111 is # and 4111 1111 "},`) + `{"text":"1111 1111"}]`,
		"long strings":    `{"age":7,"a":["` + long(`\"é\\ #\nAna Silva\n`) + `"],"b":"` + long(prose) + `","dob":"1990-01-02"}`,
		"JSON in string":  `{"a":"[` + long(`{\"age\":7,\"n\":#},`) + `0]"}`,
	} {
		got, held, err := streamed(t.Context(), Search{}, text)
		if want := atOnce(t.Context(), Search{}, text); err != nil || got != want || got == text {
			t.Errorf("%s: got %d bytes, %v, want %d other bytes", name, len(got), err, len(want))
		}
		if held > 2*chunk {
			t.Errorf("%s: held %d bytes", name, held)
		}
	}
}

func TestStreamKeepsTheColumnsOfALongRow(t *testing.T) {
	note := long("x")
	got, _, err := streamed(t.Context(), Search{}, "surname,note,age\nDay,"+note+",41\nHope,,7")
	if err != nil || got != "surname,note,age\n[PERSON_NAME],"+note+",[AGE]\n[PERSON_NAME],,[AGE]" {
		t.Errorf("got %.40q, %v", got, err)
	}
}

func TestStreamKeepsEscapedCharactersWhole(t *testing.T) {
	got, _, err := streamed(t.Context(), Search{}, `["`+long(`\ud83d\ude00\u00e9#`)+`"]`)
	if err != nil || got != `["`+strings.NewReplacer(`\ud83d\ude00`, "😀", `\u00e9`, "é").Replace(long(`\ud83d\ude00\u00e9#`))+`"]` {
		t.Errorf("got %.40q, %v", got, err)
	}
	if _, _, err := streamed(t.Context(), Search{}, `["`+long("x")); !errors.Is(err, ErrBrokenString) {
		t.Errorf("a string with no end: got %v", err)
	}
}

func TestWhatFollowsJSONLinesIsText(t *testing.T) {
	got, _, err := streamed(t.Context(), Search{}, "{\"age\":7}\r\n\n [{\"age\":8}]\r[]\n{\"age\":9, a@x.org")
	if want := "{\"age\":0}\r\n\n [{\"age\":0}]\r[]\n{\"age\":[AGE], [EMAIL_ADDRESS]"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

type nicknames struct{}

func (nicknames) Detect(_ context.Context, text []byte, _ []Type) (found []Finding, _ error) {
	for _, span := range regexp.MustCompile("zorb blat").FindAllIndex(text, -1) {
		found = append(found, Finding{Name, span[0], span[1]})
	}
	return found, nil
}

func TestStreamShowsRemoteDetectorsWholeValues(t *testing.T) {
	text := long("zorb blat, ")
	got, _, err := streamed(t.Context(), Search{Remote: []Detector{nicknames{}}}, text)
	if err != nil || got != strings.ReplaceAll(text, "zorb blat", "[PERSON_NAME]") {
		t.Errorf("got %.40q, %v", got, err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestEndlessRowIsRefused(t *testing.T) {
	err := Search{}.Mask(t.Context(), Masker{}, io.Discard, io.MultiReader(strings.NewReader("surname,note\nDay,"), endless{}))
	if !errors.Is(err, ErrUnitTooLong) {
		t.Errorf("got %v", err)
	}
}

// checkCopy holds that a stream with nothing to mask comes out as it went in.
func checkCopy(t interface{ Fatalf(string, ...any) }, text string) {
	if got, _, err := streamed(context.Background(), Search{Types: []Type{"NOTHING"}}, text); err != nil || got != text {
		t.Fatalf("%q: got %q, %v", text, got, err)
	}
}

func TestStreamLosesNoByteOfAnyJumble(t *testing.T) {
	piece := rapid.SampledFrom([]string{"{", "}", "[", "]", ",", ":", `"`, `\`, `"a"`, "1", " ", "\n", "\r", "é", "[1]\n", `{"a":`})
	proptest.Check(t, func(t *rapid.T) { checkCopy(t, strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")) })
}

func FuzzStream(f *testing.F) {
	f.Add("{\"a\":[1,\"\\\"\"]}\n[2] x")
	f.Fuzz(func(t *testing.T, text string) { checkCopy(t, text) })
}
