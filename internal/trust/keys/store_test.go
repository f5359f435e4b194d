package keys_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"crosswire/internal/trust/keys"
)

func TestFileStaysOwnerOnlyAndUpdatesExcludeEachOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	check := func(err error) {
		t.Helper()
		info, statErr := os.Stat(path)
		if err != nil || statErr != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Fatalf("got %v, %v, %v", err, statErr, info)
		}
	}
	key, _ := keys.Generate(keys.Ed25519)
	check(keys.Create(path, key))
	check(keys.Update(path, func(old []keys.Key) ([]keys.Key, error) {
		if err := keys.Update(path, nil); !strings.Contains(fmt.Sprint(err), "another update") {
			t.Errorf("the second update gave %v", err)
		}
		return old, nil
	}))
}
