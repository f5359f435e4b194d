package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Revoke ends every token that holds the block with that id. The entry is kept
// until expires, or for good if that is the zero time.
func (l *Ledger) Revoke(ctx context.Context, id string, expires time.Time) error {
	return l.operate(ctx, "token revoke", func(tx *session, e *Event) error {
		e.Token = id
		return tx.exec(`INSERT INTO revocations VALUES (?1, ?2) ON CONFLICT DO NOTHING`, id, sql.NullInt64{Int64: expires.UnixMilli(), Valid: !expires.IsZero()})
	})
}

// SignOut ends the console session with that id, which is from now on Revoked.
func (l *Ledger) SignOut(ctx context.Context, id string, expires time.Time) error {
	return l.operate(ctx, "console sign-out", func(tx *session, _ *Event) error {
		return tx.exec(`INSERT INTO revocations VALUES (?1, ?2) ON CONFLICT DO NOTHING`, id, expires.UnixMilli())
	})
}

// Revoked reports whether any of the ids has been revoked.
func (l *Ledger) Revoked(ctx context.Context, ids []string) (revoked bool, err error) {
	err = l.db.use(ctx, l.db.readers, func(s *session) error {
		for _, id := range ids {
			if err := s.one(`SELECT 1 FROM revocations WHERE token = ?1`, []any{id}, &revoked); !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
	return revoked, err
}

// TokenSeed returns the seed of the key that signs this state's capability tokens.
func (s *Secret) TokenSeed() [32]byte { return s.Digest("capability tokens") }
