package fold

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func folded(s string) *Text {
	var t Text
	t.Reset([]byte(s))
	return &t
}

func TestSpellingsOfOneValueFoldAlike(t *testing.T) {
	for want, spellings := range map[string][]string{
		"janeroe42":          {"Jane Roe 42", "J-A-N-E_r.o.e\n4 2", "Ｊａｎｅ Ｒｏｅ ４２", "Jаnе Rое 42", "Ja\u200bne\u00ad Ro\u2060e\ufe0f 42", "Ja\u0301né Røe ٤٢", "𝐉𝐚𝐧𝐞 ⓡⓞⓔ ④²", "jane\xffroe42"},
		"strasse":            {"Straße", "STRASSE", "STRAẞE"},
		"иbah":               {"Иван", "ИВАН"},
		"\u1112\u1161\u11ab": {"한", "\u1112\u1161\u11ab"},
	} {
		for _, s := range spellings {
			if got := string(folded(s).Bytes); got != want {
				t.Errorf("%q folds to %q, want %q", s, got, want)
			}
		}
	}
}

func TestASCIIWordsAgreeWithAPattern(t *testing.T) {
	pattern := regexp.MustCompile(`[A-Za-z0-9]+`)
	proptest.Check(t, func(t *rapid.T) {
		s := rapid.StringMatching(`([[:ascii:]]|[A-Za-z0-9]{1,20})*`).Draw(t, "text")
		text, want := folded(s), pattern.FindAllString(s, -1)
		if len(text.Words) != len(want) {
			t.Fatalf("%d words, want %d", len(text.Words), len(want))
		}
		for i, w := range text.Words {
			var shape Shape
			for _, c := range []byte(want[i]) {
				shape |= asciiShape[c]
			}
			if asciiShape[want[i][0]] == Upper {
				shape |= Initial
			}
			if s[w.Start:w.End] != want[i] || string(text.Word(i)) != strings.ToLower(want[i]) || w.Shape != shape {
				t.Fatalf("word %d is %q, %+v; want %q", i, text.Word(i), w, want[i])
			}
		}
	})
}

func FuzzSpanHoldsItsWord(f *testing.F) {
	f.Add("Ja\u200bne, Ｒｏｅ ½ \xff한 ß")
	f.Fuzz(func(t *testing.T, s string) {
		text := folded(s)
		for i, w := range text.Words {
			start, end := text.Span(int(w.From), int(w.To))
			if again := folded(s[start:end]).Bytes; !bytes.Equal(again, text.Word(i)) {
				t.Fatalf("the span of %q folds to %q", text.Word(i), again)
			}
		}
	})
}

func TestWindowsAgreeWithFoldingByCharacter(t *testing.T) {
	pieces := []string{"a", "Z", "7", "@", "[", "`", "{", "/", ":", "\x10", " ", "é", "\u200b", "—", "\xff", "Word", "0123456789abcdefghijklmnopqrstuv"}
	g := rand.New(rand.NewPCG(1, 1))
	var got Text
	for range 20_000 {
		var want Text
		for range g.IntN(60) {
			want.Source = append(want.Source, pieces[g.IntN(len(pieces))]...)
		}
		for at := 0; at < len(want.Source); {
			at = want.anyWord(at)
		}
		if got.Reset(want.Source); string(got.Bytes) != string(want.Bytes) || !slices.Equal(got.Words, want.Words) {
			t.Fatalf("%q: got %q %v, want %q %v", want.Source, got.Bytes, got.Words, want.Bytes, want.Words)
		}
	}
}
