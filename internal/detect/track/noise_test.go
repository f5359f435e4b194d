package track

import (
	"fmt"
	"testing"
)

// BenchmarkFalseStops reads tables of invented customers, and logs how many unrelated
// messages and how many leaks are then stopped. Run it with -benchtime=1x.
func BenchmarkFalseStops(b *testing.B) {
	for _, megabytes := range []int{1, 10, 100} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			g, ix := newInvented(9), emptyIndex(testHasher)
			var rows [][]string
			for size := 0; size < megabytes*1e6; {
				var table string
				table, rows = g.customers(megabytes * 800)
				read(b, ix, textResult(table), size/1e4, "crm")
				size += len(table)
			}
			row := func() []string { return rows[g.IntN(len(rows))] }
			stopped := func(name string, n int, next func() string) string {
				count := 0
				for range n {
					if r := send(ix, next()); len(r.Matches) > 0 || r.Incomplete != "" {
						count++
					}
				}
				return fmt.Sprintf("%s %d/%d", name, count, n)
			}
			for b.Loop() {
				b.Log("false stops:",
					stopped("five-digit numbers", 1000, func() string { return fmt.Sprintf("The build has %d lines.", 10_000+g.IntN(90_000)) }),
					stopped("six-digit numbers", 1000, func() string { return fmt.Sprintf("The build has %d lines.", 100_000+g.IntN(900_000)) }),
					stopped("prices", 1000, func() string { return fmt.Sprintf("It costs %d.%02d.", g.IntN(10_000), g.IntN(100)) }),
					stopped("strangers' names", 1000, func() string { return "I am reading " + g.name() + " " + g.name() + "." }),
					stopped("prose", 200, func() string { return g.prose(2 << 10) }),
					stopped("vectors", 100, func() string { return g.numbers(1536, "%.8f,", 0.1) }),
					stopped("SVG paths", 100, func() string { return g.numbers(3000, "l%.3f ", 900) }),
					stopped("photos", 50, func() string { return g.photo(200 << 10) }))
				b.Log("catches:",
					stopped("email", 1000, func() string { return "Write to " + row()[3] }),
					stopped("id beside name", 1000, func() string { r := row(); return "Customer " + r[0] + " is " + r[1] + " " + r[2] + "." }),
					stopped("name alone", 1000, func() string { r := row(); return "Ask " + r[1] + " " + r[2] + "." }),
					stopped("id alone", 1000, func() string { return "It is " + row()[0] + "." }))
			}
		})
	}
}
