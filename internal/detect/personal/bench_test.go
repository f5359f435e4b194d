//go:build unix

package personal

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"crosswire/internal/detect/cputime"
)

func BenchmarkMask(b *testing.B) {
	const prose = "The quarterly review covers hiring, the budget and what we learned from the launch. Most teams met their goals, " +
		"although the migration took 3 weeks longer than planned. Please read the summary before Thursday and add your comments.\n"
	record, _ := json.Marshal(map[string]any{"id": 48213, "status": "open", "subject": "The printer is out of toner", "email": "ana@example.org", "total": 12.5})
	for _, c := range []struct{ name, text string }{
		{"prose", strings.Repeat(prose, 4) + "Ask Ingrid Meulen on +44 20 7946 0958.\n"},
		{"records", string(record) + "\n"},
		{"dense", plain(strings.Join(cases(b), "\n"))},
	} {
		text := bytes.Repeat([]byte(c.text), 1<<20/len(c.text))
		b.Run(c.name, func(b *testing.B) {
			Find(text) // loads the word lists
			cputime.Measure(b, len(text), func(int) { Masker{}.Mask(text, Find(text)) })
		})
	}
}
