package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// indexStep is how much a flow grows before its writer is told to index it.
const indexStep = 8 << 20

// IndexFolder returns where this machine keeps the index files of a flow. The ledger
// only removes that folder once the flow has ended.
func (l *Ledger) IndexFolder(id FlowID) string {
	return filepath.Join(l.folder, "index", fmt.Sprint(l.indexPrefix(), id.row))
}

// MakeIndexFolder creates the IndexFolder. It does not bring back a state folder that was removed.
func (l *Ledger) MakeIndexFolder(id FlowID) error {
	_, err := os.Stat(l.folder)
	if err != nil && (l.db.remote == nil || l.folder == "") {
		return err
	}
	return os.MkdirAll(l.IndexFolder(id), 0o700)
}

// indexPrefix keeps apart the states on PostgreSQL that share a folder.
func (l *Ledger) indexPrefix() string {
	sum := l.Digest("index folder")
	return fmt.Sprintf("%x-", sum[:6])
}

// dropIndexes removes the index files of flows that have ended.
func (l *Ledger) dropIndexes(ctx context.Context) error {
	parent := filepath.Dir(l.IndexFolder(FlowID{}))
	entries, err := os.ReadDir(parent)
	if l.folder == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		var row int64
		if digits, ours := strings.CutPrefix(entry.Name(), l.indexPrefix()); !ours {
			continue
		} else if _, err := fmt.Sscan(digits, &row); err != nil {
			continue
		}
		err := l.db.use(ctx, l.db.readers, func(s *session) error { return s.one(`SELECT id FROM flows WHERE id = ?1`, []any{row}, &row) })
		if errors.Is(err, ErrNotFound) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // Windows refuses while a file is mapped, and Tidy tries again
		} else if err != nil {
			return err
		}
	}
	return err
}
