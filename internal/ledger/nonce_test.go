package ledger

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestANonceIsUsedOnceAcrossProcessesAndThenExpires(t *testing.T) {
	s := newState(t)
	until := s.now().Add(time.Minute)
	use := func(l *Ledger, caller string) bool {
		first, err := l.UseNonce(t.Context(), caller, "n", until)
		if err != nil {
			t.Error(err)
		}
		return first
	}
	var firsts atomic.Int64
	var racing sync.WaitGroup
	for _, l := range []*Ledger{s.open(), s.open()} {
		for range 4 {
			racing.Go(func() {
				if use(l, "ann") {
					firsts.Add(1)
				}
			})
		}
	}
	racing.Wait()
	l := s.open()
	must(t, l.Tidy(t.Context(), 0))
	if firsts.Load() != 1 || use(l, "ann") || !use(l, "bob") {
		t.Errorf("%d uses were the first", firsts.Load())
	}

	s.wait(time.Minute)
	must(t, l.Tidy(t.Context(), 0))
	var left int
	must(t, l.db.read(t.Context(), func(tx *session) error { return tx.one(`SELECT count(*) FROM nonces`, nil, &left) }))
	if left != 0 || use(l, "ann") {
		t.Errorf("%d nonces are left, or a forgotten one counts as new", left)
	}
}
