package server_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

// configVariable makes the test binary a gateway with that config file.
const configVariable = "CROSSWIRE_TEST_GATEWAY"

func TestMain(m *testing.M) {
	if file := os.Getenv(configVariable); file != "" {
		fmt.Fprintln(os.Stderr, serveUntilInputEnds(file))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// serveUntilInputEnds prints its URL, and then answers each line of input with
// the number of goroutines that are in the product's code.
func serveUntilInputEnds(file string) error {
	ctx := context.Background()
	c, err := config.Load(file, os.LookupEnv)
	if err != nil {
		return err
	}
	s, err := server.New(ctx, c, server.Options{Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { fmt.Fprintln(os.Stderr, s.Serve(ctx, listener)) }()
	fmt.Printf("http://%s\n", listener.Addr())
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var stacks strings.Builder
		if err := pprof.Lookup("goroutine").WriteTo(&stacks, 2); err != nil {
			return err
		}
		count := 0
		for stack := range strings.SplitSeq(stacks.String(), "\n\n") {
			if strings.Contains(stack, "crosswire/internal/") {
				count++
			}
		}
		fmt.Println(count)
	}
	return io.EOF
}

// A process is the gateway in a process of its own, with its state on disk.
// Its peers are the private "crm", and the outside "partner" and "agent".
type process struct {
	t      *testing.T
	dir    string
	client *http.Client

	command *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
	log     bytes.Buffer // to be read after kill
	url     string
}

func newProcess(t *testing.T, crm, partner, agent http.Handler, extra string) *process {
	serve := func(h http.Handler) string {
		upstream := httptest.NewServer(h)
		t.Cleanup(upstream.Close)
		return upstream.URL
	}
	g := &process{t: t, dir: t.TempDir(), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: 2 * time.Minute}}
	text := fmt.Sprintf("state: ./state\nservers:\n  crm: {url: %q, labels: [private]}\n  partner: {url: %q, labels: [outside]}\n"+
		"agents:\n  agent: {url: %q, labels: [outside]}\n%s", serve(crm), serve(partner), serve(agent), extra)
	must(t, os.WriteFile(filepath.Join(g.dir, "crosswire.yaml"), []byte(text), 0o600))
	t.Cleanup(g.kill)
	return g
}

func (g *process) launch() {
	self, err := os.Executable()
	must(g.t, err)
	command := exec.CommandContext(g.t.Context(), self)
	command.Env = append(os.Environ(), configVariable+"="+filepath.Join(g.dir, "crosswire.yaml"))
	command.Stderr = &g.log
	g.in, err = command.StdinPipe()
	must(g.t, err)
	out, err := command.StdoutPipe()
	must(g.t, err)
	must(g.t, command.Start())
	g.command, g.out = command, bufio.NewReader(out)
}

func (g *process) start() {
	g.t.Helper()
	g.log.Reset()
	g.launch()
	if _, err := fmt.Fscanln(g.out, &g.url); err != nil {
		g.kill()
		g.t.Fatalf("the gateway did not start: %s", &g.log)
	}
}

// kill sends SIGKILL, and waits until the process is gone.
func (g *process) kill() {
	if g.command != nil {
		_ = g.command.Process.Kill() // it may have ended
		_ = g.command.Wait()
		g.command = nil
		g.client.CloseIdleConnections()
	}
}

func (g *process) goroutines() (count int) {
	fmt.Fprintln(g.in)
	_, err := fmt.Fscanln(g.out, &count)
	must(g.t, err)
	return count
}

// eventually waits for something that happens in the other process.
func (g *process) eventually(what string, holds func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// open sends text to a peer, and leaves the answer unread. On A2A the tool is the method.
func (g *process) open(ctx context.Context, peer, tool, text string) (*http.Response, error) {
	path, call := "/mcp/"+peer, object{"method": "tools/call", "params": object{"name": tool, "arguments": object{"text": text}}}
	if peer == "agent" {
		path, call = "/a2a/agent", object{"method": tool, "params": object{"message": object{"messageId": "m", "role": "ROLE_USER", "parts": []any{object{"text": text}}}}}
	}
	call["jsonrpc"], call["id"] = "2.0", 1
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, g.url+path, strings.NewReader(encode(call)))
	if err != nil {
		return nil, err
	}
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "A2a-Version": {"1.0"}}
	return g.client.Do(r)
}

// call returns as much of the answer as arrived.
func (g *process) call(ctx context.Context, peer, tool, text string) string {
	resp, err := g.open(ctx, peer, tool, text)
	if err != nil {
		return ""
	}
	defer func() { _ = resp.Body.Close() }()
	reply, _ := io.ReadAll(resp.Body)
	return string(reply)
}

// expect fails unless the answer holds want.
func (g *process) expect(peer, tool, text, want string) {
	g.t.Helper()
	if reply := g.call(g.t.Context(), peer, tool, text); !strings.Contains(reply, want) {
		g.t.Fatalf("%s answered %.300q to %q, which lacks %q", peer, reply, text, want)
	}
}

// verified checks the chain, and returns the direction and tool of each message that left.
func (g *process) verified() map[string]bool {
	g.t.Helper()
	l, err := ledger.Open(g.t.Context(), filepath.Join(g.dir, "state"), ledger.Options{MustExist: true})
	must(g.t, err)
	defer func() { must(g.t, l.Close()) }()
	_, err = l.Verify(g.t.Context())
	must(g.t, err)
	left := map[string]bool{}
	_, err = l.Events(g.t.Context(), 0, func(e ledger.Event) error {
		if e.Action == "allow" {
			left[string(e.Direction)+" "+e.Tool] = true
		}
		return nil
	})
	must(g.t, err)
	return left
}
