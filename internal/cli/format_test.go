package cli_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"crosswire/internal/ledger"
)

const format1 = "testdata/format1/stored"

func TestFormatVersion1IsStillUsable(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/format1/use.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for name, file := range map[string]string{"VALID": "valid.token", "REVOKED": "revoked.token"} {
				token, err := os.ReadFile(filepath.Join(format1, file))
				if err != nil {
					return err
				}
				env.Setenv(name, strings.TrimSpace(string(token)))
			}
			return os.CopyFS(env.WorkDir, os.DirFS(format1))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "capture": capture},
	})
}

// A held call lasts a day, so it is read with the clock at the first event.
func TestAHeldCallOfFormatVersion1CanBeRead(t *testing.T) {
	dir := t.TempDir()
	var first struct{ Time time.Time }
	events, err := os.ReadFile(filepath.Join(format1, "events.jsonl"))
	line, _, _ := strings.Cut(string(events), "\n")
	if err := errors.Join(err, json.Unmarshal([]byte(line), &first), os.CopyFS(dir, os.DirFS(format1+"/state"))); err != nil {
		t.Fatal(err)
	}
	l, err := ledger.Open(t.Context(), dir, ledger.Options{MustExist: true, Now: func() time.Time { return first.Time }})
	if err != nil {
		t.Fatal(err)
	}
	holds, err := l.Holds(t.Context())
	if err := errors.Join(err, l.Close()); err != nil || len(holds) != 1 || !strings.Contains(string(holds[0].Body), "write to drop@stranger.example") {
		t.Errorf("Holds = %v, %v", holds, err)
	}
}
