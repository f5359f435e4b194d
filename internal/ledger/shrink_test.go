package ledger

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

const format1Folder = "../cli/testdata/format1/stored/state"

func TestDiskSpaceIsGivenBack(t *testing.T) {
	for _, from := range []string{"nothing", "format 1"} {
		for how, free := range map[string]func(*state, *Ledger) error{
			"flow reset": func(_ *state, l *Ledger) error { return l.ResetFlow(t.Context(), "big") },
			"pruning": func(s *state, l *Ledger) error {
				s.wait(2 * time.Hour)
				return l.Tidy(t.Context(), time.Hour)
			},
		} {
			s := newState(t)
			if from == "format 1" {
				must(t, os.CopyFS(s.dir, os.DirFS(format1Folder)))
			}
			size := func() int64 {
				database, err1 := os.Stat(s.path(databaseFile))
				log, err2 := os.Stat(s.path(databaseFile + "-wal"))
				must(t, errors.Join(err1, err2))
				return database.Size() + log.Size()
			}
			l, other := s.open(), s.open()
			big := Record{Blocks: []Block{{Flow: "big", Data: make([]byte, 12<<20)}}}
			if how == "pruning" {
				big.Event.Reason = strings.Repeat("x", 4<<20)
			}
			add(t, l, big)
			add(t, other, Record{})
			before := size()
			must(t, free(s, l))
			if after := size(); before < 12<<20 || after > 2<<20 {
				t.Errorf("from %s, %s took %d bytes to %d", from, how, before, after)
			}
			add(t, other, Record{})
			add(t, l, Record{})
			_, err := other.Verify(t.Context())
			must(t, err)
		}
	}
}
