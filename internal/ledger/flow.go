package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"crosswire/internal/message"
)

// A Cursor marks how much of a flow a reader has seen. The zero Cursor has
// seen nothing.
type Cursor struct {
	epoch, id, seq int64
}

// A FlowReader keeps its own copy of a flow.
type FlowReader interface {
	// Forget is called when the flow that was copied has ended, or must be read anew.
	Forget()
	// Add is called with each new block, in order.
	Add(Block) error
}

// CatchUp gives reader every block committed to the flow, by any process, since
// the cursor, which it advances. It returns the flow's tail for the receiver.
func (l *Ledger) CatchUp(ctx context.Context, flow string, at *Cursor, reader FlowReader, receiver string) (tail []byte, err error) {
	err = l.db.read(ctx, func(s *session) error {
		end := Cursor{epoch: l.db.epoch()}
		err := s.one(`SELECT id, seq, sealed FROM flows LEFT JOIN tails ON flow = id AND receiver = ?3 WHERE name = ?1 AND expires > ?2`,
			[]any{flow, l.now().UnixMilli(), receiver}, &end.id, &end.seq, &tail)
		if optional(err) != nil {
			return err
		}
		if end.epoch != at.epoch || end.id != at.id {
			reader.Forget()
			*at = Cursor{epoch: end.epoch, id: end.id}
		}
		if end == *at {
			return nil
		}
		b := Block{Flow: flow}
		var seq, millis int64
		return s.each(`SELECT seq, event, time, sender, tool, labels, dropped, data FROM blocks WHERE flow = ?1 AND seq > ?2 ORDER BY seq`,
			[]any{at.id, at.seq}, []any{&seq, &b.Event, &millis, &b.Sender, &b.Tool, &b.Labels, &b.Dropped, &b.Data}, func() error {
				b.Time = fromMillis(millis)
				if err := reader.Add(b); err != nil {
					return err
				}
				at.seq = seq
				return nil
			})
	})
	if err == nil && tail != nil {
		tail, err = l.Open("tail", tail)
	}
	if err != nil {
		return nil, fmt.Errorf("read flow %q: %w", flow, err)
	}
	return tail, nil
}

func fromMillis(ms int64) time.Time { return time.UnixMilli(ms).UTC() }

// A Flow sums up one flow that has not ended.
type Flow struct {
	Name             string
	Started, Expires time.Time
	Size             int64 // counted towards its limit
	Overflowed       bool
	Sources          []FlowSource
}

// A FlowSource is a sender that gave a flow private or untrusted content.
type FlowSource struct {
	Sender string
	Labels message.Labels
	Reads  int // different messages
}

// Flows lists the flows by name.
func (l *Ledger) Flows(ctx context.Context) (flows []Flow, err error) {
	var f Flow
	var source FlowSource
	var started, expires int64
	var dropped bool
	err = l.db.read(ctx, func(s *session) error {
		return s.each(`SELECT name, started, expires, size, coalesce(sender, ''), coalesce(labels, 0), count(*), coalesce(max(dropped), 0)
			FROM flows LEFT JOIN blocks ON flow = id AND (labels <> 0 OR dropped <> 0) WHERE expires > ?1
			GROUP BY id, sender, labels ORDER BY name, sender, labels`,
			[]any{l.now().UnixMilli()}, []any{&f.Name, &started, &expires, &f.Size, &source.Sender, &source.Labels, &source.Reads, &dropped}, func() error {
				if len(flows) == 0 || flows[len(flows)-1].Name != f.Name {
					f.Started, f.Expires = fromMillis(started), fromMillis(expires)
					flows = append(flows, f)
				}
				last := &flows[len(flows)-1]
				last.Overflowed = last.Overflowed || dropped
				if source.Labels != 0 {
					last.Sources = append(last.Sources, source)
				}
				return nil
			})
	})
	return flows, err
}

// ResetFlow ends the named flow, or returns ErrNotFound.
func (l *Ledger) ResetFlow(ctx context.Context, name string) error {
	return l.operate(ctx, "flow reset", func(tx *session, e *Event) error {
		e.Flow = name
		e.Caller, _, _ = strings.Cut(name, "/")
		ended, err := tx.change(`DELETE FROM flows WHERE name = ?1`, name)
		if err == nil && ended == 0 {
			return fmt.Errorf("flow %q: %w", name, ErrNotFound)
		}
		return err
	})
}
