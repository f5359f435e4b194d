package ledger

import (
	"context"
	"database/sql"
	"embed"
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

// lockWait is how long a write waits for another process's write.
const lockWait = 5 * time.Second

//go:embed migrations/*.sql
var migrations embed.FS

// A database has one connection for writes and a few for reads, which see
// every commit made before they began and never wait for a write.
type database struct {
	pool    *sql.DB
	writer  chan *session
	readers chan *session
}

// A session is one connection with its prepared statements. Statements are
// short, so they run to their end even if the caller's context is cancelled.
type session struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func openDatabase(ctx context.Context, path string, scratch bool) (*database, error) {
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
	pool, err := driver.Open(uri.String())
	if err != nil {
		return nil, err
	}
	db := &database{pool: pool, writer: make(chan *session, 1), readers: make(chan *session, 2)}
	for _, sessions := range []chan *session{db.writer, db.readers} {
		for range cap(sessions) {
			sessions <- &session{}
		}
	}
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

// migrate runs the scripts that the database has not seen. The caller's write
// lock keeps two processes from running one twice.
func migrate(tx *session) error {
	scripts, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := tx.one(`PRAGMA user_version`, nil, &version); err != nil {
		return err
	}
	if version > len(scripts) {
		return fmt.Errorf("its format is version %d and this build reads up to %d: upgrade crosswire", version, len(scripts))
	}
	for ; version < len(scripts); version++ {
		script, err := migrations.ReadFile(scripts[version])
		if err != nil {
			return err
		}
		if _, err := tx.conn.ExecContext(context.Background(), fmt.Sprintf("%s; PRAGMA user_version = %d", script, version+1)); err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
	}
	return nil
}

func (db *database) use(ctx context.Context, sessions chan *session, fn func(*session) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case s, ok := <-sessions:
		if !ok {
			return errClosed
		}
		defer func() { sessions <- s }()
		if s.conn == nil {
			conn, err := db.pool.Conn(context.WithoutCancel(ctx))
			if err != nil {
				return err
			}
			s.conn, s.statements = conn, map[string]*sql.Stmt{}
		}
		return fn(s)
	}
}

// read runs fn on one snapshot.
func (db *database) read(ctx context.Context, fn func(*session) error) error {
	return db.use(ctx, db.readers, func(s *session) error { return s.transact(`BEGIN`, fn) })
}

// write commits all that fn does, or nothing.
func (db *database) write(ctx context.Context, fn func(*session) error) error {
	return db.use(ctx, db.writer, func(s *session) error { return s.transact(`BEGIN IMMEDIATE`, fn) })
}

func (db *database) close() error {
	var errs []error
	for _, sessions := range []chan *session{db.readers, db.writer} {
		for range cap(sessions) {
			if s := <-sessions; s.conn != nil {
				for _, statement := range s.statements {
					errs = append(errs, statement.Close())
				}
				errs = append(errs, s.conn.Close())
			}
		}
		close(sessions)
	}
	return errors.Join(append(errs, db.pool.Close())...)
}

func (s *session) transact(begin string, fn func(*session) error) error {
	if err := s.exec(begin); err != nil {
		return err
	}
	err := fn(s)
	if err == nil {
		err = s.exec(`COMMIT`)
	}
	if err != nil {
		_ = s.exec(`ROLLBACK`) // fails if SQLite has already rolled back, as on a full disk
	}
	return err
}

func (s *session) statement(query string) (*sql.Stmt, error) {
	if statement, ok := s.statements[query]; ok {
		return statement, nil
	}
	statement, err := s.conn.PrepareContext(context.Background(), query)
	if err == nil {
		s.statements[query] = statement
	}
	return statement, err
}

func (s *session) exec(query string, args ...any) error {
	_, err := s.change(query, args...)
	return err
}

// change runs a statement and returns how many rows it changed.
func (s *session) change(query string, args ...any) (int64, error) {
	statement, err := s.statement(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each scans every row into dest and then calls visit, which may return errStop.
func (s *session) each(query string, args []any, dest []any, visit func() error) error {
	statement, err := s.statement(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			err = visit()
		}
	}
	if errors.Is(err, errStop) {
		err = nil
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// one scans the first row into dest, or returns ErrNotFound.
func (s *session) one(query string, args []any, dest ...any) error {
	found := false
	err := s.each(query, args, dest, func() error {
		found = true
		return errStop
	})
	if err == nil && !found {
		return ErrNotFound
	}
	return err
}

// optional turns ErrNotFound into success.
func optional(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

var (
	errStop   = errors.New("stop reading rows")
	errClosed = errors.New("the ledger is closed")
)
