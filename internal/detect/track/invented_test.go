package track

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
)

// invented makes seeded private data in which no record repeats.
type invented struct {
	*rand.Rand
	filler, common []string
}

func newInvented(seed uint64) invented {
	return invented{rand.New(rand.NewPCG(seed, 0)), strings.Fields(fillerWords), strings.Fields(commonWords)}
}

func (g invented) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g invented) name() string {
	name := []string{g.pick("B", "D", "K", "L", "M", "R", "S", "T", "V", "Z")}
	for range 2 + g.IntN(2) {
		name = append(name, g.pick("a", "e", "i", "o", "u"), g.pick("b", "d", "k", "l", "m", "n", "r", "sk", "t", "v"))
	}
	return strings.Join(name, "")
}

func (g invented) sentence(words int) string {
	var s []string
	for range words {
		switch n := g.IntN(100); {
		case n < 45:
			s = append(s, g.pick(g.filler...))
		case n < 97:
			s = append(s, g.pick(g.common...))
		case n < 99:
			s = append(s, g.name()+" "+g.name())
		default:
			s = append(s, fmt.Sprint(g.IntN(1e6)))
		}
	}
	return "The " + strings.Join(s, " ") + ". "
}

func (g invented) record(format string) string {
	first, last := g.name(), g.name()
	return fmt.Sprintf(format, g.IntN(1e4), first, last, strings.ToLower(first+"."+last), 200+g.IntN(800), g.IntN(1e3), g.IntN(1e4),
		g.IntN(1e8), g.pick("active", "closed", "pending"), 1+g.IntN(12), 1+g.IntN(28), g.sentence(10))
}

const (
	jsonRecord = `{"id":%d,"name":"%s %s","email":"%s@example.com","phone":"%d-%03d-%04d","account_id":"ACC-%08d","status":"%s","created_at":"2024-%02d-%02dT09:00:00Z","note":"%s"},`
	csvRecord  = "%d,%s %s,%s@example.com,%d-%03d-%04d,ACC-%08d,%s,2024-%02d-%02dT09:00:00Z,%s\n"
)

func repeatTo(size int, next func() string) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(next())
	}
	return b.String()
}

func (g invented) records(size int) string {
	return "[" + repeatTo(size, func() string { return g.record(jsonRecord) }) + "{}]"
}

func (g invented) prose(size int) string {
	return repeatTo(size, func() string { return g.sentence(6+g.IntN(20)) + g.pick("", "", "", "\n\n") })
}

// cyrillic is prose with each letter moved to that alphabet.
func (g invented) cyrillic(size int) string {
	return strings.Map(func(r rune) rune {
		if isLetter(byte(r)) {
			return r - 'A' + 'А'
		}
		return r
	}, g.prose(size*5/9))
}

// hostile returns texts of about size bytes that are meant to be slow to read.
func hostile(size int) map[string]string {
	g := newInvented(4)
	repeat := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	nested := g.prose(size / 4)
	for range 4 {
		nested = base64.StdEncoding.EncodeToString([]byte(nested))
	}
	return map[string]string{
		"nested":      nested,
		"near-match":  repeat("4454 7945 1139 093 jane.roe@northwind.exampl "),
		"one-letter":  repeat("a"),
		"one-digit":   repeat("4"),
		"digits":      repeat("1-"),
		"glued":       repeat("x18432"),
		"spaced":      repeat("a "),
		"escapes":     repeat(`%5Cu0026amp;\`),
		"backslashes": repeat(`\`),
		"addresses":   repeat("a.a@"),
		"urls":        repeat("a://"),
		"assignments": repeat("name=a,"),
		"quotes":      repeat("\"a,b,c\n"),
		"blank-lines": repeat("a|b|c" + strings.Repeat("\n", 999)),
		"brackets":    repeat("[[[[[[[]\n"),
		"accents":     repeat("é\u200b\uFDFA"),
		"wide-gaps":   repeat("18" + strings.Repeat(" ", 999) + "432"),
	}
}
