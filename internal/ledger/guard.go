package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"crosswire/internal/message"
)

// ErrGone is in the chain of every error of a ledger whose state was deleted or
// replaced while it was open. Such a ledger never works again.
var ErrGone error = &message.Undecided{Reason: "the gateway's state was deleted or replaced while it ran, so it must be restarted"}

// A guard notices that the state is no longer the one that was opened. Going on would
// record what callers read where no other process looks, or judge by a state that has
// forgotten it.
type guard struct {
	armed bool         // set once the state is open
	files *folderFiles // nil on PostgreSQL
	cause atomic.Pointer[error]

	// Only the holder of the write connection uses these.
	seen  chainEnd // the latest that is known to be committed
	saved chainEnd // what the current transaction has written
}

// A chainEnd is the position and hash of the last event.
type chainEnd struct {
	position int64
	hash     []byte
}

// goneError shows the operator what changed. A caller is told only ErrGone.
type goneError string

func (e goneError) Error() string {
	return "the state was deleted or replaced while this process ran (" + string(e) + "): restart it"
}

func (goneError) Unwrap() error { return ErrGone }

// remember makes an ErrGone the answer to all later uses.
func (g *guard) remember(err error) error {
	if errors.Is(err, ErrGone) {
		cause := err
		g.cause.CompareAndSwap(nil, &cause)
	}
	return err
}

// beforeUse checks the files if s has yet to connect, since it would otherwise create
// a database or join another state's.
func (g *guard) beforeUse(s *session) error {
	if cause := g.cause.Load(); cause != nil {
		return *cause
	}
	if s.conn == nil && g.files != nil {
		return g.remember(g.files.check())
	}
	return nil
}

// explain replaces the error of a statement with ErrGone, if that is its cause.
func (g *guard) explain(err error) error {
	if err == nil || !g.armed || errors.Is(err, ErrNotFound) {
		return err
	}
	const undefinedTable, undefinedDatabase = "42P01", "3D000"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && (failure.Code == undefinedTable || failure.Code == undefinedDatabase) {
		err = goneError(failure.Message)
	} else if g.files != nil {
		if cause := g.files.check(); errors.Is(cause, ErrGone) {
			err = cause
		}
	}
	return g.remember(err)
}

// write runs fn as one transaction, if the state's files are still in place.
func (g *guard) write(s *session, fn func(*session) error) error {
	g.saved = chainEnd{}
	err := s.transact(s.db.beginWrite, func(tx *session) error {
		if g.files != nil {
			if err := g.files.beforeWrite(tx); err != nil {
				return err
			}
		}
		return fn(tx)
	})
	if err != nil || g.saved.position == 0 {
		return err
	}
	g.seen = g.saved
	if g.files != nil {
		g.files.lastEvent.write(g.seen.position)
	}
	return nil
}

// loadOwnChain is loadChain for a write. It returns ErrGone unless the chain goes on
// from the last event that this process knows of.
func (l *Ledger) loadOwnChain(tx *session) (*chain, error) {
	c, err := l.loadChain(tx)
	if errors.Is(err, ErrNotFound) {
		return nil, goneError("its tables were emptied")
	} else if err != nil {
		return nil, err
	}
	if !c.sealed { // under the same key this is tampering, which Verify reports
		key := l.Digest("key check")
		if err = tx.one(`SELECT 1 FROM chain WHERE key_check = ?1`, []any{key[:]}, new(int)); errors.Is(err, ErrNotFound) {
			err = goneError("it now has another key")
		}
		return c, err
	}
	seen, hash := l.db.guard.seen, c.lastHash
	if c.last > seen.position { // another process has added events
		hash = seen.hash // if that event has been pruned
		if err := optional(tx.one(`SELECT hash FROM events WHERE position = ?1`, []any{seen.position}, &hash)); err != nil {
			return nil, err
		}
	}
	if seen.position > 0 && !bytes.Equal(hash, seen.hash) {
		return nil, goneError(fmt.Sprintf("it has lost event number %d", seen.position))
	}
	l.db.guard.seen = chainEnd{c.last, c.lastHash}
	return c, nil
}

// Probe tests that the state is still there and can be written, by committing a row
// that soon expires.
func (l *Ledger) Probe(ctx context.Context) error {
	return l.db.write(ctx, func(tx *session) error {
		if _, err := l.loadOwnChain(tx); err != nil {
			return err
		}
		return tx.exec(`INSERT INTO nonces VALUES (?1, ?2)`, []byte(rand.Text()), l.now().Add(time.Minute).UnixMilli())
	})
}
