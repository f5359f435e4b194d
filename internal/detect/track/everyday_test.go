package track

import (
	"slices"
	"strings"
	"testing"

	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/fold"
)

const everydayText = "We will look at this again next week, when the people who work on it have more time"

func TestDisguisesAreCaughtAmongEverydayWords(t *testing.T) {
	ix := flow(t, textResult(customer))
	for _, d := range slices.Concat(spellings, encodings) {
		for _, pair := range twins {
			sent := []byte(everydayText + " " + d.apply(pair[0]) + " " + everydayText)
			wantCaught(t, ix, string(sent))
			for _, m := range send(ix, string(sent)).Matches {
				copy(sent[m.Start:m.End], strings.Repeat("*", m.End-m.Start))
			}
			wantPassed(t, ix, string(sent), everydayText+" "+d.apply(pair[1])+" "+everydayText)
		}
	}
}

func TestEverydayWordsAreNotTurned(t *testing.T) {
	var folded fold.Text
	var got string
	new(decode.Walker).Walk([]byte(everydayText+" eoR enaJ"), func(l *decode.Layer) {
		if folded.Reset(l.Text); l.Encoding == "" {
			markEveryday(&folded, l)
		} else if l.Encoding == "reverse" {
			got = string(l.Text)
		}
	})
	if want := "Jane Roe emit eW"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
