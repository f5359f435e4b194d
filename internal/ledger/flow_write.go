package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"crosswire/internal/message"
)

// spareLimit bounds the bytes of a flow's blocks that have no Size.
const spareLimit = 64 << 20

// digestSize is the length of a block's fingerprint.
const digestSize = 16

// A Block is what one message added to a flow.
type Block struct {
	Flow   string
	Sender string
	Tool   string
	Labels message.Labels // what the flow holds from now on
	Data   []byte         // keyed hashes, in the checks' own format

	// Size counts towards the flow's limit, past which Data is not kept and
	// the block is marked Dropped. A block with no Size can only clear a value
	// of suspicion, so past spareLimit its Data is left out without a mark.
	Size    int64
	Dropped bool
	// Life, if it is longer than the record's FlowIdle, keeps the flow for that long.
	Life time.Duration

	Seq   int64 // its number in the flow; set when read, as are Event and Time
	Event string
	Time  time.Time

	digest []byte
}

// fingerprint identifies the block by its content, so that reading the same
// thing again adds nothing to a flow.
func (b *Block) fingerprint() {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %d %t ", b.Sender, b.Tool, b.Labels, b.Dropped)
	h.Write(b.Data)
	b.digest = h.Sum(nil)[:digestSize]
}

// A Tail is the end of what a flow last sent to one receiver. It is text that
// has already left, and is stored encrypted.
type Tail struct {
	Flow, Receiver string
	// Extend is given the stored tail within the commit, where no other process can
	// change it, and returns the next one. If it reports false, the record fails with
	// ErrStale. It must be quick, and must not call the ledger.
	Extend func(stored []byte) (next []byte, ok bool)
}

type flowRow struct {
	id, expires, seq, size, spareSize int64
	tails                             map[string]*storedTail // by receiver
}

type storedTail struct {
	data    []byte
	changed bool
}

// A flowWriter gathers a commit's changes, to update each flow's row once.
type flowWriter struct {
	tx         *session
	secret     *Secret
	now        time.Time
	rows       map[string]*flowRow
	lastEvents map[string]string // by flow
}

func (w *flowWriter) add(r *Record) error {
	expires := w.now.Add(r.FlowIdle).UnixMilli()
	for _, name := range r.Active {
		row, err := w.row(name, expires)
		if err != nil {
			return err
		}
		row.expires = max(row.expires, expires)
	}
	for _, b := range r.Blocks {
		row, err := w.row(b.Flow, expires)
		if err != nil {
			return err
		}
		if b.Life > 0 {
			row.expires = max(row.expires, expires, w.now.Add(b.Life).UnixMilli())
		}
		if err := w.addBlock(row, b, r); err != nil {
			return err
		}
	}
	return nil
}

// tail returns the tail that r extends, as this commit has left it so far.
func (w *flowWriter) tail(r *Record) (*storedTail, error) {
	row, err := w.row(r.Tail.Flow, w.now.Add(r.FlowIdle).UnixMilli())
	if err != nil || row.tails[r.Tail.Receiver] != nil {
		return row.tails[r.Tail.Receiver], err
	}
	tail := new(storedTail)
	err = w.tx.one(`SELECT sealed FROM tails WHERE flow = ?1 AND receiver = ?2`, []any{row.id, r.Tail.Receiver}, &tail.data)
	if err == nil {
		if tail.data, err = w.secret.Open("tail", tail.data); err != nil {
			tail.data, err = []byte("damaged"), nil // the checks refuse what they cannot read, and other records go on
		}
	}
	if row.tails == nil {
		row.tails = map[string]*storedTail{}
	}
	row.tails[r.Tail.Receiver] = tail
	return tail, optional(err)
}

func (w *flowWriter) addBlock(row *flowRow, b Block, r *Record) error {
	if row.size+b.Size > r.FlowSize || b.Size == 0 && row.spareSize > spareLimit {
		err := w.tx.one(`SELECT 1 FROM blocks WHERE flow = ?1 AND digest = ?2`, []any{row.id, b.digest}, new(int))
		if !errors.Is(err, ErrNotFound) {
			return err
		}
		b.Data, b.Dropped, b.Size = nil, b.Size > 0, 0
		b.fingerprint()
	}
	added, err := w.tx.change(`INSERT INTO blocks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (flow, digest) DO NOTHING`,
		row.id, row.seq+1, b.digest, r.Event.ID, r.Event.Time.UnixMilli(), b.Sender, b.Tool, int64(b.Labels), b.Dropped, b.Data)
	if added > 0 {
		steps := (row.size + row.spareSize) / indexStep
		row.seq++
		w.lastEvents[b.Flow] = r.Event.ID
		row.size += b.Size
		if b.Size == 0 {
			row.spareSize += int64(len(b.Data))
		}
		if (row.size+row.spareSize)/indexStep > steps {
			r.Grown = append(r.Grown, b.Flow)
		}
	}
	return err
}

// row returns the named flow, starting it if there is none or it has ended.
func (w *flowWriter) row(name string, expires int64) (*flowRow, error) {
	if row, ok := w.rows[name]; ok {
		return row, nil
	}
	row, now := new(flowRow), w.now.UnixMilli()
	w.rows[name] = row
	err := w.tx.one(`SELECT id, expires, seq, size, spare_size FROM flows WHERE name = ?1 AND expires > ?2`,
		[]any{name, now}, &row.id, &row.expires, &row.seq, &row.size, &row.spareSize)
	if !errors.Is(err, ErrNotFound) {
		return row, err
	}
	if err := w.tx.exec(`DELETE FROM flows WHERE name = ?1`, name); err != nil {
		return nil, err
	}
	row.expires = expires
	return row, w.tx.one(`INSERT INTO flows (name, started, expires, seq, size, spare_size) VALUES (?1, ?2, ?3, 0, 0, 0) RETURNING id`,
		[]any{name, now, expires}, &row.id)
}

func (w *flowWriter) save() error {
	for _, row := range w.rows {
		err := w.tx.exec(`UPDATE flows SET expires = ?2, seq = ?3, size = ?4, spare_size = ?5 WHERE id = ?1`,
			row.id, row.expires, row.seq, row.size, row.spareSize)
		if err != nil {
			return err
		}
		for receiver, tail := range row.tails {
			if !tail.changed {
				continue
			}
			err := w.tx.exec(`INSERT INTO tails VALUES (?1, ?2, ?3) ON CONFLICT (flow, receiver) DO UPDATE SET sealed = excluded.sealed`,
				row.id, receiver, w.secret.Seal("tail", tail.data))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
