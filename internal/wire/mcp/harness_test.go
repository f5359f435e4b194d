package mcp

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// patience bounds a wait that only a failing test sits out.
const patience = 20 * time.Second

const childMode = "CROSSWIRE_TEST_CHILD"

// TestMain doubles as the stdio servers that the tests start.
func TestMain(m *testing.M) {
	if mode := os.Getenv(childMode); mode != "" {
		runChild(mode)
		return
	}
	os.Exit(m.Run())
}

func childPeer(mode string) Peer {
	self, _ := os.Executable()
	return Peer{Name: "crm", Command: []string{self}, Env: map[string]string{childMode: mode, "GORACE": "atexit_sleep_ms=0"}}
}

func urlPeer(t testing.TB, h http.Handler) Peer {
	server := httptest.NewServer(h)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return Peer{Name: "crm", URL: server.URL + "/secret-path"}
}

// A fakeGate refuses a message that holds DENY-REQUEST or DENY-RESPONSE going
// that way, cannot decide on UNDECIDED, and masks the string "MASK-ME".
type fakeGate struct {
	mu     sync.Mutex
	passed []*message.Message
	faults []string
}

func (g *fakeGate) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	if m.Role == nil {
		panic("the wire gave a message no roles")
	}
	g.mu.Lock()
	g.passed = append(g.passed, m)
	g.mu.Unlock()
	if bytes.Contains(m.Body.Raw(), []byte("UNDECIDED")) {
		return &message.Undecided{Reason: "the ledger is full"}
	}
	if bytes.Contains(m.Body.Raw(), []byte("DENY-"+strings.ToUpper(string(m.Direction)))) {
		return &message.Refusal{Action: message.Deny, Rule: "no-leaks", Event: "e1", Reason: "it leaks"}
	}
	var edits []jsondoc.Edit
	for leaf := range m.Body.Leaves() {
		if leaf.Is("MASK-ME") {
			edits = append(edits, jsondoc.Replace(leaf, []byte(`"***"`)))
		}
	}
	body, err := m.Body.With(edits...)
	if err != nil {
		return err
	}
	return send(body)
}

func (g *fakeGate) Fault(_ context.Context, _ *message.Message, cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.faults = append(g.faults, cause.Error())
}

func (g *fakeGate) messages(method string, direction message.Direction) []*message.Message {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.passed), func(m *message.Message) bool { return m.Method != method || m.Direction != direction })
}

func (g *fakeGate) faulted() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.faults, "\n")
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A rig is a gateway of fakeGate and relays, served over HTTP.
type rig struct {
	t       testing.TB
	gate    *fakeGate
	logs    *logBuffer
	log     *slog.Logger
	limits  message.Limits
	backend Backend
	handler *Handler
	url     string
}

var alice = message.Caller{Name: "alice", Flow: "alice", MayName: true}

func emptyRig(t testing.TB) *rig {
	g := &rig{t: t, gate: new(fakeGate), logs: new(logBuffer), limits: message.DefaultLimits()}
	g.log = slog.New(slog.NewTextHandler(g.logs, nil))
	return g
}

func newRig(t testing.TB, p Peer) *rig {
	g := emptyRig(t)
	return g.serve(g.relay(p))
}

func (g *rig) relay(p Peer) *Relay {
	r := NewRelay(p, g.gate, g.limits, g.log)
	g.t.Cleanup(func() { _ = r.Close() })
	return r
}

func (g *rig) serve(b Backend) *rig {
	g.backend, g.handler = b, NewHandler(b, g.limits, g.log)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := alice
		if name := r.Header.Get("Caller"); name != "" {
			caller = message.Caller{Name: name, Flow: name}
		}
		g.handler.Serve(w, r, caller)
	}))
	g.t.Cleanup(func() { _ = g.handler.Close(); server.Close() })
	g.url = server.URL
	return g
}

func await[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("missing %q in %.600s", part, got)
		}
	}
}

func wantSame(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.600s\nwant %.600s", got, want)
	}
}
