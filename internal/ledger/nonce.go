package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// UseNonce remembers a caller's nonce until the given time, and reports whether
// this was its first use by any process. After that time no use is the first,
// since an earlier one may have been forgotten.
func (l *Ledger) UseNonce(ctx context.Context, caller, nonce string, until time.Time) (first bool, err error) {
	digest := sha256.Sum256([]byte(caller + "\x00" + nonce))
	err = l.db.write(ctx, func(tx *session) error {
		now := l.now().UnixMilli() // under the lock, so that Tidy cannot come between
		if until.UnixMilli() <= now {
			return nil
		}
		added, err := tx.change(`INSERT INTO nonces VALUES (?1, ?2) ON CONFLICT (digest) DO UPDATE SET expires = ?2 WHERE nonces.expires <= ?3`,
			digest[:], until.UnixMilli(), now)
		first = added == 1
		return err
	})
	if err != nil {
		return false, fmt.Errorf("store a nonce: %w", err)
	}
	return first, nil
}
