package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const beginAfresh = "move the folder away to begin afresh"

var errEmptied = fmt.Errorf("%s is missing or empty but %s is still there, so what callers have read was lost: restore the whole folder from a backup, or %s",
	databaseFile, secretFile, beginAfresh)

// openFolder sets the database and the secret of a ledger in dir.
//
// A new state gets its tables first, then its key, then its chain. So a start that was cut
// short or is still under way never leaves a key without tables, which is a sign of loss.
func (l *Ledger) openFolder(ctx context.Context, dir string, o Options) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	path, hadKey := filepath.Join(dir, databaseFile), hasKey(dir)
	info, err := os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case hadKey && (missing || err == nil && info.Size() == 0):
		return errEmptied
	case missing && o.MustExist:
		return ErrNotFound
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if missing && o.Scratch {
		if err := createScratch(path); err != nil {
			return err
		}
	}
	if l.db, err = openSQLite(ctx, path, o.Scratch); err != nil {
		return err
	}
	if err := l.db.write(ctx, func(tx *session) error { return createTables(tx, dir) }); err != nil {
		return err
	}
	return l.db.write(ctx, func(tx *session) error {
		if err := migrate(tx); err != nil {
			return err
		}
		var chains int
		if err := tx.one(`SELECT count(*) FROM chain`, nil, &chains); err != nil {
			return err
		}
		if l.Secret, err = loadSecret(dir, chains == 0, o.Scratch); err != nil {
			return err
		}
		if err := l.startChain(tx, secretFile); err != nil {
			return err
		}
		files, err := watchFolder(tx, dir, l.Secret)
		if err != nil {
			return err
		}
		l.db.guard.files = files
		return files.beforeWrite(tx)
	})
}

func hasKey(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, secretFile))
	return err == nil
}

// createTables fills a database that has none, unless a key shows that it once had.
func createTables(tx *session, dir string) error {
	var version int
	if err := tx.one(tx.db.getVersion, nil, &version); err != nil || version > 0 {
		return err
	}
	if hasKey(dir) {
		return errEmptied
	}
	return migrate(tx)
}
