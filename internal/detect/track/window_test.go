package track

import (
	"strings"
	"testing"
)

func TestAValueIsFoundWhereverAWindowOfWordsEnds(t *testing.T) {
	ix := flow(t, body(`{"account_id":"ACC-48213977"}`))
	const value, other = "A C C 4 8 2 1 3 9 7 7", "A C C 9 0 4 1 7 7 3 5"
	for _, edge := range []int{windowWords - 2*marginWords, windowWords - marginWords, windowWords} {
		for before := edge - 12; before < edge+36; before += 6 {
			lead, rest := strings.Repeat("x ", before), strings.Repeat(" x", 4*marginWords)
			r := send(ix, lead+value+rest)
			if len(r.Matches) == 0 || r.Matches[0].Start < len(lead) || r.Matches[0].End != len(lead+value) {
				t.Errorf("after %d words: %s", before, describe(r))
			}
			if r := send(ix, lead+other+rest); len(r.Matches) > 0 {
				t.Errorf("another value after %d words: %s", before, describe(r))
			}
		}
	}
}
