package sqlite_test

import (
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"crosswire/internal/transport/sqlite"
)

// A recorder is a file system that notes the path it is asked for, and opens nothing.
type recorder struct {
	vfs.VFS
	path string
}

func (r *recorder) FullPathname(path string) (string, error) {
	r.path = path
	return "", sqlite3.CANTOPEN
}

func TestTheSystemGetsThePathAsItIs(t *testing.T) {
	system := new(recorder)
	vfs.Register("recorder", system)
	defer vfs.Unregister("recorder")
	for _, path := range []string{
		`C:\Users\Zoë B\AppData\Local\crosswire\ledger.db`, `C:/state/ledger.db`, `\\server\share\ledger.db`, `\\?\C:\state\ledger.db`,
		`/state/ledger.db`, `//state/ledger.db`, `/a\b/100%41 ?mode=ro&x#+/ledger.db`,
	} {
		if conn, err := sqlite3.Open(sqlite.URI(path, "vfs=recorder")); err == nil {
			t.Errorf("%s was opened, and closed with %v", path, conn.Close())
		}
		if system.path != path {
			t.Errorf("%s reached the system as %s", path, system.path)
		}
	}
}
