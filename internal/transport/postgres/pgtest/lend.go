package pgtest

import (
	"path"
	"reflect"
	"runtime"
	"testing"
)

// A Lender gives tests that run one after another their empty states. A database is
// used again, which is much quicker than making one.
type Lender struct {
	Server *Server
	free   []string
}

// State returns the URL of an empty state, or a folder if l is nil.
func (l *Lender) State(t testing.TB) string {
	t.Helper()
	if l == nil {
		return t.TempDir()
	}
	if len(l.free) == 0 {
		l.free = append(l.free, l.Server.NewDatabase(t))
	}
	name := l.free[0]
	l.free = l.free[1:]
	l.Server.Exec(t, name, "DROP SCHEMA IF EXISTS crosswire CASCADE")
	t.Cleanup(func() { l.free = append(l.free, name) })
	return l.Server.URL("postgres", name)
}

// Run runs each test as a subtest, under its function's name.
func Run(t *testing.T, tests ...func(*testing.T)) {
	t.Helper()
	for _, test := range tests {
		t.Run(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:], test)
	}
}
