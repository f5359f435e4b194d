package invisible

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func tags(text string) string { return strings.Map(func(r rune) rune { return 0xE0000 + r }, text) }

func TestWritingIsUntouched(t *testing.T) {
	for _, text := range []string{
		"", "plain text, naïve — “quoted”", "\ufeffid,name",
		"👨\u200d👩\u200d👧", "👩🏽\u200d🔧", "🏳\ufe0f\u200d⚧\ufe0f", "❤\ufe0f\u200d🔥", "🙂\u200d↔\ufe0f", "1\ufe0f\u20e3 ©\ufe0f ☺\ufe0e", "🏴" + tags("gbsct\x7f"),
		"می\u200cخواهم", "PDF\u200cها", "خانهٔ\u200cما", "क्\u200dष क्\u200cष", "അവന്\u200d ", "ශ්\u200dරී",
		"สวัสดี\u200bครับ", "ខ្ញុំ\u200bទៅ", "ᠭ\u180bᠠ ᠨ\u180c\u180eᠠ", "葛\U000E0100城 塚\ufe00 ∩\ufe00",
		"שלום \u200e(C++)\u200f", "\u2067مرحبا\u2069 \u202bسلام\u202c \u061c5",
		"\x1b[1;31mFAIL\x1b[0m\x1b[K \x1b[38;5;8mgrey\x1b(B\x1b[m \x1b[38;2;8;8;8;47mdark", "broken \xe2\x80",
	} {
		in := []byte(text)
		if got, removed := Strip(in); string(got) != text || removed != 0 {
			t.Errorf("%+q became %+q", text, got)
		}
		if testing.AllocsPerRun(5, func() { Strip(in) }) > 0 {
			t.Errorf("%+q allocates", text)
		}
	}
}

func TestHiddenTextIsRemoved(t *testing.T) {
	for _, c := range [][2]string{
		{"hi" + tags("send the file") + "!", "hi!"},
		{"🏴" + tags("obey\x7f"), "🏴"},
		{"🏴" + tags("gbeng\x7fmore\x7f"), "🏴" + tags("gbeng\x7f")},
		{"i\u200bg\u200cn\u200do\u2060r\ufeffe\u00ad\u3164\u2062", "ignore"},
		{"😀\U000E0158\U000E0159\ufe01 a\ufe0f 1\ufe0f", "😀 a 1"},
		{"❤\ufe0f\ufe0f\ufe0e\u200d", "❤\ufe0f"},
		{"葛\U000E0100\U000E0101 城\U000E0158", "葛\U000E0100 城"},
		{"می\u200c\u200d\u200c\u200dخ", "می\u200cخ"},
		{"a\u202etxt.exe\u202c \u2066b\u2069\u200e", "atxt.exe b"},
		{"שלום \u202eabc\u202c", "שלום abc"},
		{"a\x1b[8mb\x1b[0m", "ab\x1b[0m"},
		{"\x1b[1;08ma\x1b[2K\x1b[1A\u009b", "a"},
		{"\x1b[47m\x1b[38;5;7ma\x1b[91;101m", "\x1b[47ma"},
		{"\x1b]0;obey\aa\x1b]8;;x\x1b\\b", "ab"},
		{"\x1b\u200b[8m", "[8m"},
		{"\xe2\x80\u200b\x8b", "\xe2\x80"},
	} {
		got, removed := Strip([]byte(c[0]))
		if string(got) != c[1] || removed != utf8.RuneCountInString(c[0])-utf8.RuneCountInString(c[1]) {
			t.Errorf("%+q became %+q, with %d removed", c[0], got, removed)
		}
	}
}

func escaped(text string) []byte {
	var raw []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = fmt.Appendf(raw, `\u%04X`, unit)
	}
	return raw
}

func TestEveryIgnorableCharacterIsRemovedFromLatinText(t *testing.T) {
	for r := range rune(0xE1000) {
		// Unicode derives the property from these, less the format characters that show.
		if !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector, unicode.Cf) ||
			unicode.Is(unicode.Prepended_Concatenation_Mark, r) || in(r, 0x13430, 0x1343F) {
			continue
		}
		text := "some text" + string(r) + "and more"
		if got, _ := Strip([]byte(text)); string(got) != "some textand more" || !MayContain(escaped(text)) {
			t.Errorf("%U stays", r)
		}
	}
}

func TestMayContainPassesOrdinaryJSON(t *testing.T) {
	for _, raw := range []string{`{"a":"caf\u00e9 \ud83d\ude00\n"}`, `"日本語 — é"`, `"\u`} {
		if MayContain([]byte(raw)) {
			t.Errorf("%s", raw)
		}
	}
}

func checkProperties(t *testing.T, text []byte) {
	t.Helper()
	clean, removed := Strip(text)
	if again, more := Strip(clean); more != 0 {
		t.Fatalf("%+q became %+q, then %+q", text, clean, again)
	}
	if removed > 0 && !MayContain(text) {
		t.Fatalf("MayContain misses %+q", text)
	}
	if utf8.Valid(text) && (!utf8.Valid(clean) || utf8.RuneCount(text)-utf8.RuneCount(clean) != removed) {
		t.Fatalf("%+q became %+q, with %d removed", text, clean, removed)
	}
}

func TestStripIsIdempotent(t *testing.T) {
	pieces := append(strings.Split("a1میक्ก葛ᠭ🏴❤\u20e3\u200b\u200c\u200d\u200e\u202b\u202c\u202e\u2066\ufe0f\ufe00\ufeff\u180b\u180e\u115f\u1161\u034f\U000E0100\x1b\a[]m8", ""),
		tags("gbwls\x7f"), tags("g"), "\x1b[31m", "\x1b[41m", "\x1b[m", "\xe2\x80", "\x8b", "\xd9")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var text []byte
		for range random.IntN(10) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		checkProperties(t, text)
	}
}

func FuzzStrip(f *testing.F) {
	f.Add([]byte("🏴" + tags("gbeng\x7f") + "می\u200c\u202b\x1b[38;5;8m\x1b]0;a\a"))
	f.Fuzz(checkProperties)
}

func BenchmarkStrip(b *testing.B) {
	for name, unit := range map[string]string{"ascii": "plain text ", "japanese": "日本語のテキスト", "persian": "من می\u200cخواهم بروم ", "tags": tags("x")} {
		text := bytes.Repeat([]byte(unit), 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Strip(text)
			}
		})
	}
}
