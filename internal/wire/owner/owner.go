// Package owner keeps callers apart at a peer that takes them all for one
// client. It swaps the ids that a caller knows for the peer's, and back.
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

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// The kinds of thing that callers name. They are stored.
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

// Always is the time to give Own when a peer has just said that a thing is new.
func Always() time.Time { return time.Now().AddDate(100, 0, 0) }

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
		v.Remember(kind, o)
	case errors.Is(err, message.ErrNotOwned):
	default:
		if ctx.Err() == nil {
			v.log.ErrorContext(ctx, "ownership not checked", "peer", v.peer, "error", err)
		}
		err = &message.Undecided{Reason: "its owner could not be checked against the ledger; the gateway's log has the cause"}
	}
	return o, err
}

// Remember adds something that is known to be the caller's.
func (v *View) Remember(kind string, o message.Owned) {
	v.byID[name{kind, o.ID}], v.byPeerID[name{kind, o.PeerID}] = o, o
}

// Swapped lists the ids that were written into one message. They carry nothing
// of its sender's: each is random, or goes back to whoever made it.
type Swapped struct {
	Edits []jsondoc.Edit
	texts map[string]bool
}

// Put writes id in the place of leaf.
func (s *Swapped) Put(leaf jsondoc.Value, id string) {
	s.Write(jsondoc.Replace(leaf, jsondoc.Quote(id)), id)
}

// Write adds an edit that writes id.
func (s *Swapped) Write(edit jsondoc.Edit, id string) {
	if s.texts == nil {
		s.texts = map[string]bool{}
	}
	s.texts[id] = true
	s.Edits = append(s.Edits, edit)
}

// Framing adds the swapped ids, under the keys that isID accepts, to what base
// takes for the protocol's own.
func (s *Swapped) Framing(base func(jsondoc.Value) bool, isID func(key string) bool) func(jsondoc.Value) bool {
	if len(s.texts) == 0 {
		return base
	}
	return func(leaf jsondoc.Value) bool {
		return s.texts[string(leaf.Text())] && isID(cmp.Or(leaf.Key(), leaf.Parent().Key()).Str()) || base(leaf)
	}
}
