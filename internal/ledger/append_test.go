package ledger

import (
	"errors"
	"testing"
	"time"

	"crosswire/internal/message"
)

// inOneCommit begins the records while another write holds the ledger, and returns their errors.
func inOneCommit(t *testing.T, l *Ledger, begin func() []*Commit) (errs []error) {
	t.Helper()
	var commits []*Commit
	must(t, l.db.write(t.Context(), func(*session) error {
		commits = begin()
		if !commits[0].Pending() {
			t.Error("a record was committed during another write")
		}
		return nil
	}))
	for _, c := range commits {
		errs = append(errs, c.Wait())
	}
	return errs
}

func TestACallToAWithheldToolFailsAloneWithWhatFollowsFromIt(t *testing.T) {
	l := newState(t).open()
	unpinned := func(tool Tool) Reliance { return Reliance{Pin: SeenPin{Tool: tool}} }
	send := Tool{"mail", "send"}
	changed := Pin{Peer: send.Peer, PinKey: PinKey{message.ToolDefinition, send.Name}, Digest: "2", Pending: true}
	errs := inOneCommit(t, l, func() []*Commit {
		before := l.Begin(&Record{Relies: unpinned(send)})
		listing := l.Begin(&Record{Pins: []Pin{changed}})
		call := l.Begin(&Record{Relies: unpinned(send)})
		return []*Commit{before, listing, call, l.Begin(&Record{After: call}), l.Begin(&Record{Relies: unpinned(Tool{"mail", "read"}), After: before})}
	})
	for i, want := range []error{nil, nil, ErrStale, ErrStale, nil} {
		if !errors.Is(errs[i], want) {
			t.Errorf("record %d: %v, want %v", i, errs[i], want)
		}
	}
	if n, err := l.Verify(t.Context()); n != 3 || err != nil {
		t.Errorf("Verify = %d, %v", n, err)
	}
	must(t, l.ApprovePin(t.Context(), changed, false))
	add(t, l, Record{Relies: Reliance{Pin: SeenPin{send, PinState{Accepted: []string{"2"}}}}})
}

func TestTheLastTailOfACommitIsKeptForEachReceiver(t *testing.T) {
	l := newState(t).open()
	must(t, errors.Join(inOneCommit(t, l, func() (commits []*Commit) {
		for _, tail := range []Tail{{"f", "a", []byte("first")}, {"f", "b", []byte("other")}, {"f", "a", []byte("last")}} {
			commits = append(commits, l.Begin(&Record{Tail: &tail, FlowIdle: time.Hour}))
		}
		return commits
	})...))
	for receiver, want := range map[string]string{"a": "last", "b": "other"} {
		if got, err := l.CatchUp(t.Context(), "f", new(Cursor), new(flowCopy), receiver); string(got) != want || err != nil {
			t.Errorf("tail for %s = %q, %v", receiver, got, err)
		}
	}
}
