// Package pgtest starts a real PostgreSQL server on loopback for a test.
package pgtest

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A Server is one running PostgreSQL server.
type Server struct {
	// Password is the superuser's. URL gives it to every role.
	Password string

	address         string
	program, folder string
	running         *exec.Cmd // nil while it is stopped
}

// Start runs the `postgres` on PATH until the test ends. That takes a second or
// two, so let subtests share it. With no such program the test is skipped, or
// fails if CI is "true".
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("postgres")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skipf("needs PostgreSQL, which `.ci/run tools postgres` installs: %v", err)
	}
	folder, err := os.MkdirTemp("", "pgtest-") // another user could not enter t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	s := &Server{Password: rand.Text(), address: listener.Addr().String(), program: program, folder: folder}

	data := filepath.Join(folder, "data")
	secret := filepath.Join(folder, "password")
	must(t, os.WriteFile(secret, []byte(s.Password), 0o600))
	setup := exec.Command(filepath.Join(filepath.Dir(program), "initdb"), "-D", data, "-U", "postgres", "--pwfile", secret, "-A", "password", "-E", "UTF8", "--locale", "C", "--no-sync")
	setup.Dir = folder
	must(t, dropRoot([]*exec.Cmd{setup}, folder, secret))
	if output, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	must(t, listener.Close())
	t.Cleanup(s.Stop)
	s.Resume(t)
	return s
}

// Stop shuts the server down, and cuts its connections.
func (s *Server) Stop() {
	if s.running == nil {
		return
	}
	if s.running.Process.Signal(os.Interrupt) != nil {
		_ = s.running.Process.Kill() // it may have ended
	}
	_ = s.running.Wait() // how it ended no longer matters
	s.running = nil
}

// Resume starts a stopped server, with its data and at its address.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	_, port, _ := net.SplitHostPort(s.address)
	server := exec.Command(s.program, "-D", filepath.Join(s.folder, "data"), "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-c", "shared_buffers=16MB")
	server.Dir = s.folder
	must(t, dropRoot([]*exec.Cmd{server}))
	log, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	s.running = server
	var seen strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); fmt.Fprintln(&seen, lines.Text()) {
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return
		}
	}
	t.Fatalf("postgres did not start:\n%s", &seen)
}

// URL is the address of a database for a role. The superuser and the first
// database are both named "postgres".
func (s *Server) URL(role, database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", role, s.Password, s.address, database)
}

// Exec runs statements in a database as the superuser.
func (s *Server) Exec(t testing.TB, database, sql string) {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), s.URL("postgres", database))
	must(t, err)
	_, err = conn.Exec(context.Background(), sql)
	must(t, conn.Close(context.Background()))
	must(t, err)
}

// NewDatabase makes an empty database, and returns its name.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	s.Exec(t, "postgres", "CREATE DATABASE "+name)
	return name
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
