package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

const databaseFile = "ledger.db"

var sqliteDialect = dialect{
	name:       "sqlite",
	beginRead:  `BEGIN`,
	beginWrite: `BEGIN IMMEDIATE`,
	getVersion: `PRAGMA user_version`,
	setVersion: `PRAGMA user_version = %d`,
}

// openFolder sets the database and the secret of a ledger in dir.
func (l *Ledger) openFolder(ctx context.Context, dir string, o Options) error {
	path := filepath.Join(dir, databaseFile)
	_, err := os.Stat(path)
	fresh := errors.Is(err, fs.ErrNotExist)
	if fresh && o.MustExist {
		return ErrNotFound
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if l.Secret, err = loadSecret(dir, fresh, o.Scratch); err != nil {
		return err
	}
	if fresh && o.Scratch {
		if err := createScratch(path); err != nil {
			return err
		}
	}
	if l.db, err = openSQLite(ctx, path, o.Scratch); err != nil {
		return err
	}
	return l.db.write(ctx, func(tx *session) error {
		if err := migrate(tx); err != nil {
			return err
		}
		return l.startChain(tx, secretFile)
	})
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
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	uri.RawQuery = fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=synchronous(%s)&_pragma=foreign_keys(on)&_pragma=journal_size_limit(%d)",
		lockWait.Milliseconds(), synchronous, 64<<20)
	pool, err := driver.Open(uri.String(), func(c *sqlite3.Conn) error {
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
	// Changing the journal mode reports a lock at once instead of waiting for
	// it, and clients start their wrapped servers all at the same moment.
	err := s.exec(`PRAGMA journal_mode = wal`)
	for deadline := time.Now().Add(lockWait); errors.Is(err, sqlite3.BUSY) && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
		err = s.exec(`PRAGMA journal_mode = wal`)
	}
	if err != nil {
		return err
	}
	if err := s.exec(`SELECT count(*) FROM sqlite_schema`); err != nil { // a first read creates the files
		return err
	}
	return errors.Join(os.Chmod(path, 0o600), os.Chmod(path+"-wal", 0o600), os.Chmod(path+"-shm", 0o600))
}
