package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// folderFiles are the files of an open state folder, as they were last seen.
type folderFiles struct {
	lastEvent *lastEventFile
	secret    *Secret

	mu            sync.Mutex
	database, key knownFile
	logs          [2]knownFile // the write-ahead log and its index
	mark          uint32       // see checkMark
	written       bool         // the database file has changed since checkMark last ran
}

type knownFile struct {
	path string
	info fs.FileInfo
}

// watchFolder notes the files of dir. SQLite keeps its logs in place while a connection is open.
func watchFolder(tx *session, dir string, secret *Secret) (*folderFiles, error) {
	f := &folderFiles{secret: secret}
	path, err := filepath.EvalSymlinks(filepath.Join(dir, databaseFile)) // the logs lie beside the real file
	if err != nil {
		return nil, err
	}
	f.database.path, f.key.path = filepath.Join(dir, databaseFile), filepath.Join(dir, secretFile)
	f.logs[0].path, f.logs[1].path = path+"-wal", path+"-shm"
	for _, file := range []*knownFile{&f.database, &f.key, &f.logs[0], &f.logs[1]} {
		if file.info, err = os.Stat(file.path); err != nil {
			return nil, err
		}
	}
	f.written = true
	f.mark, err = readMark(f.database.path)
	if err != nil {
		return nil, err
	}
	f.lastEvent, err = openLastEvent(tx, dir, secret)
	return f, err
}

// look reports whether the path now names another file, and whether the file was written to.
func (k *knownFile) look() (info fs.FileInfo, replaced, written bool, err error) {
	info, err = os.Stat(k.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		err = goneError(filepath.Base(k.path) + " is missing")
	}
	if err != nil {
		return nil, false, false, err
	}
	return info, !os.SameFile(info, k.info), info.Size() != k.info.Size() || !info.ModTime().Equal(k.info.ModTime()), nil
}

// check returns ErrGone if a file was removed or replaced. It costs four calls of stat.
func (f *folderFiles) check() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, file := range []*knownFile{&f.database, &f.logs[0], &f.logs[1]} {
		info, replaced, written, err := file.look()
		switch {
		case err != nil:
			return err
		case replaced:
			return goneError(filepath.Base(file.path) + " is another file")
		case file == &f.database && info.Size() == 0:
			return goneError(databaseFile + " was emptied")
		case file == &f.database && written:
			file.info, f.written = info, true
		}
	}
	info, replaced, written, err := f.key.look()
	if err != nil || !replaced && !written {
		return err
	}
	text, err := os.ReadFile(f.key.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(parseRoot(text), f.secret.root) {
		return goneError(secretFile + " holds another key")
	}
	f.key.info = info
	return nil
}

func (f *folderFiles) beforeWrite(tx *session) error {
	if err := f.check(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.written {
		return nil
	}
	err := f.checkMark(tx)
	f.written = err != nil
	return err
}

// checkMark tells SQLite's own writes to the database file from a copy made over it,
// which SQLite does not notice while the pages that it needs are in its log.
//
// The mark is a counter in the file's header. It starts at random, and is raised through
// the log after each write to the file. So the mark in the file lies between the one last
// seen there and the one in the log, unless the file is an older copy or another state's.
func (f *folderFiles) checkMark(tx *session) error {
	inFile, err := readMark(f.database.path)
	if err != nil {
		return err
	}
	var inLog int32
	if err := tx.one(`PRAGMA application_id`, nil, &inLog); err != nil {
		return err
	}
	if inFile < f.mark || inFile > uint32(inLog) {
		return goneError(databaseFile + " was overwritten")
	}
	f.mark = inFile
	if inLog == 0 {
		inLog = rand.Int32N(1 << 28)
	} else if inFile < uint32(inLog) {
		return nil // it has been raised already
	}
	return tx.script(fmt.Sprintf(`PRAGMA application_id = %d`, inLog+1))
}

// readMark reads the application id from a database's header (https://sqlite.org/fileformat2.html, 1.3).
// The driver's locks belong to its own descriptors, so closing this one leaves them held.
func readMark(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // only read
	var mark [4]byte
	if _, err = file.ReadAt(mark[:], 68); errors.Is(err, io.EOF) {
		err = goneError(databaseFile + " was emptied")
	}
	return binary.BigEndian.Uint32(mark[:]), err
}
