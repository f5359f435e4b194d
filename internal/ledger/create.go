package ledger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// createOnce links a complete file into place, so that of several processes
// starting at once one wins and all read its file.
func createOnce(path string, content []byte, scratch bool) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if !scratch {
		err = errors.Join(err, f.Sync())
	}
	if err = errors.Join(err, f.Close()); err == nil {
		if err = os.Link(f.Name(), path); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	return errors.Join(err, os.Remove(f.Name()))
}

// createScratch copies a blank database into place. The lab opens thousands, and
// running the migrations is a third of what each would cost.
func createScratch(path string) error {
	content, err := blankDatabase()
	if err != nil {
		return err
	}
	return createOnce(path, content, true)
}

var blankDatabase = sync.OnceValues(func() (content []byte, err error) {
	dir, err := os.MkdirTemp("", "crosswire-blank-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	ctx, path := context.Background(), filepath.Join(dir, databaseFile)
	db, err := openSQLite(ctx, path, true)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(db.write(ctx, migrate), db.close()); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})
