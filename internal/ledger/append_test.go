package ledger

import (
	"errors"
	"slices"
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
		select {
		case <-commits[0].done:
			t.Error("a record was committed during another write")
		default:
		}
		return nil
	}))
	for _, c := range commits {
		errs = append(errs, c.Wait())
	}
	return errs
}

func TestACallToAWithheldToolFailsAlone(t *testing.T) {
	l := newState(t).open()
	unpinned := func(tool Tool) Reliance { return Reliance{Pin: SeenPin{Tool: tool}} }
	send := Tool{"mail", "send"}
	changed := Pin{Peer: send.Peer, PinKey: PinKey{message.ToolDefinition, send.Name}, Digest: "2", Pending: true}
	errs := inOneCommit(t, l, func() []*Commit {
		before := l.Begin(&Record{Relies: unpinned(send)})
		listing := l.Begin(&Record{Pins: []Pin{changed}})
		call := l.Begin(&Record{Relies: unpinned(send)})
		return []*Commit{before, listing, call, l.Begin(&Record{Relies: unpinned(Tool{"mail", "read"})})}
	})
	for i, want := range []error{nil, nil, ErrStale, nil} {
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

// appendToTail returns a Tail that adds text, unless that is "". It notes what it was given.
func appendToTail(receiver, text string, given *[]string) *Tail {
	return &Tail{"f", receiver, func(stored []byte) ([]byte, bool) {
		if given != nil {
			*given = append(*given, string(stored))
		}
		return []byte(string(stored) + text), text != ""
	}}
}

func TestEachRecordExtendsTheTailThatTheLastOneLeft(t *testing.T) {
	s := newState(t)
	l, given := s.open(), []string{}
	errs := inOneCommit(t, l, func() (commits []*Commit) {
		for _, sent := range [][2]string{{"a", "1"}, {"b", "2"}, {"a", ""}, {"a", "3"}} {
			commits = append(commits, l.Begin(&Record{Tail: appendToTail(sent[0], sent[1], &given), FlowIdle: time.Hour}))
		}
		return commits
	})
	add(t, s.open(), Record{Tail: appendToTail("a", "4", &given)})
	if want := []string{"", "", "1", "1", "13"}; !slices.Equal(given, want) || !errors.Is(errs[2], ErrStale) || errors.Join(errs[0], errs[1], errs[3]) != nil {
		t.Errorf("the tails were %q, want %q; errors: %v", given, want, errs)
	}
}
