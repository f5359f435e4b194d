package engine

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"crosswire/internal/message"
)

func manyOf(unit string, count int) string { return "[" + strings.Repeat(unit+",", count) + "0]" }

func TestAwkwardMessagesAllocateInProportion(t *testing.T) {
	const count = 100_000
	longKey := `{"` + strings.Repeat("k-", 4096) + `":`
	for _, c := range []struct {
		name, config, line string
		action             message.Action
	}{
		{"numbers", "", `mail > {"a":` + manyOf("7", count) + "}", message.Allow},
		{"words", "", "mail > " + strings.Repeat("a b ", 4*count), message.Allow},
		{"escapes", "", "mail > %25252541 " + strings.Repeat("; ", 4*count), message.Allow},
		{"a row", "", "crm < " + strings.Repeat("1,", 4*count), message.Allow},
		{"invisible", "", `web < {"a":` + manyOf("\"a\u200b\"", count) + "}", message.Mask},
		{"a long key going out", "", "mail > " + longKey + manyOf(`"a.b"`, count) + "}", message.Allow},
		{"a long key coming in", "", "web < " + longKey + manyOf(`"a.b"`, count) + "}", message.Allow},
		{"arguments", rule("size(args.a) > 0", message.Hold), `files > {"a":` + manyOf(`{"a":1}`, count) + "}", message.Hold},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, m := newTable(t, c.config), messageOf(c.line)
			if c.config == "" {
				b.play(messageOf(readRecord))
				b.play(messageOf(readPage))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			d := b.play(m)
			runtime.ReadMemStats(&after)
			if d.Action != c.action {
				t.Errorf("got %s (%s), want %s", d.Action, d.Reason, c.action)
			}
			if got, size := int(after.TotalAlloc-before.TotalAlloc), len(c.line); got > 16<<20+30*size { // garbage counts too
				t.Errorf("allocated %d bytes, %d times the message", got, got/size)
			}
		})
	}
}

func TestEveryOneOfVeryManyFindingsIsJudgedAndMasked(t *testing.T) {
	const count = 25_000
	for _, c := range []struct{ peer, leaf, gone string }{
		{"web", "\"a\u200bb\"", "\u200b"},
		{"people", `"a.b@corp.example"`, "a.b@"},
		{"people", `"[\"a.b@corp.example\"]"`, "a.b@"},
	} {
		line := fmt.Sprintf(`%s < {"a":%s,"last":%s,"z":%[3]s}`, c.peer, manyOf(c.leaf, count), c.leaf)
		d := newTable(t, "").play(messageOf(line))
		if left := strings.Count(string(d.Body.Raw()), c.gone); d.Action != message.Mask || left > 0 || d.Body.Get("a").Len() != count+1 || len(d.Findings) > count/10 {
			t.Errorf("%s: %s, with %d findings and %d values left", c.leaf, d.Action, len(d.Findings), left)
		}
		d = newTable(t, rule(`finding.key == "last"`, message.Allow)).play(messageOf(line))
		if strings.Count(string(d.Body.Raw()), c.gone) != 1 || string(d.Body.Get("last").Raw()) != c.leaf {
			t.Errorf("%s: a rule that spares one leaf left %s", c.leaf, d.Body.Get("last").Raw())
		}
	}
}
