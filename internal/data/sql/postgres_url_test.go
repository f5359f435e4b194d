package sql

import (
	"net"
	"strings"
	"testing"
)

func TestAPasswordTakenForTheDatabaseIsNotQuoted(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	// In USER:PASS/WORD@HOST, the slash makes USER:PASS the address and the rest the database.
	for rest, quoted := range map[string]bool{"shop@host": false, "shop": true} {
		_, err := Open(t.Context(), "postgres://"+listener.Addr().String()+"/"+rest, Options{})
		if err == nil || strings.Contains(err.Error(), "shop") != quoted {
			t.Errorf("for %q the error is %v", rest, err)
		}
	}
}
