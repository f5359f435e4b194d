package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosswire/internal/message"
)

// A Pin is one version of a peer's definition. A definition has any number of
// accepted versions, and at most one that is pending: the one last seen, if
// that was not accepted.
type Pin struct {
	Peer string
	PinKey
	Digest  string
	Pending bool
	Time    time.Time
	Body    []byte // canonical JSON
}

// A PinKey names one definition of a peer.
type PinKey struct {
	Kind message.DefinitionKind
	Name string
}

// PinState is what is known of one definition.
type PinState struct {
	Accepted []string // digests
	Pending  string
	// Bodies holds every version by its digest. Only PinStates fills it.
	Bodies map[string][]byte
}

func (p *PinState) add(digest string, pending bool) {
	if pending {
		p.Pending = digest
	} else {
		p.Accepted = append(p.Accepted, digest)
	}
}

// A Tool names one tool of a peer.
type Tool struct{ Peer, Name string }

// A pinWriter stores one commit's pins, and reads each called tool's pin once.
type pinWriter struct {
	tx     *session
	states map[Tool]PinState
}

func (w pinWriter) add(r *Record) error {
	tx := w.tx
	for _, p := range r.Pins {
		delete(w.states, Tool{p.Peer, p.Name})
		err := errors.Join(
			tx.exec(`DELETE FROM pins WHERE peer = ?1 AND kind = ?2 AND name = ?3 AND pending <> 0`, p.Peer, p.Kind, p.Name),
			tx.exec(`INSERT INTO pins VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING`,
				p.Peer, p.Kind, p.Name, p.Digest, p.Pending, r.Event.Time.UnixMilli(), string(p.Body)))
		if err != nil {
			return err
		}
	}
	if r.Listed {
		return tx.exec(`INSERT INTO listed_peers VALUES (?1) ON CONFLICT DO NOTHING`, r.Event.Peer)
	}
	return nil
}

// PinStates returns the state of each of a peer's definitions, and whether its
// tools have ever been listed to the end.
func (l *Ledger) PinStates(ctx context.Context, peer string) (states map[PinKey]PinState, listed bool, err error) {
	states = map[PinKey]PinState{}
	var p Pin
	err = l.db.read(ctx, func(s *session) error {
		return errors.Join(
			s.one(`SELECT count(*) FROM listed_peers WHERE peer = ?1`, []any{peer}, &listed),
			s.each(`SELECT kind, name, digest, pending, body FROM pins WHERE peer = ?1`, []any{peer}, []any{&p.Kind, &p.Name, &p.Digest, &p.Pending, &p.Body}, func() error {
				state := states[p.PinKey]
				state.add(p.Digest, p.Pending)
				if state.Bodies == nil {
					state.Bodies = map[string][]byte{}
				}
				state.Bodies[p.Digest] = p.Body
				states[p.PinKey] = state
				return nil
			}))
	})
	return states, listed, err
}

// PinState returns the state of one definition.
func (l *Ledger) PinState(ctx context.Context, peer string, key PinKey) (state PinState, err error) {
	err = l.db.use(ctx, l.db.readers, func(s *session) (err error) {
		state, err = pinState(s, peer, key)
		return err
	})
	return state, err
}

func pinState(s *session, peer string, key PinKey) (state PinState, err error) {
	var p Pin
	err = s.each(`SELECT digest, pending FROM pins WHERE peer = ?1 AND kind = ?2 AND name = ?3 ORDER BY digest`,
		[]any{peer, key.Kind, key.Name}, []any{&p.Digest, &p.Pending}, func() error {
			state.add(p.Digest, p.Pending)
			return nil
		})
	return state, err
}

// PinBodies returns every version of one definition, accepted or pending.
func (l *Ledger) PinBodies(ctx context.Context, peer string, key PinKey) (bodies [][]byte, err error) {
	var body []byte
	err = l.db.use(ctx, l.db.readers, func(s *session) error {
		return s.each(`SELECT body FROM pins WHERE peer = ?1 AND kind = ?2 AND name = ?3`, []any{peer, key.Kind, key.Name}, []any{&body}, func() error {
			bodies = append(bodies, body)
			return nil
		})
	})
	return bodies, err
}

// Pins lists every version of every definition. Those of one definition stand
// together, oldest first, with the pending one last.
func (l *Ledger) Pins(ctx context.Context) (pins []Pin, err error) {
	var p Pin
	var millis int64
	err = l.db.read(ctx, func(s *session) error {
		return s.each(`SELECT peer, kind, name, digest, pending, time, body FROM pins ORDER BY peer, kind, name, pending, time`,
			nil, []any{&p.Peer, &p.Kind, &p.Name, &p.Digest, &p.Pending, &millis, &p.Body}, func() error {
				p.Time = fromMillis(millis)
				pins = append(pins, p)
				return nil
			})
	})
	return pins, err
}

// ApprovePin accepts a pending version, in the place of the earlier ones unless
// keepEarlier is set. It returns ErrNotFound if p is no longer the pending one.
func (l *Ledger) ApprovePin(ctx context.Context, p Pin, keepEarlier bool) error {
	return l.operate(ctx, "pins approve", func(tx *session, e *Event) error {
		e.Peer, e.Reason = p.Peer, fmt.Sprintf("accepted version %.12s of %s %q", p.Digest, p.Kind, p.Name)
		version := []any{p.Peer, p.Kind, p.Name, p.Digest}
		approved, err := tx.change(`UPDATE pins SET pending = 0 WHERE peer = ?1 AND kind = ?2 AND name = ?3 AND digest = ?4 AND pending <> 0`, version...)
		switch {
		case err == nil && approved == 0:
			return fmt.Errorf("pending version of %s %q: %w", p.Kind, p.Name, ErrNotFound)
		case err != nil || keepEarlier:
			return err
		}
		return tx.exec(`DELETE FROM pins WHERE peer = ?1 AND kind = ?2 AND name = ?3 AND digest <> ?4`, version...)
	})
}
