package cli_test

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"crosswire/internal/cli"
	"crosswire/internal/transport/postgres/pgtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"crosswire":  func() { os.Exit(cli.Main()) },
		"fileserver": fileServer,
	})
}

// TestCommands runs each testdata/*.txtar as a session at a shell.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CROSSWIRE_STATE", env.WorkDir+"/state")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "capture": capture, "sql": runSQL, "chatmodel": chatModel, "replace": replace, "postgres": startPostgres},
	})
}

// status N COMMAND... runs the command and wants that exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d", got)
	}
}

type testKey struct{}

// postgres starts a server, and sets PG_URL and PG_PASSWORD.
func startPostgres(ts *testscript.TestScript, _ bool, _ []string) {
	server := pgtest.Start(ts.Value(testKey{}).(testing.TB))
	ts.Setenv("PG_URL", server.URL("postgres", "postgres"))
	ts.Setenv("PG_PASSWORD", server.Password)
}

// capture NAME PATTERN sets a variable to the pattern's group in standard output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match in standard output")
	}
	ts.Setenv(args[0], match[1])
}

// replace FILE OLD NEW changes the first OLD in the file.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("no match in the file")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o600))
}

// sql STATEMENT changes the ledger behind the gateway's back.
func runSQL(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite3", ts.MkAbs("state/ledger.db"))
	ts.Check(err)
	_, err = db.Exec(args[0])
	ts.Check(errors.Join(err, db.Close()))
}

// fileServer is an MCP server on stdio. With the argument NAME, it appends what
// it receives to NAME.got, lists the tools in NAME.tools, gives the
// instructions in NAME.instructions and answers calls with NAME.txt.
func fileServer() {
	name := os.Args[1]
	file := func(suffix string) []byte {
		content, _ := os.ReadFile(name + suffix)
		return content
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_ = os.WriteFile(name+".got", fmt.Appendln(file(".got"), lines.Text()), 0o600)
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		reply := map[string]any{"jsonrpc": "2.0", "id": request.ID}
		switch request.Method {
		case "initialize":
			reply["result"] = map[string]any{
				"protocolVersion": "2025-11-25", "capabilities": map[string]any{"tools": struct{}{}},
				"serverInfo": map[string]string{"name": name, "version": "1"}, "instructions": string(file(".instructions")),
			}
		case "tools/list":
			reply["result"] = map[string]any{"tools": json.RawMessage("[" + string(file(".tools")) + "]")}
		case "tools/call":
			reply["result"] = map[string]any{"content": []any{map[string]string{"type": "text", "text": string(file(".txt"))}}}
		default:
			reply["error"] = map[string]any{"code": -32601, "message": "no such method"}
		}
		_ = json.NewEncoder(os.Stdout).Encode(reply)
	}
}
