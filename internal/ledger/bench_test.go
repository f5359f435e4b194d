//go:build unix

package ledger

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"crosswire/internal/detect/cputime"
	"crosswire/internal/message"
)

// appendReads commits n events, 16 at a time, each with a block as of a 1 KB result.
func appendReads(b *testing.B, l *Ledger, n int) {
	for ; n > 0; n -= 16 {
		var last *Commit
		for range 16 {
			block := Block{Flow: "agent", Sender: "crm", Labels: message.Private, Data: make([]byte, 500), Size: 1}
			_, _ = rand.Read(block.Data) // never fails
			last = l.Begin(&Record{
				Event:  Event{Caller: "agent", Flow: "agent", Protocol: "mcp", Peer: "crm", Method: "tools/call", Action: message.Allow},
				Blocks: []Block{block}, FlowIdle: time.Hour, FlowSize: 1 << 30,
			})
		}
		if err := last.Wait(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkByLedgerSize shows that only reading all of a ledger depends on its size.
func BenchmarkByLedgerSize(b *testing.B) {
	dir, ctx, size := b.TempDir(), b.Context(), 0
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	l, err := Open(ctx, dir, Options{})
	check(err)
	defer func() { check(l.Close()) }()
	for _, events := range []int{32_000, 320_000} {
		appendReads(b, l, events-size)
		size = events
		for _, job := range []struct {
			name string
			run  func()
		}{
			{"open", func() {
				other, err := Open(ctx, dir, Options{})
				check(err)
				check(other.Close())
			}},
			{"latest-100", func() { _, _, err := l.Latest(ctx, 100, func(Event) bool { return true }); check(err) }},
			{"tidy", func() { check(l.Tidy(ctx, time.Hour)) }},
			{"verify", func() { _, err := l.Verify(ctx); check(err) }},
			{"append-16", func() { appendReads(b, l, 16); size += 16 }},
		} {
			b.Run(fmt.Sprintf("%d/%s", events, job.name), func(b *testing.B) { cputime.Measure(b, 0, func(int) { job.run() }) })
		}
	}
}
