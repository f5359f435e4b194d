package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crosswire/internal/message"
)

const (
	// OwnerLifetime is how long an entry outlasts its last use, at the least.
	OwnerLifetime = 90 * 24 * time.Hour
	// ownerSlack is added to that, so that only one use in so long needs a write.
	ownerSlack = 24 * time.Hour

	selectOwned   = `SELECT owner, id, peer_id, mark, detail, made, expires FROM owned WHERE peer = ?1 AND kind = ?2 `
	ownedByID     = selectOwned + `AND id = ?3 AND owner = ?4`
	ownedByPeerID = selectOwned + `AND peer_id = ?3`
)

type ownedRow struct {
	message.Owned
	owner   string
	expires int64
}

// readOwned returns the zero row if there is none.
func readOwned(s *session, query string, args ...any) (row ownedRow, err error) {
	var made int64
	err = s.one(query, args, &row.owner, &row.ID, &row.PeerID, &row.Mark, &row.Detail, &made, &row.expires)
	row.Made = time.UnixMicro(made)
	return row, optional(err)
}

func (r ownedRow) belongsTo(s message.Scope) bool { return r.ID != "" && r.owner == s.Owner }

// Resolve implements message.Owners.
func (l *Ledger) Resolve(ctx context.Context, s message.Scope, id string) (message.Owned, error) {
	return l.useOwned(ctx, s, ownedByID, s.Peer, s.Kind, id, s.Owner)
}

// Recognize implements message.Owners.
func (l *Ledger) Recognize(ctx context.Context, s message.Scope, peerID string) (message.Owned, error) {
	return l.useOwned(ctx, s, ownedByPeerID, s.Peer, s.Kind, peerID)
}

func (l *Ledger) useOwned(ctx context.Context, s message.Scope, query string, args ...any) (message.Owned, error) {
	var row ownedRow
	err := l.db.use(ctx, l.db.readers, func(tx *session) (err error) {
		row, err = readOwned(tx, query, args...)
		return err
	})
	if err == nil && !row.belongsTo(s) {
		return message.Owned{}, message.ErrNotOwned
	}
	if err == nil && row.expires < l.now().Add(OwnerLifetime).UnixMilli() {
		err = l.db.write(ctx, func(tx *session) error { return l.renewOwned(tx, s, row.PeerID) })
	}
	if err != nil {
		return message.Owned{}, fmt.Errorf("look up an owner: %w", err)
	}
	return row.Owned, nil
}

func (l *Ledger) ownedUntil() int64 { return l.now().Add(OwnerLifetime + ownerSlack).UnixMilli() }

func (l *Ledger) renewOwned(tx *session, s message.Scope, peerID string) error {
	return tx.exec(`UPDATE owned SET expires = ?4 WHERE peer = ?1 AND kind = ?2 AND peer_id = ?3`, s.Peer, s.Kind, peerID, l.ownedUntil())
}

// Own implements message.Owners.
func (l *Ledger) Own(_ context.Context, s message.Scope, o message.Owned, asOf time.Time) (message.Owned, error) {
	var taken error
	err := l.write(func(tx *session) error {
		named, err1 := readOwned(tx, ownedByID, s.Peer, s.Kind, o.ID, s.Owner)
		old, err2 := readOwned(tx, ownedByPeerID, s.Peer, s.Kind, o.PeerID)
		switch err := errors.Join(err1, err2); {
		case err != nil:
			return err
		case named.belongsTo(s):
			o = named.Owned
		case old.belongsTo(s) && old.Fits(o.Mark):
			o = old.Owned
		case old.ID != "" && old.Made.After(asOf):
			taken = message.ErrNotOwned
			return nil
		default:
			o.Made = time.UnixMicro(l.now().UnixMicro())
			err := tx.exec(`DELETE FROM owned WHERE peer = ?1 AND kind = ?2 AND peer_id = ?3`, s.Peer, s.Kind, o.PeerID)
			if err != nil {
				return err
			}
			return tx.exec(`INSERT INTO owned VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)`,
				s.Peer, s.Kind, o.PeerID, s.Owner, o.ID, o.Mark, o.Detail, o.Made.UnixMicro(), l.ownedUntil())
		}
		return l.renewOwned(tx, s, o.PeerID)
	})
	if err = cmp.Or(err, taken); err != nil {
		return message.Owned{}, fmt.Errorf("store an owner: %w", err)
	}
	return o, nil
}
