package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"crosswire/internal/transport/sqlite"
)

const databaseFile = "ledger.db"

var sqliteDialect = dialect{
	name:       "sqlite",
	beginRead:  `BEGIN`,
	beginWrite: `BEGIN IMMEDIATE`,
	getVersion: `PRAGMA user_version`,
	setVersion: `PRAGMA user_version = %d`,
}

func openSQLite(ctx context.Context, path string, scratch bool) (*database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	synchronous := "full"
	if scratch {
		synchronous = "off"
	}
	settings := fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=synchronous(%s)&_pragma=foreign_keys(on)&_pragma=journal_size_limit(%d)",
		lockWait.Milliseconds(), synchronous, 64<<20)
	pool, err := driver.Open(sqlite.URI(path, settings), func(c *sqlite3.Conn) error {
		// Or SQLite plans a statement with a range anew for each value that it is given.
		_, err := c.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	db := newDatabase(pool, sqliteDialect, 2)
	if err := db.use(ctx, db.writer, func(s *session) error { return startLog(s, path) }); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// startLog turns on the write-ahead log and makes its files owner-only.
func startLog(s *session, path string) error {
	start := `PRAGMA journal_mode = wal`
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		start = `PRAGMA auto_vacuum = incremental;` + start // for shrink; it must come before the first write
	}
	// Changing the journal mode reports a lock at once instead of waiting for
	// it, and clients start their wrapped servers all at the same moment.
	err := s.script(start)
	for deadline := time.Now().Add(lockWait); errors.Is(err, sqlite3.BUSY) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
		err = s.script(start)
	}
	if err != nil {
		return err
	}
	if err := s.exec(`SELECT count(*) FROM sqlite_schema`); err != nil { // a first read creates the files
		return err
	}
	return errors.Join(os.Chmod(path, 0o600), os.Chmod(path+"-wal", 0o600), os.Chmod(path+"-shm", 0o600))
}
