package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func (s *state) path(name string) string { return filepath.Join(s.dir, name) }

// snapshot copies the folder as it is. With a ledger open, that is what a kill would leave.
func (s *state) snapshot() *state {
	s.t.Helper()
	copied := newState(s.t)
	must(s.t, os.CopyFS(copied.dir, os.DirFS(s.dir)))
	return copied
}

func overwrite(to, from string) error {
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600))
}

// used returns a closed state that has one event.
func used(t *testing.T) *state {
	s := newState(t)
	l := s.open()
	add(t, l, read("first", 1))
	must(t, l.Close())
	return s
}

func wantGone(t *testing.T, l *Ledger, why string) {
	t.Helper()
	probe, commit := l.Probe(t.Context()), l.Append(&Record{})
	_, _, lookup := l.FlowEnd(t.Context(), "f")
	for _, err := range []error{probe, commit, lookup} {
		if !errors.Is(err, ErrGone) || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
}

func wantEvents(t *testing.T, l *Ledger, want int64) {
	t.Helper()
	if n, err := l.Verify(t.Context()); n != want || err != nil {
		t.Errorf("Verify = %d, %v; want %d events", n, err, want)
	}
}

func TestAFolderChangedUnderAProcessStopsIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let open files be removed")
	}
	type folders struct{ own, backup, other *state }
	for name, c := range map[string]struct {
		why    string // "" if the change is harmless
		change func(folders) error
	}{
		"deleted": {"ledger.db is missing", func(f folders) error { return os.RemoveAll(f.own.dir) }},
		"moved":   {"ledger.db is missing", func(f folders) error { return os.Rename(f.own.dir, f.own.dir+".old") }},
		"restored": {"ledger.db is another file", func(f folders) error {
			return errors.Join(os.RemoveAll(f.own.dir), os.Rename(f.backup.dir, f.own.dir))
		}},
		"database swapped":  {"ledger.db is another file", func(f folders) error { return os.Rename(f.other.path(databaseFile), f.own.path(databaseFile)) }},
		"database emptied":  {"ledger.db was emptied", func(f folders) error { return os.Truncate(f.own.path(databaseFile), 0) }},
		"backup copied in":  {"ledger.db was overwritten", func(f folders) error { return overwrite(f.own.path(databaseFile), f.backup.path(databaseFile)) }},
		"another copied in": {"ledger.db was overwritten", func(f folders) error { return overwrite(f.own.path(databaseFile), f.other.path(databaseFile)) }},
		"log removed":       {"ledger.db-wal is missing", func(f folders) error { return os.Remove(f.own.path("ledger.db-wal")) }},
		"log index removed": {"ledger.db-shm is missing", func(f folders) error { return os.Remove(f.own.path("ledger.db-shm")) }},
		"key removed":       {"secret.key is missing", func(f folders) error { return os.Remove(f.own.path(secretFile)) }},
		"key changed":       {"secret.key holds another key", func(f folders) error { return overwrite(f.own.path(secretFile), f.other.path(secretFile)) }},
		"same key put back": {"", func(f folders) error { return os.Rename(f.backup.path(secretFile), f.own.path(secretFile)) }},
		"database touched":  {"", func(f folders) error { return os.Chtimes(f.own.path(databaseFile), time.Now(), time.Unix(1, 0)) }},
		"last-event gone":   {"", func(f folders) error { return os.Remove(f.own.path(lastEventName)) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := used(t)
			f := folders{s, s.snapshot(), used(t)}
			l := s.open()
			add(t, l, read("second", 1))
			run(t, l, `PRAGMA wal_checkpoint`)
			add(t, l, read("third", 1))
			// A file of the same size shows a change only by its time, and the system's clock for files is coarse.
			for _, name := range []string{secretFile, databaseFile} {
				must(t, os.Chtimes(s.path(name), time.Now(), time.Unix(2, 0)))
			}
			must(t, l.Probe(t.Context()))
			must(t, c.change(f))
			if c.why != "" {
				wantGone(t, l, c.why)
				return
			}
			add(t, l, Record{})
			wantEvents(t, l, 4)
		})
	}
}

func TestAStoppedProcessLeavesTheNextStateAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let open files be removed")
	}
	s := used(t)
	first := s.open()
	must(t, os.RemoveAll(s.dir))
	second := s.open()
	add(t, second, Record{})
	wantGone(t, first, "another file")
	must(t, first.Close())
	add(t, second, Record{})
	wantEvents(t, s.open(), 2)
}

