package ledger

import (
	"strings"
	"testing"
	"time"

	"crosswire/internal/message"
)

func TestFlowsInheritWithoutMixingConversations(t *testing.T) {
	s := newState(t)
	l := s.open()
	read := func(flow, text string) {
		s.wait(time.Second)
		add(t, l, Record{Blocks: []Block{{Flow: flow, Labels: message.Private, Data: []byte(text), Size: 1}}})
	}
	want := func(flow, parent string, room int64, want string) {
		t.Helper()
		must(t, l.Inherit(t.Context(), message.Caller{Name: "ann", Flow: flow, Parent: parent}, FlowLimits{Idle: time.Hour, Size: room}))
		id, _, err := l.FlowEnd(t.Context(), flow)
		must(t, err)
		blocks, err := l.Blocks(t.Context(), id, 0)
		must(t, err)
		var got []string
		for _, b := range blocks {
			if b.Dropped {
				b.Data = []byte("dropped")
			}
			got = append(got, string(b.Data))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s holds %q, want %q", flow, got, want)
		}
	}
	read("ann/2", "two")
	read("ann/1", "one")
	read("ann", "bare")
	read("ann/all secrets", "key")
	read("ann0/1", "another's")
	want("ann", "", 100, "bare two one")
	want("ann/1", "", 100, "one bare")
	want("ann/fork", "1", 100, "one bare")
	read("ann/1", "later")
	want("ann/fork", "1", 100, "one bare")
	want("ann/small", "1", 7, "one bare dropped")
	must(t, l.ResetFlow(t.Context(), "ann/small"))
	want("ann/next", message.UnknownParent, 100, "two one bare later")
	read("ann", "two") // now read unnamed as well
	l = s.open()
	want("ann/1", "", 100, "one bare later two")
}
