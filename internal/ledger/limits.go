package ledger

import (
	"errors"
	"fmt"
	"slices"

	"crosswire/internal/message"
)

// What one caller may have in the state at a time.
const (
	maxHolds     = 1000
	maxHoldBytes = 128 << 20
)

// pastLimit returns the refusal of a record that would take its caller past a limit,
// or nil. Nothing that is in use is dropped to make room: a flow that was forgotten
// would let its values out.
func (r *Record) pastLimit(flows *flowWriter) (*message.Undecided, error) {
	names := slices.Clip(r.Active)
	for _, b := range r.Blocks {
		if !slices.Contains(names, b.Flow) {
			names = append(names, b.Flow)
		}
	}
	if r.Tail != nil && !slices.Contains(names, r.Tail.Flow) {
		names = append(names, r.Tail.Flow)
	}
	for _, name := range names {
		if refusal, err := flows.pastSubflowLimit(name, r.Subflows); refusal != nil || err != nil {
			return refusal, err
		}
	}
	if r.Hold == nil {
		return nil, nil
	}
	return r.pastHoldLimit(flows.tx)
}

func (w *flowWriter) pastSubflowLimit(name string, most int) (*message.Undecided, error) {
	caller, conversation := SplitFlow(name)
	if conversation == "" || most == 0 || w.rows[name] != nil {
		return nil, nil
	}
	now := w.now.UnixMilli()
	if err := w.tx.one(`SELECT 1 FROM flows WHERE name = ?1 AND expires > ?2`, []any{name, now}, new(int)); !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	from, to := caller+"/", caller+"0" // '0' follows '/'
	var count int64
	if err := w.tx.one(`SELECT count(*) FROM flows WHERE name >= ?1 AND name < ?2 AND name <> ?3`, []any{from, to, from + AllSecrets}, &count); err != nil || count < int64(most) {
		return nil, err
	}
	ended, err := w.tx.change(`DELETE FROM flows WHERE name >= ?1 AND name < ?2 AND expires <= ?3 AND name <> ?4`, from, to, now, from+AllSecrets)
	if err != nil || count-ended < int64(most) {
		return nil, err
	}
	return &message.Undecided{Reason: fmt.Sprintf("caller %q is at the limit of %d subflows (limits.subflows); go on in one of them, wait until one has been idle for flow_idle, or raise the limit", caller, most)}, nil
}

// pastHoldLimit lets a repeat of a waiting call through, since it replaces that call's
// body. It also lets a caller's only held call be as large as any message.
func (r *Record) pastHoldLimit(tx *session) (*message.Undecided, error) {
	var others, size int64
	err := tx.one(`SELECT count(*), coalesce(sum(length(sealed)), 0) FROM holds WHERE caller = ?1 AND expires > ?2 AND digest <> ?3 AND length(sealed) > 0`,
		[]any{r.Event.Caller, r.Event.Time.UnixMilli(), r.Hold.Digest[:]}, &others, &size)
	var limit string
	switch {
	case err != nil:
		return nil, err
	case others >= maxHolds:
		limit = fmt.Sprintf("%d held calls", maxHolds)
	case others > 0 && size+int64(len(r.Hold.Body)+sealOverhead) > maxHoldBytes:
		limit = fmt.Sprintf("%d MiB of held calls", maxHoldBytes>>20)
	default:
		return nil, nil
	}
	return &message.Undecided{Reason: fmt.Sprintf("it needs approval, and caller %q is at the limit of %s; a person must first settle some", r.Event.Caller, limit)}, nil
}
