package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestNoDraftOutlivesAWrite(t *testing.T) {
	dir := t.TempDir()
	file, folder := filepath.Join(dir, "file"), filepath.Join(dir, "folder")
	if err := errors.Join(os.Mkdir(folder, 0o700), Write(file, []byte("the old text"), 0o600), Write(file, []byte("new"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(file); string(text) != "new" {
		t.Errorf("the file holds %q (%v)", text, err)
	}
	if Write(folder, []byte("text"), 0o600) == nil {
		t.Error("a folder was replaced")
	}
	if entries, err := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v (%v)", entries, err)
	}
}
