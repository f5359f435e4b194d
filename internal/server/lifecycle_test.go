package server_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) reload() error {
	c, err := w.config()
	must(w.t, err)
	return w.gateway.Reload(c)
}

func TestAReloadAppliesWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	w.add("crm", mcp2025, "labels: [private]")
	partner := w.add("partner", a2a10, "")
	w.read("crm", "account_id: AC-7731-90Q")
	leaks := func() bool {
		w.call("partner", text("AC-7731-90Q"))
		return partner.take() != ""
	}

	w.keys["partner"] = "labels: [outside]"
	w.add("later", mcp2026, "")
	for extra, cause := range map[string]string{
		"rules: [{name: r, when: 'pear == 1', then: deny}]": "pear",
		"listen: 127.0.0.1:1":                               "listen cannot change",
		"tls: {cert: a.pem, key: b.pem}":                    "tls",
	} {
		w.extra = extra
		if err := w.reload(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", extra, err)
		}
		if !leaks() || !strings.Contains(w.call("later", text("hi")), "unknown peer") {
			t.Errorf("%s: a part of the bad config is in force", extra)
		}
	}
	w.extra = ""
	must(t, w.reload())
	if leaks() {
		t.Error("the new label is not in force, or the flow was lost")
	}
	w.read("later", "here")
}

func TestShutdownOverTLSLetsACallFinish(t *testing.T) {
	w := newWorld(t)
	p := w.add("p", mcp2025, "")
	ctx, shutDown := context.WithCancel(t.Context())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	must(t, err)
	closing := &watchedListener{listener, make(chan struct{})}
	slow := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		shutDown()
		<-closing.closed
		p.ServeHTTP(rw, r)
	}))
	defer slow.Close()
	p.url = slow.URL

	// The test server is borrowed for its certificate and a client that trusts it.
	borrowed := httptest.NewTLSServer(nil)
	defer borrowed.Close()
	key, err := x509.MarshalPKCS8PrivateKey(borrowed.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	w.extra = fmt.Sprintf("tls: {cert: %q, key: %[1]q}", file)
	w.url()
	served := make(chan error)
	go func() { served <- w.gateway.Serve(ctx, closing) }()

	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+listener.Addr().String()+"/mcp/p", strings.NewReader(ping))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := borrowed.Client().Do(req)
	must(t, err)
	reply, _ := io.ReadAll(resp.Body)
	must(t, resp.Body.Close())
	if !strings.Contains(string(reply), "done") {
		t.Errorf("the caller got %s", reply)
	}
	must(t, <-served)
}

type watchedListener struct {
	net.Listener
	closed chan struct{}
}

func (l *watchedListener) Close() error {
	select {
	case <-l.closed:
	default:
		close(l.closed)
	}
	return l.Listener.Close()
}

func TestACallerThatIsRemovedDuringItsCallGetsNothing(t *testing.T) {
	for _, on := range []wire{mcp2025, mcp2026, a2a10} {
		for remaining, wantRecord := range map[string]bool{"bot": true, "another": false} {
			w := newWorld(t)
			callers := func(name string) {
				w.extra = fmt.Sprintf("callers: {%s: {token: a-token-that-is-long-enough}}\n", name)
			}
			callers("bot")
			w.header.Set("Authorization", "Bearer a-token-that-is-long-enough")
			crm := w.add("crm", on, "labels: [private]")
			crm.reply = "account_id: AC-7731-90Q"
			slow := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("the record, please")) {
					callers(remaining)
					must(t, w.reload())
				}
				crm.ServeHTTP(rw, r)
			}))
			t.Cleanup(slow.Close)
			crm.url = slow.URL
			got := w.call("crm", text("the record, please"))
			if strings.Contains(got, "AC-7731-90Q") != wantRecord || strings.Contains(got, "no longer configured") == wantRecord {
				t.Errorf("%s, with %s left: the caller got %s", on, remaining, got)
			}
			w.stop()
		}
	}
}