func TestTablesRolledBackUnderAProcessStopIt(t *testing.T) {
	for _, othersAdd := range []int{0, 1, 2} {
		s := newState(t)
		l := s.open()
		add(t, l, Record{})
		run(t, l, `CREATE TABLE backup AS SELECT * FROM chain`)
		other := s.open()
		add(t, l, Record{})
		run(t, l, `DELETE FROM events WHERE position > 1; DELETE FROM chain; INSERT INTO chain SELECT * FROM backup`)
		for range othersAdd {
			add(t, other, Record{})
		}
		wantGone(t, l, "lost event number 2")
	}
}

func aDroppedSchemaStopsAProcess(t *testing.T) {
	s := newState(t)
	first, idle := s.open(), s.open()
	add(t, first, Record{})
	run(t, first, `DROP SCHEMA crosswire CASCADE`)
	wantGone(t, first, "does not exist")
	add(t, s.open(), Record{})
	wantGone(t, first, "does not exist")
	wantGone(t, idle, "another key")
}

func TestAStateThatLostCommitsDoesNotOpen(t *testing.T) {
	for name, c := range map[string]struct {
		want   string // "" if it must open
		damage func(s, backup *state) error
	}{
		"killed":           {"", func(_, _ *state) error { return nil }},
		"log index gone":   {"", func(s, _ *state) error { return os.Remove(s.path("ledger.db-shm")) }},
		"last-event torn":  {"", func(s, _ *state) error { return os.WriteFile(s.path(lastEventName), []byte("\x7f\xff"), 0o600) }},
		"last-event old":   {"", func(s, backup *state) error { return overwrite(s.path(lastEventName), backup.path(lastEventName)) }},
		"database removed": {"missing or empty", func(s, _ *state) error { return os.Remove(s.path(databaseFile)) }},
		"database emptied": {"missing or empty", func(s, _ *state) error { return os.Truncate(s.path(databaseFile), 0) }},
		"log removed":      {"lost its last 2 events", func(s, _ *state) error { return os.Remove(s.path("ledger.db-wal")) }},
		"log emptied":      {"lost its last 2 events", func(s, _ *state) error { return os.Truncate(s.path("ledger.db-wal"), 0) }},
	} {
		t.Run(name, func(t *testing.T) {
			running := used(t)
			backup, l := running.snapshot(), running.open()
			add(t, l, Record{})
			add(t, l, Record{})
			s := running.snapshot()
			must(t, c.damage(s, backup))
			if c.want == "" {
				wantEvents(t, s.open(), 3)
				return
			}
			for _, o := range []Options{{}, {MustExist: true}, {}} { // a refusal must not cover up the loss
				if _, err := Open(t.Context(), s.dir, o); !strings.Contains(fmt.Sprint(err), c.want) || !strings.Contains(err.Error(), beginAfresh) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			}
			wantEvents(t, backup.open(), 1)
		})
	}
}

func TestAFirstStartThatWasCutShortIsFinished(t *testing.T) {
	for steps := range 4 {
		s := newState(t)
		must(t, os.Mkdir(s.dir, 0o700))
		must(t, os.WriteFile(s.path(databaseFile), nil, 0o600))
		if steps > 0 {
			db, err := openSQLite(t.Context(), s.path(databaseFile), true)
			must(t, err)
			if steps > 1 {
				must(t, db.write(t.Context(), migrate))
			}
			if steps > 2 {
				must(t, createSecret(s.path(secretFile), true))
			}
			s = s.snapshot()
			must(t, db.close())
		}
		add(t, s.open(), Record{})
		wantEvents(t, s.open(), 1)
	}
}

func TestFirstStartsAndCheckpointsOfOthersAreNoLoss(t *testing.T) {
	for range 3 {
		s := newState(t)
		var wg sync.WaitGroup
		for range 6 {
			wg.Go(func() {
				l, err := Open(t.Context(), s.dir, Options{})
				if err != nil {
					t.Error(err)
					return
				}
				for range 5 {
					_, checkpoint := l.db.pool.ExecContext(t.Context(), `PRAGMA wal_checkpoint`)
					err = errors.Join(err, checkpoint, l.Append(&Record{}))
				}
				if err = errors.Join(err, l.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		wantEvents(t, s.open(), 30)
	}
}

func BenchmarkFileCheck(b *testing.B) {
	l, err := Open(b.Context(), b.TempDir(), Options{})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		err = errors.Join(err, l.db.guard.files.check())
		l.db.guard.files.lastEvent.write(0)
	}
	if err = errors.Join(err, l.Close()); err != nil {
		b.Fatal(err)
	}
}
