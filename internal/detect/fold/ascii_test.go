package fold

import (
	"slices"
	"strings"
	"testing"
)

func TestLongWordsFoldAsTheyDoACharacterAtATime(t *testing.T) {
	for size := window - 2; size < 3*window+2; size++ {
		for _, ends := range [][2]string{{"a", ""}, {"A", "7 b"}, {"7", "Q."}, {"a", "é x"}, {"a", "\u200bb"}} {
			src := []byte(strings.Repeat(ends[0], size) + ends[1])
			var got Text
			got.Reset(src)
			want := Text{Source: src}
			for at := 0; at < len(src); {
				at = want.anyWord(at)
			}
			if string(got.Bytes) != string(want.Bytes) || !slices.Equal(got.Words, want.Words) {
				t.Fatalf("%q: got %v, want %v", src, got.Words, want.Words)
			}
		}
	}
}
