package ledger

import (
	"errors"
	"testing"
	"time"

	"crosswire/internal/message"
)

func tasksOf(owner string) message.Scope {
	return message.Scope{Peer: "desk", Kind: "task", Owner: owner}
}

func TestAnIDIsTakenOverOnlyByALaterClaim(t *testing.T) {
	s := newState(t)
	first, second, began := s.open(), s.open(), s.now()
	s.wait(time.Second)
	for i, step := range []struct {
		owner, id, mark string
		asOf            time.Time
		want            string
	}{
		{"ann", "a", "c1", began, "a"},
		{"ann", "b", "c1", s.now(), "a"},
		{"bob", "c", "c1", began, ""},
		{"ann", "d", "c2", s.now(), "d"},
		{"bob", "e", "c2", s.now(), "e"},
	} {
		got, err := first.Own(t.Context(), tasksOf(step.owner), message.Owned{ID: step.id, PeerID: "1", Mark: step.mark}, step.asOf)
		seen, _ := second.Recognize(t.Context(), tasksOf(step.owner), "1")
		if got.ID != step.want || seen != got || errors.Is(err, message.ErrNotOwned) != (step.want == "") {
			t.Errorf("step %d: stored %+v, %v; another process sees %+v", i, got, err, seen)
		}
	}
	for _, id := range []string{"a", "d", "e", "1"} {
		if _, err := second.Resolve(t.Context(), tasksOf("ann"), id); !errors.Is(err, message.ErrNotOwned) {
			t.Errorf("ann resolves %q: %v", id, err)
		}
	}
}

func TestOwnershipLastsWhileItIsUsed(t *testing.T) {
	s := newState(t)
	l := s.open()
	_, err := l.Own(t.Context(), tasksOf("ann"), message.Owned{ID: "a", PeerID: "1"}, s.now())
	must(t, err)
	for _, idle := range []time.Duration{time.Hour, OwnerLifetime, OwnerLifetime, OwnerLifetime + ownerSlack} {
		s.wait(idle)
		must(t, l.Tidy(t.Context(), 0))
		if _, err := l.Resolve(t.Context(), tasksOf("ann"), "a"); errors.Is(err, message.ErrNotOwned) != (idle > OwnerLifetime) {
			t.Errorf("after %v: %v", idle, err)
		}
	}
}
