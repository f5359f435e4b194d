package extract

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

// lzmaSample returns an archive that Python's zipfile wrote, and the data of its first member.
func lzmaSample(t testing.TB) (archive, member []byte) {
	archive, err := os.ReadFile("testdata/lzma.zip")
	if err != nil {
		t.Fatal(err)
	}
	return archive, archive[zipHeaderSize+len("a.csv") : nextZipMember(archive, 1)]
}

func TestLZMAMembersAreRead(t *testing.T) {
	var rows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rows, "%d,user%d@post.example\n", i*i, i%37)
	}
	archive, _ := lzmaSample(t)
	f := new(Reader).Read(archive)
	if got := string(bytes.Join(f.Texts, nil)); got != rows.String()+strings.Repeat("a", 100_000) || f.Unreadable+f.Exceeded != "" {
		t.Errorf("got %.200q, %q, %q", got, f.Unreadable, f.Exceeded)
	}
	if f := new(Reader).Read(archive[:300]); f.Unreadable != "a damaged zip archive" {
		t.Errorf("cut short: got %q", f.Unreadable)
	}
	if f := (&Reader{spent: freeBytes - 150_000}).Read(archive); f.Exceeded == "" {
		t.Error("an archive past the budget was read")
	}
}

func FuzzLZMAKeepsToItsLimit(f *testing.F) {
	_, member := lzmaSample(f)
	for at := range member {
		damaged := bytes.Clone(member)
		if damaged[at] ^= 0x55; at < 16 || at%64 == 0 {
			f.Add(damaged)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit, longestMatch = 4000, 273
		if out, _ := readLZMA(bytes.NewReader(data), limit); len(out) > limit+longestMatch {
			t.Errorf("got %d bytes", len(out))
		}
	})
}
