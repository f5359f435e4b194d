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
	// Own stores o and returns the stored entry. If the owner already has an entry with
	// o's ID, or one with o's PeerID and a Mark that fits, it returns that instead.
	//
	// Otherwise another entry may have o's PeerID. If that entry was made by the time
	// asOf, the peer is taken to have used the id again, and o replaces it. If it was made
	// later, the error is ErrNotOwned.
	Own(ctx context.Context, s Scope, o Owned, asOf time.Time) (Owned, error)
}

// ErrNotOwned is the error both for something that does not exist and for something
// that belongs to another caller, so that a caller cannot tell the two apart.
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
