package decode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func turn(s string, how func(l, turned *Layer) bool) string {
	var turned Layer
	how(&Layer{Text: []byte(s)}, &turned)
	return string(turned.Text)
}

func TestTurnedTextIsFoundBesideRunsThatAreNotTurned(t *testing.T) {
	const secret = "445479451139093344547945113909334454"
	filler := b64(strings.Repeat("an ordinary sentence. ", 9))
	for _, hidden := range []string{
		turn(secret, reverse), turn(b64(secret), reverse), turn(b64(secret), rot13),
		turn(hex.EncodeToString([]byte(secret)), reverse), b64(turn(secret, reverse)),
	} {
		for _, gap := range []string{" ", "\n", "\x1f", "-"} {
			text, found := filler+gap+hidden+gap+filler, false
			new(Walker).Walk([]byte(text), func(l *Layer) {
				if at := bytes.Index(l.Text, []byte(secret)); at >= 0 {
					start, end := l.Span(at, at+len(secret))
					found = found || start >= len(filler) && end <= len(text)-len(filler) && end-start >= len(hidden)-1
				}
			})
			if !found {
				t.Errorf("%q between %q was not found in its place", hidden, gap)
			}
		}
	}
	new(Walker).Walk([]byte(filler), func(l *Layer) {
		if l.Encoding == "rot13" && len(l.Text) > 8 {
			t.Errorf("%d bytes of base64 were turned", len(l.Text))
		}
	})
}

func TestNoShortRunOfTextIsTakenForAWord(t *testing.T) {
	pieces := []string{"a", "Z", "7", " ", "\n", "é", "語", "😀", "\x00", "\x80", "\xc3"}
	g := rand.New(rand.NewPCG(3, 3))
	for range 20_000 {
		var data string
		for size := wholeText + g.IntN(6); len(data) < size; {
			data += pieces[g.IntN(len(pieces))]
		}
		if start, end := nextText([]byte(data), 0, max(wholeText, len(data)-2)); start == end {
			continue
		}
		r, text := &radixes[0], []byte("xyz"[:g.IntN(4)]+strings.TrimRight(b64(data), "="))
		if symbols, _ := r.read(nil, text, 0); r.plainWord(text, 0) > 0 || !r.mayBeText(symbols) {
			t.Fatalf("%q, which holds %q, was passed over", text, data)
		}
	}
}

func TestROT13ChangesOnlyLetters(t *testing.T) {
	text := []byte("a")
	for c := range 256 {
		text = append(text, byte(c), byte(255-c), 'z')
	}
	for i, c := range []byte(turn(string(text), rot13)) {
		if c != rotated[text[i]] {
			t.Fatalf("%q became %q", text[i], c)
		}
	}
}

func TestOneEscapeDoesNotMultiplyTheReadings(t *testing.T) {
	const secret = "the swordfish is kept in the second drawer"
	prose, long := strings.Repeat("many dull words in a row ", 2000), b64(strings.Repeat("~", 3000)+secret)
	escaped := func(s string) string { return fmt.Sprintf("%s%%%02X%s", s[:len(s)-9], s[len(s)-9], s[len(s)-8:]) }
	for _, hidden := range []string{
		escaped(turn(secret, rot13)), escaped(turn(secret, reverse)), turn(escaped(secret), reverse),
		turn(escaped(long), reverse), escaped(turn(long, rot13)),
	} {
		text, read, found := prose+"50% "+prose+hidden+" "+prose, 0, false
		new(Walker).Walk([]byte(text), func(l *Layer) {
			read += len(l.Text)
			if at := bytes.Index(l.Text, []byte(secret)); at >= 0 {
				start, end := l.Span(at, at+len(secret))
				found = start >= 2*len(prose) && end <= len(text)-len(prose)
			}
		})
		if !found || read > 5*len(text) {
			t.Errorf("%.40q: found in its place: %t, after %d readings", hidden, found, read/len(text))
		}
	}
}
