package transport

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func TestLinesWithinTheLimitArriveAndOthersAreSkipped(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{2, 100, 3000, 65535, 65536, 65537, 200_000})
		limit, ending := size.Draw(t, "limit"), rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "ending")
		var lines []string
		for _, n := range rapid.SliceOfN(size, 1, 4).Draw(t, "sizes") {
			lines = append(lines, "<"+strings.Repeat("x", n-2)+">")
		}
		r := NewLineReader(iotest.HalfReader(strings.NewReader(strings.Join(lines, ending))), limit)
		for _, want := range lines {
			line, err := r.Next()
			_, tooLarge := errors.AsType[*TooLarge](err)
			ends := len(line) > 1 && len(line) <= 2*edgeBytes && line[0] == '<' && line[len(line)-1] == '>'
			if tooLarge != (len(want) > limit) || tooLarge && !ends || !tooLarge && string(line) != want {
				t.Fatalf("a line of %d bytes gave %d bytes and %v", len(want), len(line), err)
			}
		}
		if _, err := r.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("the end gave %v", err)
		}
	})
}

func TestLineEndSplitByTheBufferIsNotCounted(t *testing.T) {
	want := strings.Repeat("x", 65535)
	if line, err := NewLineReader(strings.NewReader(want+"\r\n"), len(want)).Next(); err != nil || string(line) != want {
		t.Errorf("got %d bytes and %v", len(line), err)
	}
}

func TestWrittenJSONTakesOneLine(t *testing.T) {
	var out strings.Builder
	if err := NewLineWriter(&out).Write(t.Context(), []byte("{\r\n}")); err != nil || out.String() != "{  }\n" {
		t.Errorf("wrote %q, %v", &out, err)
	}
}
