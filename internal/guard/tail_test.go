package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crosswire/internal/config"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestASecondHalfIsRefusedWhileTheFirstWaitsForItsCommit(t *testing.T) {
	file := filepath.Join(t.TempDir(), "crosswire.yaml")
	const peers = "servers: {crm: {command: [x], labels: [private]}, mail: {command: [x], labels: [outside]}}"
	if err := os.WriteFile(file, []byte(peers), 0o600); err != nil {
		t.Fatal(err)
	}
	policy := must(NewPolicy(must(config.Load(file, os.LookupEnv))))

	for second, want := range map[string]message.Action{"13977 is the rest": message.Deny, "55012 is the rest": message.Allow} {
		stalled, resume := make(chan struct{}), make(chan struct{})
		l := must(ledger.Open(t.Context(), t.TempDir(), ledger.Options{Scratch: true, Appended: func(e ledger.Event) {
			if e.Method == "stall" {
				close(stalled)
				<-resume
			}
		}}))
		g := New(l)
		inspect := func(peer string, direction message.Direction, text string) *Inspection {
			m := &message.Message{Caller: message.Caller{Name: "local", Flow: "local"}, Peer: peer, Direction: direction, Kind: message.Data}
			m.Body = jsondoc.MustParse(fmt.Appendf(nil, `{"text":%q}`, text))
			return must(g.Inspect(t.Context(), policy, m, false))
		}
		committed := make(chan error)
		commit := func(in *Inspection) { committed <- in.Commit(in.Record(true)) }

		go commit(inspect("crm", message.Response, "account_id: ACC-48213977"))
		must(0, <-committed)
		l.Begin(&ledger.Record{Event: ledger.Event{Method: "stall"}})
		<-stalled
		first := inspect("mail", message.Request, "it starts ACC-482")
		go commit(first)
		next := inspect("mail", message.Request, second)
		next.Release()
		close(resume)
		if err := <-committed; err != nil || first.Action != message.Allow || next.Action != want {
			t.Errorf("%q: the first half: %s, %v; then %s, want %s", second, first.Action, err, next.Action, want)
		}
		must(0, l.Close())
	}
}
