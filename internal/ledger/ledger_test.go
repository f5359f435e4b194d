package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosswire/internal/message"
)

// A state is a folder or a database, with a clock that the test moves.
type state struct {
	t       *testing.T
	dir     string // or a URL
	elapsed atomic.Int64
}

func newState(t *testing.T) *state {
	if onPostgres != nil {
		return &state{t: t, dir: onPostgres.URL("postgres", onPostgres.NewDatabase(t))}
	}
	return &state{t: t, dir: filepath.Join(t.TempDir(), "a state?#%")}
}

func (s *state) now() time.Time { return time.Unix(1_800_000_000, s.elapsed.Load()) }

func (s *state) wait(d time.Duration) { s.elapsed.Add(int64(d)) }

func (s *state) open() *Ledger {
	s.t.Helper()
	l, err := Open(s.t.Context(), s.dir, Options{Scratch: true, Now: s.now})
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, l.Close()) })
	return l
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, l *Ledger, r Record) string {
	t.Helper()
	r.FlowIdle, r.FlowSize = time.Hour, 100
	must(t, l.Append(&r))
	return r.Event.ID
}

func run(t *testing.T, l *Ledger, script string) {
	t.Helper()
	_, err := l.db.pool.ExecContext(t.Context(), script)
	must(t, err)
}

func TestProcessesThatStartTogetherShareOneChain(t *testing.T) {
	s := newState(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			l, err := Open(t.Context(), s.dir, Options{Scratch: true})
			if err != nil {
				t.Error(err)
				return
			}
			var appends sync.WaitGroup
			for range 25 {
				appends.Go(func() {
					if err := l.Append(&Record{}); err != nil {
						t.Error(err)
					}
				})
			}
			appends.Wait()
			if err := l.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if n, err := s.open().Verify(t.Context()); n != 100 || err != nil {
		t.Errorf("Verify = %d, %v", n, err)
	}
}

func TestStateIsOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	s := newState(t)
	add(t, s.open(), Record{})
	entries, err := os.ReadDir(s.dir)
	must(t, err)
	paths := []string{s.dir}
	for _, e := range entries {
		paths = append(paths, filepath.Join(s.dir, e.Name()))
	}
	if len(paths) != 6 {
		t.Errorf("the state holds %q", paths)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s: mode %v, %v", path, info.Mode(), err)
		}
	}
}

