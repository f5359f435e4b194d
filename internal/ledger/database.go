package ledger

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// lockWait is how long a write waits for another process's write.
const lockWait = 5 * time.Second

//go:embed migrations
var migrations embed.FS

// A dialect is the SQL in which the two stores differ. All other statements are
// written for both, with parameters as ?1.
type dialect struct {
	name                   string // of its folder of migrations
	beginRead, beginWrite  string // the second excludes every other write
	getVersion, setVersion string
}

// A database has one connection for writes and a few for reads, which see
// every commit made before they began and never wait for a write.
type database struct {
	dialect
	remote  *remote // nil for SQLite
	guard   guard
	pool    *sql.DB
	writer  chan *session
	readers chan *session
}

// A session is one connection with its prepared statements. Statements are
// short, so they run to their end even if the caller's context is cancelled.
type session struct {
	db         *database
	answered   bool // a statement has succeeded since the session was taken
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func newDatabase(pool *sql.DB, d dialect, readers int) *database {
	db := &database{dialect: d, pool: pool, writer: make(chan *session, 1), readers: make(chan *session, readers)}
	for _, sessions := range []chan *session{db.writer, db.readers} {
		for range cap(sessions) {
			sessions <- &session{db: db}
		}
	}
	return db
}

// migrate runs the scripts that the database has not seen. The caller's write
// lock keeps two processes from running one twice.
func migrate(tx *session) error {
	scripts, err := fs.Glob(migrations, "migrations/"+tx.db.name+"/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := tx.one(tx.db.getVersion, nil, &version); err != nil {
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
		if _, err := tx.conn.ExecContext(context.Background(), string(script)+";"+fmt.Sprintf(tx.db.setVersion, version+1)); err != nil {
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
		if err := db.guard.beforeUse(s); err != nil {
			return err
		}
		if db.remote != nil {
			return db.guard.explain(db.remote.use(ctx, s, fn))
		}
		if s.conn == nil {
			conn, err := db.pool.Conn(context.WithoutCancel(ctx))
			if err != nil {
				return err
			}
			s.conn, s.statements = conn, map[string]*sql.Stmt{}
		}
		return db.guard.explain(fn(s))
	}
}

// epoch changes whenever the database may have been replaced by an earlier copy
// of itself, as in a failover.
func (db *database) epoch() int64 {
	if db.remote == nil {
		return 0
	}
	return db.remote.connections.Load()
}

// read runs fn on one snapshot.
func (db *database) read(ctx context.Context, fn func(*session) error) error {
	return db.use(ctx, db.readers, func(s *session) error { return s.transact(db.beginRead, fn) })
}

// write commits all that fn does, or nothing.
func (db *database) write(ctx context.Context, fn func(*session) error) error {
	return db.use(ctx, db.writer, func(s *session) error { return db.guard.write(s, fn) })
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
	if files := db.guard.files; files != nil {
		errs = append(errs, files.lastEvent.file.Close())
	}
	return errors.Join(append(errs, db.pool.Close())...)
}

func (s *session) transact(begin string, fn func(*session) error) error {
	err := s.exec(begin)
	if err == nil {
		err = fn(s)
	}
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
	if s.db.remote != nil {
		return s.changeRemote(query, args)
	}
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

// each scans every row into dest and then calls visit, which may return errStop
// and must not use the session. PostgreSQL sends every row even after errStop.
func (s *session) each(query string, args []any, dest []any, visit func() error) error {
	if s.db.remote != nil {
		return s.eachRemote(query, args, dest, visit)
	}
	statement, err := s.statement(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	return scan(rows, dest, visit)
}

func scan(rows *sql.Rows, dest []any, visit func() error) (err error) {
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
