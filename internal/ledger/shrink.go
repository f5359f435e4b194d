package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// spareSpace is how much unused space a database may keep for its next writes.
	spareSpace = 1 << 20
	// quickRewrite is the most data that can be rewritten well within lockWait.
	quickRewrite = 128 << 20
)

// shrink gives the space of deleted rows back to the file system, in steps between which
// others can commit. PostgreSQL's autovacuum does this by itself.
//
// A database created in format 1 must be rewritten whole, once, before it can shrink in
// steps. That holds up every process, so it is put off while there is more data than mayRewrite.
func (db *database) shrink(ctx context.Context, mayRewrite int64) error {
	if db.remote != nil {
		return nil
	}
	for first, more := true, true; more; first = false {
		err := db.use(ctx, db.writer, func(s *session) error {
			var free, used, stepwise int64
			err := errors.Join(db.guard.files.check(), s.one(`SELECT freelist_count * page_size, (page_count - freelist_count) * page_size, auto_vacuum
				FROM pragma_freelist_count, pragma_page_count, pragma_page_size, pragma_auto_vacuum`, nil, &free, &used, &stepwise))
			more = err == nil && free > spareSpace && (stepwise != 0 || first && used <= mayRewrite)
			switch {
			case more && stepwise != 0:
				return db.guard.write(s, func(tx *session) error { return tx.script(`PRAGMA incremental_vacuum(2048)`) })
			case more:
				return s.script(`PRAGMA auto_vacuum = incremental; VACUUM`)
			case err != nil || first:
				return err
			}
			// The file shrinks when the log is moved into it. Writers wait while this waits
			// for readers, so it soon gives up, and leaves the rest to a later checkpoint.
			return errors.Join(s.script(`PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(truncate)`),
				s.script(fmt.Sprintf(`PRAGMA busy_timeout = %d`, lockWait.Milliseconds())),
				db.guard.write(s, func(*session) error { return nil })) // so that the guard sees the file as it now is
		})
		if err != nil {
			return fmt.Errorf("give disk space back: %w", err)
		}
		if more {
			time.Sleep(5 * time.Millisecond) // other processes poll for the lock
		}
	}
	return nil
}

// script runs statements without keeping them prepared. Many pragmas act when they are prepared.
func (s *session) script(statements string) error {
	_, err := s.conn.ExecContext(context.Background(), statements)
	return err
}
