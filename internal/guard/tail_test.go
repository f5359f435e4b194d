package guard

import (
	"context"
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

type testGuard struct {
	*Guard
	policy *Policy
}

func (g testGuard) inspect(peer string, direction message.Direction, text string) *Inspection {
	m := &message.Message{Caller: message.Caller{Name: "local", Flow: "local"}, Peer: peer, Direction: direction, Kind: message.Data}
	m.Body = jsondoc.MustParse(fmt.Appendf(nil, `{"text":%q}`, text))
	return must(g.Inspect(context.Background(), g.policy, m, false))
}

// stallingGuard returns a guard whose caller has read an account's id. An event
// with the method "stall" holds up the rest of its commit until resumed.
func stallingGuard(t *testing.T) (_ testGuard, stalled, resume chan struct{}) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "crosswire.yaml")
	const peers = "servers: {crm: {command: [x], labels: [private]}, mail: {command: [x], labels: [outside]}}"
	must(0, os.WriteFile(file, []byte(peers), 0o600))
	stalled, resume = make(chan struct{}), make(chan struct{})
	l := must(ledger.Open(t.Context(), t.TempDir(), ledger.Options{Scratch: true, Appended: func(e ledger.Event) {
		if e.Method == "stall" {
			stalled <- struct{}{}
			<-resume
		}
	}}))
	t.Cleanup(func() { must(0, l.Close()) })
	g := testGuard{New(l), must(NewPolicy(must(config.Load(file, os.LookupEnv))))}
	read := g.inspect("crm", message.Response, "account_id: ACC-48213977")
	must(0, read.Commit(read.Record(true)))
	return g, stalled, resume
}

func TestASecondHalfIsRefusedWhileTheFirstWaitsForItsCommit(t *testing.T) {
	for second, want := range map[string]message.Action{"13977 is the rest": message.Deny, "55012 is the rest": message.Allow} {
		g, stalled, resume := stallingGuard(t)
		g.ledger.Begin(&ledger.Record{Event: ledger.Event{Method: "stall"}})
		<-stalled
		first, committed := g.inspect("mail", message.Request, "it starts ACC-482"), make(chan error)
		go func() { committed <- first.Commit(first.Record(true)) }()
		next := g.inspect("mail", message.Request, second)
		next.Release()
		close(resume)
		if err := <-committed; err != nil || first.Action != message.Allow || next.Action != want {
			t.Errorf("%q: the first half: %s, %v; then %s, want %s", second, first.Action, err, next.Action, want)
		}
	}
}

func TestAFailedCommitDoesNotFailCallsInspectedAfterIt(t *testing.T) {
	g, stalled, resume := stallingGuard(t)
	stall := func() { g.ledger.Begin(&ledger.Record{Event: ledger.Event{Method: "stall"}}) }
	send := func(text string, calls ledger.Tool) <-chan error {
		in, done := g.inspect("mail", message.Request, text), make(chan error, 1)
		r := in.Record(true)
		r.Calls = calls
		go func() { done <- in.Commit(r) }()
		g.flows.release(g.flows.acquire("local")) // it is queued
		return done
	}
	withheld := ledger.Tool{Peer: "mail", Name: "changed"}
	pin := ledger.Pin{Peer: withheld.Peer, PinKey: ledger.PinKey{Kind: message.ToolDefinition, Name: withheld.Name}, Pending: true}
	must(0, g.ledger.Append(&ledger.Record{Pins: []ledger.Pin{pin}}))

	stall()
	<-stalled
	stall()
	first := send("this one fails", withheld)
	resume <- struct{}{}
	<-stalled // in the first's commit
	stall()
	second := send("this one builds on it", ledger.Tool{})
	resume <- struct{}{}
	<-stalled // in the second's
	firstErr := <-first
	third := send("this one comes after the failure", ledger.Tool{})
	resume <- struct{}{}
	if secondErr, thirdErr := <-second, <-third; firstErr == nil || secondErr == nil || thirdErr != nil {
		t.Errorf("first: %v; second: %v; third: %v; want only the third committed", firstErr, secondErr, thirdErr)
	}
}
