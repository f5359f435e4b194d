package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
	"crosswire/internal/server"
	"crosswire/internal/server/identity"
)

// storedCallers is a copy of the fixture with owners and a nonce.
type storedCallers struct {
	Time  time.Time // of its ledger's clock, at first when it was made
	Tasks map[string]struct{ ID, ContextID string }

	dir    string
	config *config.Config
	ledger *ledger.Ledger
}

func openStoredCallers(t *testing.T, deskURL string) *storedCallers {
	s := &storedCallers{dir: t.TempDir()}
	copied := os.CopyFS(s.dir, os.DirFS("testdata/format1/callers"))
	made, err := os.ReadFile(filepath.Join(s.dir, "made.json"))
	if err = errors.Join(copied, err, json.Unmarshal(made, s)); err == nil {
		s.config, err = config.Load(filepath.Join(s.dir, "crosswire.yaml"), func(name string) (string, bool) { return deskURL, name == "DESK" })
	}
	if err == nil {
		s.ledger, err = ledger.Open(t.Context(), s.config.State, ledger.Options{MustExist: true, Now: s.now})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.ledger.Close() })
	if _, err := s.ledger.Verify(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *storedCallers) now() time.Time { return s.Time }

// useUntilToday uses each task and context once a month, since an idle one expires.
func (s *storedCallers) useUntilToday(t *testing.T) {
	for ; s.Time.Before(time.Now()); s.Time = s.Time.AddDate(0, 1, 0) {
		err := s.ledger.Tidy(t.Context(), 0)
		for who, task := range s.Tasks {
			for kind, id := range map[string]string{"task": task.ID, "context": task.ContextID} {
				_, missing := s.ledger.Resolve(t.Context(), message.Scope{Peer: "desk", Kind: kind, Owner: who}, id)
				err = errors.Join(err, missing)
			}
		}
		if err != nil {
			t.Fatal(s.Time, err)
		}
	}
}

func TestANonceOfFormatVersion1StaysUsed(t *testing.T) {
	s := openStoredCallers(t, "http://desk.example")
	callers, err := identity.New(s.config, nil, identity.Options{UseNonce: s.ledger.UseNonce, Now: s.now})
	if err := errors.Join(err, s.ledger.Tidy(t.Context(), 0)); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"used.http": "nonce was used before", "fresh.http": "signer"} {
		raw, unread := os.ReadFile(filepath.Join(s.dir, file))
		req, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(raw)))
		if err := errors.Join(unread, err); err != nil {
			t.Fatal(err)
		}
		got, refusal := callers.Identify(req, "http://"+req.Host)
		if refusal != nil {
			got = refusal.Cause
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %q", file, got)
		}
	}
}

func TestTasksOfFormatVersion1KeepTheirOwners(t *testing.T) {
	received := make(chan string, 8)
	desk := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			received <- string(body)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{"id":"task-1","contextId":"talk-1","status":{"state":"TASK_STATE_WORKING"}}}`)
			return
		}
		fmt.Fprint(w, `{"name":"desk","supportedInterfaces":[{"url":"/","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`)
	}))
	defer desk.Close()
	s := openStoredCallers(t, desk.URL)
	s.useUntilToday(t)
	gateway, err := server.New(t.Context(), s.config, server.Options{Scratch: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = gateway.Close() }()
	get := func(who, id string) string {
		body := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"` + id + `"}}`)
		req, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/a2a/desk", body), httptest.NewRecorder()
		req.Header = http.Header{"Authorization": {"Bearer token-of-" + who}, "Content-Type": {"application/json"}}
		gateway.ServeHTTP(answer, req)
		return answer.Body.String()
	}
	task := s.Tasks["ann"]
	for _, id := range []string{task.ID, "task-1"} {
		if reply := get("bob", id); len(received) > 0 || !strings.Contains(reply, "task not found") {
			t.Fatalf("bob asked for ann's %s, and got %s", id, reply)
		}
	}
	if reply := get("ann", task.ID); len(received) != 1 || !strings.Contains(<-received, `"task-1"`) || !strings.Contains(reply, task.ID) || !strings.Contains(reply, task.ContextID) {
		t.Errorf("ann got %s", reply)
	}
}
