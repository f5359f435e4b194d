//go:build unix

package screen

import (
	"slices"
	"strings"
	"testing"

	"crosswire/internal/detect/cputime"
)

func BenchmarkCheck(b *testing.B) {
	const prose = "The quarterly review covers hiring, the budget and what we learned from the launch. Most teams met their goals, " +
		"although the migration took 3 weeks longer than planned. Please read the summary before Thursday and add your comments.\n"
	const question = "Which job titles have the highest share of remote workers in each country?"
	nearMisses := strings.Join(slices.DeleteFunc(lines(b, "ordinary.txt"), func(s string) bool { return strings.Contains(strings.ToLower(s), "select") }), ".\n") + ".\n"
	for _, c := range []struct{ name, text string }{
		{"prose", strings.Repeat(prose, DefaultMaxBytes/len(prose))},
		{"question", question},
		{"near-misses", strings.Repeat(nearMisses, DefaultMaxBytes/len(nearMisses))},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := []byte(c.text)
			Check(text) // loads the rules
			cputime.Measure(b, len(text), func(int) {
				if v := Check(text); v.Blocked() {
					b.Fatal(v)
				}
			})
		})
	}
}
