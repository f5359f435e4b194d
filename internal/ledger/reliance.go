package ledger

import (
	"errors"
	"time"

	"crosswire/internal/message"
)

// ErrStale is the error for a record whose Reliance no longer holds. Nothing of it
// was stored, and its message must be decided anew.
var ErrStale = errors.New("the state changed while the message was being decided")

// A Reliance is what a decision took to be so. The record's commit checks it, so
// that no process can change it in between. Each part may be zero.
type Reliance struct {
	Pin SeenPin
	// Approval is the held event whose approval lets the message leave. The commit uses it up.
	Approval string
}

// A SeenPin is the pin of a called tool, as the decision saw it.
type SeenPin struct {
	Tool  Tool
	State PinState
}

// holds reports whether r is still so. If it is, its approval is now used up.
func (r *Reliance) holds(tx *session, pins pinWriter, now time.Time) (bool, error) {
	if r.Pin.Tool != (Tool{}) {
		stored, err := pins.state(r.Pin.Tool)
		if err != nil || stored.Pending != r.Pin.State.Pending || len(stored.Accepted) != len(r.Pin.State.Accepted) {
			return false, err
		}
	}
	if r.Approval == "" {
		return true, nil
	}
	used, err := tx.change(`DELETE FROM holds WHERE digest = (SELECT digest FROM holds WHERE event = ?1 AND approved <> 0 AND expires > ?2)`,
		r.Approval, now.UnixMilli())
	return used > 0, err
}

// state returns a tool's pin as this commit has left it so far.
func (w pinWriter) state(tool Tool) (state PinState, err error) {
	state, known := w.states[tool]
	if !known {
		state, err = pinState(w.tx, tool.Peer, PinKey{message.ToolDefinition, tool.Name})
		w.states[tool] = state
	}
	return state, err
}
