package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// A gateway is a running `crosswire serve`.
type gateway struct {
	url   string // such as http://127.0.0.1:41234
	state string
}

// serve starts the built binary on a free loopback port and a new state folder.
// The config must set neither listen nor state.
func serve(t *testing.T, config string) gateway {
	t.Helper()
	file := configFile(t, config)
	return gateway{start(t, command(t, binary(t), "serve", "-c", file)), filepath.Join(filepath.Dir(file), "state")}
}

func configFile(t *testing.T, config string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "crosswire.yaml")
	check(t, os.WriteFile(file, []byte("listen: 127.0.0.1:0\nstate: ./state\n"+config), 0o600))
	return file
}

// start runs a server until the test ends, and returns the address that it
// prints as "listening on URL". A failed test shows all that it printed.
func start(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	printed := &announcement{url: make(chan string, 1)}
	cmd.Stdout, cmd.Stderr = printed, printed
	check(t, cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is interrupted when the test ends
		close(ended)
	}()
	t.Cleanup(func() {
		if <-ended; t.Failed() {
			t.Logf("%s printed:\n%s", cmd, &printed.text)
		}
	})
	select {
	case url := <-printed.url:
		return url
	case <-ended:
		t.Fatalf("%s ended before it listened: %s", cmd, cmd.ProcessState)
		return ""
	}
}

var listening = regexp.MustCompile(`listening on (https?://127\.0\.0\.1:\d+)\D`)

// An announcement keeps a server's output, and picks out its address.
type announcement struct {
	text strings.Builder
	once sync.Once
	url  chan string
}

func (a *announcement) Write(p []byte) (int, error) {
	a.text.Write(p)
	if match := listening.FindStringSubmatch(a.text.String()); match != nil {
		a.once.Do(func() { a.url <- match[1] })
	}
	return len(p), nil
}
