package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const lastEventName = "last-event"

// A lastEventFile holds the position of the last event outside the database, so that a
// database that has lost commits is noticed at the next start.
//
// It is written after each commit and never synced. So it may be behind the database or
// unreadable, as after a loss of power, which is accepted. It is never ahead.
type lastEventFile struct {
	file   *os.File
	secret *Secret
}

// openLastEvent fails if the database ends before the event that the file names.
// tx must hold the write lock.
func openLastEvent(tx *session, dir string, secret *Secret) (*lastEventFile, error) {
	var last int64
	if err := tx.one(`SELECT last FROM chain`, nil, &last); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, lastEventName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f := &lastEventFile{file, secret}
	content := f.encode(0)
	if _, err := file.ReadAt(content, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, file.Close())
	}
	if reached := int64(binary.BigEndian.Uint64(content)); reached > last && bytes.Equal(content, f.encode(reached)) {
		return nil, errors.Join(fmt.Errorf("%s has lost its last %d events, as when %[1]s-wal is removed or an older copy is put back: "+
			"restore the whole folder from a backup, remove %[3]s to go on without what callers read in them, or %[4]s",
			databaseFile, reached-last, lastEventName, beginAfresh), file.Close())
	}
	f.write(last)
	return f, nil
}

func (f *lastEventFile) encode(position int64) []byte {
	sum := f.secret.Digest("last event", number(position))
	return append(number(position), sum[:16]...)
}

// write ignores a failure: the commit stands, and the file is only left behind.
func (f *lastEventFile) write(position int64) { _, _ = f.file.WriteAt(f.encode(position), 0) }