func TestUnusableStateIsRefusedUntouched(t *testing.T) {
	for want, damage := range map[string]func(*Ledger, string) error{
		"is missing": func(_ *Ledger, key string) error { return os.Remove(key) },
		"is damaged": func(_ *Ledger, key string) error { return os.WriteFile(key, []byte("x"), 0o600) },
		"is not the key": func(_ *Ledger, key string) error {
			return os.WriteFile(key, []byte(secretPrefix+strings.Repeat("0", 64)), 0o600)
		},
		"upgrade crosswire": func(l *Ledger, _ string) error {
			_, err := l.db.pool.ExecContext(t.Context(), `PRAGMA user_version = 99`)
			return err
		},
	} {
		s := newState(t)
		l := s.open()
		add(t, l, Record{})
		key, err := os.ReadFile(filepath.Join(s.dir, secretFile))
		must(t, errors.Join(err, damage(l, filepath.Join(s.dir, secretFile))))
		if _, err := Open(t.Context(), s.dir, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		must(t, os.WriteFile(filepath.Join(s.dir, secretFile), key, 0o600))
		if n, err := l.Verify(t.Context()); n != 1 || err != nil {
			t.Errorf("%s: afterwards Verify = %d, %v", want, n, err)
		}
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	const swap = `UPDATE events SET position = -position WHERE position IN (2, 3); UPDATE events SET position = 5 + position WHERE position < 0`
	const cut = `DELETE FROM events WHERE position = 5; UPDATE chain SET last = 4, last_hash = (SELECT hash FROM events WHERE position = 4)`
	for script, want := range map[string]string{
		`UPDATE events SET body = replace(body, 'deny', 'allow') WHERE position = 3`: "position 3, was edited",
		`UPDATE events SET id = 'other' WHERE position = 2`:                          "position 2, was edited",
		`DELETE FROM events WHERE position = 1`:                                      "removed",
		`DELETE FROM events WHERE position = 3`:                                      "removed",
		`DELETE FROM events WHERE position = 5`:                                      "removed",
		`DELETE FROM events`:                                                         "removed",
		swap:                                                                         "position 2, was edited or moved",
		cut:                                                                          "first and last event was changed",
	} {
		s := newState(t)
		l := s.open()
		for range 5 {
			add(t, l, Record{Event: Event{Action: message.Deny}})
		}
		run(t, l, script)
		for _, when := range []string{"at once", "after more events and tidying"} {
			if _, err := l.Verify(t.Context()); !errors.As(err, new(*Broken)) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %s: got %v, want %q", script, when, err, want)
			}
			s.wait(2 * time.Hour)
			add(t, l, Record{})
			if err := l.Tidy(t.Context(), time.Hour); !errors.As(err, new(*Broken)) {
				t.Errorf("%s: Tidy = %v", script, err)
			}
		}
	}
}

func TestRetentionKeepsTheRestVerifiable(t *testing.T) {
	s := newState(t)
	l := s.open()
	var appends sync.WaitGroup
	for range pageSize + 5 {
		appends.Go(func() {
			if err := l.Append(&Record{}); err != nil {
				t.Error(err)
			}
		})
	}
	appends.Wait()
	s.wait(2 * time.Hour)
	kept := add(t, l, Record{})
	for retention, want := range []int64{pageSize + 6, 1} {
		must(t, l.Tidy(t.Context(), time.Duration(retention)*time.Hour))
		var last string
		_, err := l.Events(t.Context(), 0, func(e Event) error { last = e.ID; return nil })
		must(t, err)
		if n, err := l.Verify(t.Context()); n != want || err != nil || last != kept {
			t.Errorf("retention %dh: Verify = %d, %v; last event %s", retention, n, err, last)
		}
		if events, end, err := l.Latest(t.Context(), 2*pageSize, func(Event) bool { return true }); int64(len(events)) != want || end != pageSize+6 || err != nil {
			t.Errorf("retention %dh: Latest = %d events, %d, %v", retention, len(events), end, err)
		}
	}
}

func TestAFailedWriteLeavesNothingAndTheNextSucceeds(t *testing.T) {
	for _, table := range []string{"events", "flows", "blocks", "tails", "holds", "pins", "listed_peers"} {
		l := newState(t).open()
		record := Record{Blocks: []Block{{Flow: "f"}}, Tail: appendToTail("a", "text", nil), Hold: &Hold{}, Pins: []Pin{{}}, Listed: true, FlowIdle: time.Hour}
		fail, mend := `CREATE TRIGGER fail BEFORE INSERT ON %s BEGIN SELECT raise(FAIL, 'disk full'); END`, `DROP TRIGGER fail`
		if onPostgres != nil {
			fail = `CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''disk full''; END';
				CREATE TRIGGER fail BEFORE INSERT ON %s EXECUTE FUNCTION fail()`
			mend = `DROP FUNCTION fail CASCADE`
		}
		run(t, l, fmt.Sprintf(fail, table))
		if err := l.Append(&record); err == nil || !strings.Contains(err.Error(), "disk full") {
			t.Errorf("%s: Append = %v", table, err)
		}
		if flows, err := l.Flows(t.Context()); len(flows) != 0 || err != nil {
			t.Errorf("%s: flows %v, %v", table, flows, err)
		}
		run(t, l, mend)
		add(t, l, record)
		if n, err := l.Verify(t.Context()); n != 1 || err != nil {
			t.Errorf("%s: Verify = %d, %v", table, n, err)
		}
	}
}
