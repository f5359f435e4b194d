package ledger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"crosswire/internal/transport/postgres"
)

const (
	// answerWait is how long PostgreSQL may take over one statement.
	answerWait = 10 * time.Second
	// silenceMemory is how long calls fail at once after PostgreSQL did not
	// answer, so that a queue of them does not wait one after the other.
	silenceMemory = time.Second
	// writeLock is the advisory lock that gives the ledger one writer at a time.
	writeLock = 0x63726f7373776972
)

var postgresDialect = dialect{
	name:      "postgres",
	beginRead: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`,
	// The server cuts off a replica that freezes or vanishes while it has the lock.
	beginWrite: fmt.Sprintf(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d; SELECT pg_advisory_xact_lock(%d)`,
		lockWait.Milliseconds(), int64(writeLock)),
	getVersion: `SELECT version FROM format`,
	setVersion: `UPDATE format SET version = %d`,
}

// openPostgres sets the database and the secret of a ledger at a URL.
func (l *Ledger) openPostgres(ctx context.Context, url string, o Options) error {
	c, err := postgres.Parse(url)
	if err != nil {
		return err
	}
	settings := fmt.Sprintf(`SET search_path = crosswire; SET client_encoding = 'UTF8'; SET lock_timeout = %d;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, lockWait.Milliseconds())
	pool := stdlib.OpenDB(*c.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, settings); err != nil {
			return errors.Join(err, conn.Close(ctx))
		}
		return nil
	}))
	pool.SetMaxIdleConns(0) // sessions keep their own
	l.db = newDatabase(pool, postgresDialect, 4)
	l.db.remote = new(remote)
	return l.db.write(ctx, func(tx *session) error {
		fresh, err := createSchema(tx, o.MustExist)
		if err != nil {
			return err
		}
		if err := migrate(tx); err != nil {
			return err
		}
		if l.Secret, err = postgresSecret(tx, o.Key, fresh); err != nil {
			return err
		}
		if err := l.startChain(tx, "state_key"); err != nil {
			return err
		}
		_, err = l.loadOwnChain(tx)
		return err
	})
}

// createSchema makes what migrate needs, and reports whether it had to.
func createSchema(tx *session, mustExist bool) (fresh bool, err error) {
	var hasSchema, hasFormat bool
	var encoding string
	err = tx.one(`SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'crosswire'),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = 'crosswire' AND tablename = 'format'), current_setting('server_encoding')`,
		nil, &hasSchema, &hasFormat, &encoding)
	switch {
	case err != nil || hasFormat:
		return false, err
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		return false, fmt.Errorf("the database's encoding is %s: create it with ENCODING 'UTF8'", encoding)
	case mustExist:
		return false, ErrNotFound
	case !hasSchema: // IF NOT EXISTS would need the right to create it even so
		if err := tx.exec(`CREATE SCHEMA crosswire`); err != nil {
			return false, fmt.Errorf("create the schema crosswire: %w", err)
		}
	}
	return true, tx.exec(`CREATE TABLE crosswire.format (version bigint NOT NULL); INSERT INTO format VALUES (0)`)
}

// postgresSecret derives the secret from key, or with no key keeps one in the
// database. A state stays as it was created.
func postgresSecret(tx *session, key string, fresh bool) (*Secret, error) {
	var root []byte
	if err := optional(tx.one(`SELECT root FROM secret`, nil, &root)); err != nil {
		return nil, err
	}
	switch {
	case root != nil && key != "":
		return nil, errors.New("state_key is set, but this state was created without one and holds its own key: unset it, or name an empty database")
	case key != "":
		sum := sha256.Sum256([]byte(key))
		root = sum[:]
	case fresh:
		root = randomRoot()
		if err := tx.exec(`INSERT INTO secret VALUES (?1)`, root); err != nil {
			return nil, err
		}
	case root == nil:
		return nil, errors.New("its key is kept outside the database: set state_key or CROSSWIRE_STATE_KEY")
	}
	return newSecret(root)
}

// A remote looks after the connections to a server that can go away.
type remote struct {
	connections atomic.Int64 // made so far
	silence     atomic.Pointer[time.Time]
}

var errSilent = errors.New("PostgreSQL does not answer")

// use runs fn on s, connecting it if need be. If an idle connection turns out to
// have been cut, nothing has happened yet, so fn is run on a new one.
func (r *remote) use(ctx context.Context, s *session, fn func(*session) error) error {
	if since := r.silence.Load(); since != nil && time.Since(*since) < silenceMemory {
		return errSilent
	}
	wasIdle := s.conn != nil
	if !wasIdle {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerWait)
		conn, err := s.db.pool.Conn(ctx)
		cancel()
		if err != nil {
			return r.lost("PostgreSQL cannot be used", err)
		}
		s.conn = conn
		r.connections.Add(1)
	}
	s.answered = false
	err := fn(s)
	if err == nil || s.connected() {
		return err
	}
	_ = s.conn.Close() // it is broken
	s.conn = nil
	if wasIdle && !s.answered && !timedOut(err) {
		return r.use(ctx, s, fn)
	}
	return r.lost("the connection to PostgreSQL was lost", err)
}

func (r *remote) lost(problem string, err error) error {
	if timedOut(err) {
		r.silence.Store(new(time.Now()))
		return fmt.Errorf("%w: %w", errSilent, err)
	}
	return fmt.Errorf("%s: %w", problem, err)
}

func timedOut(err error) bool { return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) }

// connected reports whether s can take another transaction.
func (s *session) connected() (ok bool) {
	err := s.conn.Raw(func(driverConn any) error {
		conn := driverConn.(*stdlib.Conn).Conn()
		ok = !conn.IsClosed() && conn.PgConn().TxStatus() == 'I'
		return nil
	})
	return ok && err == nil
}

func (s *session) changeRemote(query string, args []any) (int64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerWait)
	defer cancel()
	result, err := s.conn.ExecContext(ctx, strings.ReplaceAll(query, "?", "$"), remoteArguments(args)...)
	if err != nil {
		return 0, err
	}
	s.answered = true
	return result.RowsAffected()
}

func (s *session) eachRemote(query string, args, dest []any, visit func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerWait)
	defer cancel()
	rows, err := s.conn.QueryContext(ctx, strings.ReplaceAll(query, "?", "$"), remoteArguments(args)...)
	if err != nil {
		return err
	}
	s.answered = true
	return scan(rows, dest, visit)
}

// remoteArguments gives values the types of the columns. Sent as a string, the
// value for a bytea column would have its backslashes read as escapes.
func remoteArguments(args []any) []any {
	converted := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			converted[i] = []byte(arg)
		case bool:
			converted[i] = 0
			if arg {
				converted[i] = 1
			}
		default:
			converted[i] = arg
		}
	}
	return converted
}
