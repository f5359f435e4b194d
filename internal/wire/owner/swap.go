package owner

import (
	"cmp"
	"context"
	"errors"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// Swapped collects the edits that give one message the ids that its receiver knows.
type Swapped struct {
	Edits []jsondoc.Edit
	texts map[string]bool // the ids that the edits write
}

// A Lookup returns the receiver's id for one of the sender's, or message.ErrNotOwned.
type Lookup func(id jsondoc.Value) (string, error)

// CallerIDs returns the Lookup for a message from the peer.
func (v *View) CallerIDs(ctx context.Context, kind string) Lookup {
	return func(id jsondoc.Value) (string, error) {
		o, err := v.Recognize(ctx, kind, string(id.Text()))
		return o.ID, err
	}
}

// Swap replaces each id with the one that find returns. For an id that the caller
// does not own it calls unowned, which may edit the message or fail.
func (s *Swapped) Swap(ids []jsondoc.Value, find Lookup, unowned func(id jsondoc.Value) error) error {
	for _, id := range ids {
		other, err := find(id)
		if err == nil {
			s.Put(id, other)
		} else if errors.Is(err, message.ErrNotOwned) {
			err = unowned(id)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// Remove takes v out of the message.
func (s *Swapped) Remove(v jsondoc.Value) { s.Edits = append(s.Edits, jsondoc.Remove(v)) }

// Apply makes the edits to c's Body, and calls MarkFraming.
func (s *Swapped) Apply(c *message.Content, isID func(key string) bool) (err error) {
	s.MarkFraming(c, isID)
	c.Body, err = c.Body.With(s.Edits...)
	return err
}

// MarkFraming adds the swapped ids to c's Framing, where they stand under a key that
// isID accepts. They carry nothing of the sender's: each is random, or goes back to
// whoever made it.
func (s *Swapped) MarkFraming(c *message.Content, isID func(key string) bool) {
	if base := c.Framing; len(s.texts) > 0 {
		c.Framing = func(leaf jsondoc.Value) bool {
			return s.texts[string(leaf.Text())] && isID(cmp.Or(leaf.Key(), leaf.Parent().Key()).Str()) || base(leaf)
		}
	}
}
