package message

import (
	"context"
	"errors"
	"time"
)

// Owners remembers which caller each task, context and push config belongs to.
// An entry lasts until long after its last use. It is safe for concurrent use,
// also by several processes.
type Owners interface {
	// Resolve returns the entry that the owner knows as id, or ErrNotOwned.
	Resolve(ctx context.Context, s Scope, id string) (Owned, error)
	// Recognize returns the owner's entry that the peer knows as peerID, or
	// ErrNotOwned.
	Recognize(ctx context.Context, s Scope, peerID string) (Owned, error)
	// Own stores o, unless the owner has an entry with its ID, or with its
	// PeerID and a Mark that fits, and returns what is stored. Any other entry with
	// that PeerID is dropped if it was made by the time asOf, since the peer has
	// then used the id again. If it was made later, the error is ErrNotOwned.
	Own(ctx context.Context, s Scope, o Owned, asOf time.Time) (Owned, error)
}

// ErrNotOwned stands both for what does not exist and for what is another's.
var ErrNotOwned = errors.New("the caller owns no such thing")

// A Scope is one caller's things of one kind at one peer.
type Scope struct {
	Peer  string
	Kind  string
	Owner string // a Caller's Name
}

// Owned is one thing that belongs to a caller.
type Owned struct {
	ID     string // as its owner knows it
	PeerID string // as the peer knows it; no two owners have the same
	// Mark tells apart two things to which the peer gave one id.
	Mark   string
	Detail string    // for the protocol's own use
	Made   time.Time // set by the store
}

// Fits reports whether something with that mark may be o. An empty mark fits any.
func (o Owned) Fits(mark string) bool { return o.Mark == "" || mark == "" || o.Mark == mark }
