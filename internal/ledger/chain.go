package ledger

import (
	"context"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
)

// A chain is the two ends of the event log. Each event's hash is keyed and
// covers its position and the hash before it. The seal covers both ends, so
// that events cannot be cut off either.
type chain struct {
	tx                  *session
	secret              *Secret
	first, last         int64
	firstHash, lastHash []byte
	sealed              bool
}

// Broken is the error for a log that does not verify.
type Broken struct {
	Problem string
}

func (b *Broken) Error() string { return "the ledger was tampered with: " + b.Problem }

func broken(format string, args ...any) error { return &Broken{fmt.Sprintf(format, args...)} }

func number(n int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

// startChain begins the chain of a new ledger, or checks that the key is the
// one that an existing ledger was written with.
func (l *Ledger) startChain(tx *session, keyName string) error {
	want := l.Digest("key check")
	var got []byte
	err := tx.one(`SELECT key_check FROM chain`, nil, &got)
	if errors.Is(err, ErrNotFound) {
		c := chain{secret: l.Secret, firstHash: want[:], lastHash: want[:]}
		return tx.exec(`INSERT INTO chain VALUES (?1, 0, ?1, 0, ?1, ?2)`, want[:], c.seal())
	}
	if err == nil && !hmac.Equal(got, want[:]) {
		return fmt.Errorf("%s is not the key that the ledger was written with", keyName)
	}
	return err
}

func (l *Ledger) loadChain(tx *session) (*chain, error) {
	c := &chain{tx: tx, secret: l.Secret}
	var seal []byte
	err := tx.one(`SELECT first, first_hash, last, last_hash, seal FROM chain`, nil, &c.first, &c.firstHash, &c.last, &c.lastHash, &seal)
	c.sealed = hmac.Equal(seal, c.seal())
	return c, err
}

func (c *chain) seal() []byte {
	sum := c.secret.Digest("chain", number(c.first), c.firstHash, number(c.last), c.lastHash)
	return sum[:]
}

func (c *chain) link(previous []byte, position int64, id string, body []byte) []byte {
	sum := c.secret.Digest("event", previous, number(position), []byte(id), body)
	return sum[:]
}

func (c *chain) add(id string, body []byte) error {
	c.last++
	c.lastHash = c.link(c.lastHash, c.last, id, body)
	return c.tx.exec(`INSERT INTO events VALUES (?1, ?2, ?3, ?4)`, c.last, id, string(body), c.lastHash)
}

// save keeps a broken seal broken: later events must not cover up a cut.
func (c *chain) save() error {
	seal := []byte("broken")
	if c.sealed {
		seal = c.seal()
		c.tx.db.guard.saved = chainEnd{c.last, c.lastHash}
	}
	return c.tx.exec(`UPDATE chain SET first = ?1, first_hash = ?2, last = ?3, last_hash = ?4, seal = ?5`,
		c.first, c.firstHash, c.last, c.lastHash, seal)
}

// advance moves the chain's start over one page of the events after a position,
// checking each, for as long as pass accepts their bodies.
func (c *chain) advance(after int64, pass func(body []byte) bool) error {
	if !c.sealed {
		return broken("the record of its first and last event was changed")
	}
	var position int64
	var id string
	var body, hash []byte
	return c.tx.each(`SELECT position, id, body, hash FROM events WHERE position > ?1 ORDER BY position LIMIT ?2`,
		[]any{after, pageSize}, []any{&position, &id, &body, &hash}, func() error {
			switch {
			case position > c.first+1:
				return broken("%d events were removed or moved from before event %q", position-c.first-1, id)
			case position <= c.first || !hmac.Equal(hash, c.link(c.firstHash, position, id, body)):
				return broken("event %q, at position %d, was edited or moved", id, position)
			case !pass(body):
				return errStop
			}
			c.first, c.firstHash = position, hash
			return nil
		})
}

// Verify checks every event, and returns how many there are. An edited,
// removed or reordered event gives a *Broken that names the first such place.
func (l *Ledger) Verify(ctx context.Context) (events int64, err error) {
	err = l.db.read(ctx, func(s *session) error {
		c, err := l.loadChain(s)
		if err != nil {
			return err
		}
		events = c.last - c.first
		for after, more := int64(math.MinInt64), true; more; after = c.first {
			start := c.first
			if err := c.advance(after, func([]byte) bool { return true }); err != nil {
				return err
			}
			more = c.first-start == pageSize
		}
		if c.first != c.last || !hmac.Equal(c.firstHash, c.lastHash) {
			return broken("%d events were removed from its end", c.last-c.first)
		}
		return nil
	})
	return events, err
}

// prune drops one page of events from before the cutoff. It checks them first,
// so that retention never removes the evidence of tampering.
func (l *Ledger) prune(tx *session, cutoff time.Time) (more bool, err error) {
	c, err := l.loadOwnChain(tx)
	if err != nil {
		return false, err
	}
	start := c.first
	err = c.advance(math.MinInt64, func(body []byte) bool {
		e, err := decodeEvent(body)
		return err == nil && e.Time.Before(cutoff)
	})
	if err != nil || c.first == start {
		return false, err
	}
	return c.first-start == pageSize, errors.Join(tx.exec(`DELETE FROM events WHERE position <= ?1`, c.first), c.save())
}
