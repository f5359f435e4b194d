package onboard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"crosswire/internal/onboard/client"
)

const (
	ownerFile   fs.FileMode = 0o600
	ownerFolder fs.FileMode = 0o700
)

// writeFile replaces the file that path leads to in one step, so a link stays
// a link and a reader sees all of the old text or all of the new.
func writeFile(path string, text []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".crosswire-*")
	if err != nil {
		return fmt.Errorf("write %q: %w", path, err)
	}
	_, err = temporary.Write(text)
	if err = errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %q: %w", path, errors.Join(err, os.Remove(temporary.Name())))
	}
	return nil
}

// rewrite replaces a client's config and keeps its mode, unless the client has
// written it since f was read.
func rewrite(f *client.File, text []byte) error {
	info, err := os.Stat(f.Path)
	if err != nil {
		return err
	}
	now, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, f.Text) {
		return changedMeanwhile(f.Path)
	}
	return writeFile(f.Path, text, info.Mode().Perm())
}

func changedMeanwhile(path string) error {
	return fmt.Errorf("%q changed meanwhile and was left alone; run the command again", path)
}
