package interop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	_ "crosswire/internal/cli" // so that a change to the binary ends the life of a cached pass
)

// patience bounds a program's life, so that a hang fails one test with its output.
const patience = 4 * time.Minute

var binaryDir string // set once, by TestMain

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "crosswire-interop-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryDir) }()
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "build", "-C", "..", "-o", binaryDir, "./cmd/crosswire").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build crosswire: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(binaryDir, "crosswire"))
})

// binary returns the path of crosswire, which is built on first use.
func binary(t *testing.T) string {
	t.Helper()
	path, err := build()
	check(t, err)
	return path
}

// missing ends a test that lacks a program or a file.
func missing(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// need returns the absolute path of a file that a clone does not come with.
func need(t *testing.T, path, remedy string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		missing(t, "%s is missing: %s", path, remedy)
	}
	return absolute(t, path)
}

const installRemedy = "run `bash interop/install`"

var findNode = sync.OnceValue(func() string {
	cache := os.Getenv("XDG_CACHE_HOME")
	if home, err := os.UserHomeDir(); cache == "" && err == nil {
		cache = filepath.Join(home, ".cache")
	}
	for _, name := range []string{filepath.Join(cache, "crosswire-ci", "tools", "bin", "node"), "node"} {
		// Node runs TypeScript as it is from 22.18 on.
		if out, err := exec.Command(name, "-p", "process.features.typescript ? process.execPath : ''").Output(); err == nil && len(bytes.TrimSpace(out)) > 0 {
			return string(bytes.TrimSpace(out))
		}
	}
	return ""
})

// node returns the command line that runs a script, named from the node folder.
func node(t *testing.T, script string, args ...string) []string {
	t.Helper()
	need(t, "node/node_modules", installRemedy)
	if findNode() == "" {
		missing(t, "Node 22.18 or later is not on PATH: install it, or run `bash .ci/run tools`")
	}
	return append([]string{findNode(), need(t, filepath.Join("node", script), installRemedy)}, args...)
}

// python returns the command line that runs a script, named from the python
// folder, in the environment of its own folder.
func python(t *testing.T, script string, args ...string) []string {
	t.Helper()
	script = filepath.Join("python", script)
	program := ".venv/bin/python"
	if runtime.GOOS == "windows" {
		program = ".venv/Scripts/python.exe"
	}
	return append([]string{need(t, filepath.Join(filepath.Dir(script), program), installRemedy), need(t, script, "it is part of the repository")}, args...)
}

// command prepares a program that ends with the test. It gets an empty folder
// as its home, and none of the user's keys or proxies.
func command(t *testing.T, line ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 15 * time.Second
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "USERPROFILE=" + cmd.Dir,
		"DO_NOT_TRACK=1", "OTEL_SDK_DISABLED=true", "LANGSMITH_TRACING=false",
		// Without these, ADK looks for cloud credentials before it connects to an MCP server.
		"GOOGLE_API_USE_CLIENT_CERTIFICATE=false", "NO_GCE_CHECK=true",
	}
	return cmd
}

// output runs cmd, which must succeed, and returns what it printed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
