package extract_test

import (
	"slices"
	"strings"
	"testing"

	"crosswire/internal/detect/credential"
	"crosswire/internal/detect/decode"
	"crosswire/internal/detect/extract"
)

// wantTracked checks that sent is stopped after text was read, and that its twin passes.
func wantTracked(t *testing.T, text, sent, twin string) {
	t.Helper()
	send := afterReading(text)
	if len(send(sent).Matches) == 0 {
		t.Errorf("after reading %.80q, %.80q got out", text, sent)
	}
	if !passes(send(twin)) {
		t.Errorf("after reading %.80q, %.80q was stopped", text, twin)
	}
}

var colourings = []func(string) string{
	func(s string) string { return "\x1b[36m" + s + "\x1b[0m" },
	func(s string) string { return "\x1b[1m" + s + "\x1b(B\x1b[m" },
	func(s string) string { return "\x1b[1;38;2;255;255;255;48;2;100;100;100m" + s + "\x1b[0m" },
	func(s string) string { return "\x1b[01;31m\x1b[K" + s[:2] + "\x1b[m\x1b[K" + s[2:] },
}

func TestColouredValuesAreTrackedBothWays(t *testing.T) {
	for _, colour := range colourings {
		for value, twin := range map[string]string{"ro77@post.example": "help@post.example", "583920174": "583920175", "Renée Okwuosa": "Build passed"} {
			wantTracked(t, "found "+colour(value), value, colour(twin))
			wantTracked(t, "found "+value, colour(value), colour(twin))
			wantTracked(t, b64("we have found "+colour(value)), value, twin)
			wantTracked(t, "found "+value, b64("we have found "+colour(value)), b64("we have found "+colour(twin)))
		}
		wantTracked(t, colour("date_of_birth")+": 1984-03-07", "March 7, 1984", "March 8, 1984")
	}
}

func TestAListWithNULsIsTracked(t *testing.T) {
	wantTracked(t, b64("ro77@post.example\x00km12@post.example\x00"), "km12@post.example", "help@post.example")
}

func TestColouredCredentialsAreFound(t *testing.T) {
	token := "ghp_" + "k3Vb9QeLa7Td1MhR5cUf8NgS2jPi6OdK4bQe"
	holds := func(text []byte) bool {
		return slices.ContainsFunc(credential.Find(text), func(m credential.Match) bool { return string(text[m.Start:m.End]) == token })
	}
	for _, colour := range colourings {
		for value, want := range map[string]bool{token: true, "ghp_ starts a token": false} {
			text, sent := []byte(colour(value)), false
			new(decode.Walker).Walk(text, func(l *decode.Layer) { sent = sent || holds(l.Text) })
			if read := slices.ContainsFunc(decode.Contents(new(extract.Reader), text), holds); sent != want || read != want {
				t.Errorf("%q: found going out %v, coming in %v", text, sent, read)
			}
		}
	}
}

func TestMaskingKeepsColoursAndReadsSmallLetters(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1m4556737586899855\x1b[0m paid":        "\x1b[1m****************\x1b[0m paid",
		"\x1b[36mro77@post.example\x1b[0m":           "\x1b[36m*****************\x1b[0m",
		"card 4556\x1b[31m7375\x1b[m86899855":        "card " + strings.Repeat("*", 24),
		"\x1b[1;32m12 passed\x1b[0m":                 "\x1b[1;32m12 passed\x1b[0m",
		"name,size\nwojtek brzezicki,4\n":            "name,size\n****************,4\n",
		"name,size\nnginx,4\nkube-apiserver,2\n":     "name,size\nnginx,4\nkube-apiserver,2\n",
		"name,size\nblue chair,4\nnginx server,12\n": "name,size\nblue chair,4\nnginx server,12\n",
	} {
		if got := masked(t, text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOlderCharacterSetsAreTrackedBothWays(t *testing.T) {
	const twin = "name,city\r\nK\xe4sebr\xf6tchen,K\xf6ln\r\n"
	for _, rows := range []int{1, 200} {
		western := "name,city\r\n" + strings.Repeat("J\xfcrgen M\xfcller,K\xf6ln\r\n", rows)
		wantTracked(t, b64(western), "Jürgen Müller", "Jürgen kommt")
		wantTracked(t, `{"name":"Jürgen Müller"}`, b64(western), b64(twin))
		for _, cell := range []string{"\x8eR\x93c\x91\xbe\x98Y", "\xc8\xe2\xe0\xed\xee\xe2 "} { // Shift-JIS and Windows-1251
			table := strings.Repeat(strings.Repeat(cell, 8)+","+cell+",7\r\n", rows) + cell + ",jm88@post.example,8\r\n"
			wantTracked(t, b64(table), "jm88@post.example", "help@post.example")
			wantTracked(t, "jm88@post.example", b64(table), b64(strings.ReplaceAll(table, "jm88", "help")))
		}
	}
}

func TestNoiseIsSeldomTakenForText(t *testing.T) {
	data := []byte(noise(4 << 20))
	for _, size := range []int{18, 32, 48, 96} {
		taken := 0
		for piece := range slices.Chunk(data[:len(data)/size*size], size) {
			if decode.IsText(piece) {
				taken++
			}
		}
		if pieces := len(data) / size; taken > pieces/5000 {
			t.Errorf("%d of %d random pieces of %d bytes were taken for text", taken, pieces, size)
		}
	}
}
