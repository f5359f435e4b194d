// Package owner keeps callers apart at a peer that takes them all for one
// client. A View looks up what one caller owns. Swapped rewrites the ids in one
// message: the caller's to the peer's on the way in, and back on the way out.
// Each wire adds only where its ids stand, and how it says "not found".
//
// It distrusts every id that a caller gives. It takes a peer's word that a task
// is new, and cannot see an id that stands in free text.
package owner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"crosswire/internal/message"
)

// The kinds of thing that callers name. The ledger stores these strings.
const (
	Task    = "task"
	Context = "context"
)

// MaxID is the length of the longest id that is stored, in bytes.
const MaxID = 1024

// NewID returns 128 random bits, written as a UUID is, since some SDKs insist.
func NewID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Always is the asOf to give Own when a peer has just said that a thing is new. The
// caller then gets the thing even if another caller had one with the same id.
func Always() time.Time { return time.Now().AddDate(100, 0, 0) }

// IfNotOwned returns instead if err is message.ErrNotOwned, and otherwise err.
func IfNotOwned(err, instead error) error {
	if errors.Is(err, message.ErrNotOwned) {
		return instead
	}
	return err
}

// A View is one caller's things at one peer, for the length of one call. It
// remembers what it has found, so a stream's events cost the store nothing. It is
// not safe for concurrent use.
//
// Its errors are message.ErrNotOwned or a *message.Undecided.
type View struct {
	store       message.Owners
	peer, owner string
	log         *slog.Logger

	byID, byPeerID map[name]message.Owned
}

type name struct{ kind, id string }

// NewView returns a View that has found nothing yet.
func NewView(store message.Owners, peer string, caller message.Caller, log *slog.Logger) *View {
	return &View{store, peer, caller.Name, log, map[name]message.Owned{}, map[name]message.Owned{}}
}

func (v *View) scope(kind string) message.Scope {
	return message.Scope{Peer: v.peer, Kind: kind, Owner: v.owner}
}

// Resolve returns what the caller knows as id.
func (v *View) Resolve(ctx context.Context, kind, id string) (message.Owned, error) {
	if o, ok := v.byID[name{kind, id}]; ok {
		return o, nil
	}
	o, err := v.store.Resolve(ctx, v.scope(kind), id)
	return v.found(ctx, kind, o, err)
}

// Holds reports whether the caller knows something as id.
func (v *View) Holds(ctx context.Context, kind, id string) (bool, error) {
	_, err := v.Resolve(ctx, kind, id)
	return err == nil, IfNotOwned(err, nil)
}

// ChosenContext returns the context that the caller knows as id, and makes one if
// there is none. The peer knows a new one by a random id, so that two callers who
// choose the same id get two contexts.
func (v *View) ChosenContext(ctx context.Context, id string) (message.Owned, error) {
	o, err := v.Resolve(ctx, Context, id)
	if errors.Is(err, message.ErrNotOwned) {
		return v.Own(ctx, Context, message.Owned{ID: id, PeerID: NewID()}, time.Time{})
	}
	return o, err
}

// Recognize returns the caller's thing that the peer knows as peerID.
func (v *View) Recognize(ctx context.Context, kind, peerID string) (message.Owned, error) {
	if o, ok := v.byPeerID[name{kind, peerID}]; ok {
		return o, nil
	}
	o, err := v.store.Recognize(ctx, v.scope(kind), peerID)
	return v.found(ctx, kind, o, err)
}

// Own makes o the caller's, as message.Owners does, under a new ID if it has none.
// It does so even if the caller has left, as the thing exists all the same.
func (v *View) Own(ctx context.Context, kind string, o message.Owned, asOf time.Time) (message.Owned, error) {
	if max(len(o.ID), len(o.PeerID), len(o.Mark), len(o.Detail)) > MaxID {
		return o, &message.Undecided{Reason: fmt.Sprintf("it has an id of more than %d bytes", MaxID)}
	}
	ctx = context.WithoutCancel(ctx)
	if old, err := v.Recognize(ctx, kind, o.PeerID); err == nil && old.Fits(o.Mark) {
		return old, nil
	}
	o.ID = cmp.Or(o.ID, NewID())
	o, err := v.store.Own(ctx, v.scope(kind), o, asOf)
	return v.found(ctx, kind, o, err)
}

func (v *View) found(ctx context.Context, kind string, o message.Owned, err error) (message.Owned, error) {
	switch {
	case err == nil:
		v.byID[name{kind, o.ID}], v.byPeerID[name{kind, o.PeerID}] = o, o
	case errors.Is(err, message.ErrNotOwned):
	default:
		if ctx.Err() == nil {
			v.log.ErrorContext(ctx, "ownership not checked", "peer", v.peer, "error", err)
		}
		err = &message.Undecided{Reason: "its owner could not be checked against the ledger; the gateway's log has the cause"}
	}
	return o, err
}
