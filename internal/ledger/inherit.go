package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"crosswire/internal/message"
)

// FlowLimits are the config's bounds on flows, as a Record holds them.
type FlowLimits struct {
	Idle     time.Duration
	Size     int64
	Subflows int
}

// Inherit copies into a caller's flow what its model may know from the caller's other flows:
//
//   - A conversation gets what the caller read outside any conversation, since that may
//     have been read for this one.
//   - The caller's own flow gets what each conversation read, since a message that names
//     none may come from any.
//   - A fork gets, once, what its parent had read.
//
// What a flow got in one of the first two ways is not handed on, so conversations stay
// apart. If there is nothing new to copy, nothing is written.
func (l *Ledger) Inherit(ctx context.Context, caller message.Caller, limits FlowLimits) error {
	h := heir{name: caller.Flow, limits: limits}
	err := l.db.use(ctx, l.db.readers, func(s *session) error { return l.findDonors(s, &h, caller) })
	if err != nil {
		return fmt.Errorf("read the flows of %q: %w", caller.Name, err)
	}
	if len(h.donors) == 0 {
		return nil
	}
	var refusal *message.Undecided
	err = l.db.write(ctx, func(tx *session) (err error) {
		w := &flowWriter{tx: tx, secret: l.Secret, now: l.now(), rows: map[string]*flowRow{}}
		if refusal, err = w.pastSubflowLimit(h.name, limits.Subflows); refusal != nil || err != nil {
			return err
		}
		return w.inherit(&h)
	})
	if err != nil {
		return fmt.Errorf("add to flow %q: %w", h.name, err)
	} else if refusal != nil {
		return refusal
	}
	l.copied.note(&h)
	return nil
}

// An heir is a flow, and the flows that have blocks which it lacks.
type heir struct {
	name   string
	id     FlowID
	limits FlowLimits
	donors []donor
}

type donor struct {
	row, after, end int64 // the blocks to copy are those after the one, up to the other
	parent          bool
}

func (l *Ledger) findDonors(s *session, h *heir, caller message.Caller) error {
	h.id, h.donors = FlowID{epoch: l.db.epoch()}, nil
	var name string
	var d donor
	visit := func() error {
		switch {
		case name == h.name:
			h.id.row = d.row
		case d.end > 0 && !strings.Contains(name, " "):
			d.parent = name != caller.Name && h.name != caller.Name
			h.donors = append(h.donors, d)
		}
		return nil
	}
	query, args := `SELECT name, id, seq FROM flows WHERE name IN (?2, ?3, ?4) AND expires > ?1`,
		[]any{l.now().UnixMilli(), caller.Name, h.name, caller.Name + "/" + caller.Parent}
	if h.name == caller.Name || caller.Parent == message.UnknownParent {
		query = `SELECT name, id, seq FROM flows WHERE (name = ?2 OR name > ?3 AND name < ?4) AND expires > ?1`
		args[2], args[3] = caller.Name+"/", caller.Name+"0" // '0' follows '/'
	}
	if err := s.each(query, args, []any{&name, &d.row, &d.end}, visit); err != nil {
		return err
	}
	l.copied.skip(h)
	return nil
}

// copiedMark follows the digest of a block that is not handed on.
const copiedMark = 'c'

// inherit copies the donors' blocks in the order in which they were read.
func (w *flowWriter) inherit(h *heir) error {
	row, err := w.row(h.name, w.now.Add(h.limits.Idle).UnixMilli())
	if err != nil {
		return err
	}
	type original struct {
		from              donor
		seq, time, labels int64
		size              int64
		digest            []byte
	}
	var originals []original
	for _, d := range h.donors {
		o := original{from: d}
		if row.id != h.id.row { // it has ended since
			d.after = 0
		}
		err := w.tx.each(`SELECT seq, time, labels, coalesce(length(data), 0), digest FROM blocks WHERE flow = ?1 AND seq > ?2 AND seq <= ?3 ORDER BY seq`,
			[]any{d.row, d.after, d.end}, []any{&o.seq, &o.time, &o.labels, &o.size, &o.digest}, func() error {
				if d.parent || len(o.digest) == digestSize {
					originals = append(originals, o)
				}
				return nil
			})
		if err != nil {
			return err
		}
	}
	h.id.row = row.id
	slices.SortStableFunc(originals, func(a, b original) int { return cmp.Compare(a.time, b.time) })
	for _, o := range originals {
		own := o.digest[:min(len(o.digest), digestSize)]
		if err := w.tx.one(`SELECT 1 FROM blocks WHERE flow = ?1 AND digest = ?2`, []any{row.id, own}, new(int)); err == nil {
			continue
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		if !o.from.parent {
			o.digest = slices.Concat(own, []byte{copiedMark})
		}
		size, room, query := &row.size, h.limits.Size, copyBlock+`dropped, data`
		if o.labels == 0 {
			size, room = &row.spareSize, spareLimit
		}
		if *size+o.size > room {
			if o.labels == 0 {
				continue // it could only have cleared a value of suspicion
			}
			o.size, query = 0, copyBlock+`1, NULL`
		}
		added, err := w.tx.change(query+` FROM blocks WHERE flow = ?4 AND seq = ?5 ON CONFLICT (flow, digest) DO NOTHING`,
			row.id, row.seq+1, o.digest, o.from.row, o.seq)
		if err != nil {
			return err
		}
		row.seq, *size = row.seq+added, *size+added*o.size
	}
	return w.save()
}

const copyBlock = `INSERT INTO blocks SELECT ?1, ?2, ?3, event, time, sender, tool, labels, `

// copyCursors remembers how far this process has copied each donor to each heir. It only
// saves work, since a block is never stored twice. It is safe for concurrent use.
type copyCursors struct {
	mu   sync.Mutex
	ends map[copyPair]int64
}

type copyPair struct {
	heir  FlowID
	donor int64
}

// skip takes from h's donors what is known to be copied.
func (c *copyCursors) skip(h *heir) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, d := range h.donors {
		h.donors[i].after = c.ends[copyPair{h.id, d.row}]
	}
	forked := slices.ContainsFunc(h.donors, func(d donor) bool { return d.parent && d.after > 0 })
	h.donors = slices.DeleteFunc(h.donors, func(d donor) bool { return d.after >= d.end || d.parent && forked })
}

func (c *copyCursors) note(h *heir) {
	const most = 1 << 17
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ends == nil || len(c.ends) > most {
		c.ends = map[copyPair]int64{}
	}
	for _, d := range h.donors {
		c.ends[copyPair{h.id, d.row}] = d.end
	}
}
