package ledger

import (
	"bytes"
	"errors"
	"slices"

	"crosswire/internal/message"
)

// ErrStale is the error for a record whose Reliance no longer holds. Nothing of it
// was stored, and its message must be decided anew.
var ErrStale = errors.New("the state changed while the message was being decided")

// A Reliance is what a decision took to be so. The record's commit checks it, so
// that no process can change it in between. Each part may be zero.
type Reliance struct {
	Pin   SeenPin
	Flows []SeenFlow
	// Approval is the held event whose approval lets the message leave. The commit uses it up.
	Approval string
}

// A SeenFlow is a flow as the decision saw it: by the event of its last block, or "".
type SeenFlow struct{ Name, Event string }

// A SeenPin is the pin of a called tool, as the decision saw it.
type SeenPin struct {
	Tool  Tool
	State PinState
}

// stillHolds reports whether what r's decision relied on is still so. If it is, r's
// approval is now used up and its tail extended.
func (r *Record) stillHolds(flows *flowWriter, pins pinWriter) (ok bool, err error) {
	if seen := r.Relies.Pin; seen.Tool != (Tool{}) {
		stored, err := pins.state(seen.Tool)
		if err != nil || stored.Pending != seen.State.Pending || !slices.Equal(stored.Accepted, seen.State.Accepted) {
			return false, err
		}
	}
	for _, seen := range r.Relies.Flows {
		if event, err := flows.lastEvent(seen.Name); event != seen.Event || err != nil {
			return false, err
		}
	}
	tail, next := new(storedTail), []byte(nil)
	if r.Tail != nil {
		if tail, err = flows.tail(r); err != nil {
			return false, err
		}
		if next, ok = r.Tail.Extend(tail.data); !ok {
			return false, nil
		}
	}
	if r.Relies.Approval != "" {
		used, err := flows.tx.change(`DELETE FROM holds WHERE digest = (SELECT digest FROM holds WHERE event = ?1 AND approved <> 0 AND expires > ?2)`,
			r.Relies.Approval, flows.now.UnixMilli())
		if used == 0 || err != nil {
			return false, err
		}
	}
	tail.data, tail.changed = next, tail.changed || !bytes.Equal(next, tail.data)
	return true, nil
}

// lastEvent returns the event of a flow's last block, as this commit has left it so far.
func (w *flowWriter) lastEvent(name string) (event string, err error) {
	event, known := w.lastEvents[name]
	if !known {
		err = w.tx.one(`SELECT event FROM flows JOIN blocks ON flow = id AND blocks.seq = flows.seq WHERE name = ?1 AND expires > ?2`,
			[]any{name, w.now.UnixMilli()}, &event)
		w.lastEvents[name] = event
	}
	return event, optional(err)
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
