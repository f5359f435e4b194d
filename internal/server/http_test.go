package server_test

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

const ping = `{"jsonrpc":"2.0","id":7,"method":"ping"}`

func TestRequestsAreAdmittedOrToldWhyNot(t *testing.T) {
	const callers = "callers: {bot: {token: token-of-bot, subflows: true}}\n"
	bearer := "Bearer token-of-bot"
	for _, c := range []struct {
		config, path string
		header       map[string]string
		status       int
		cause        string
	}{
		{"", "/mcp/crm", nil, 200, ""},
		{"", "/mcp/crn", nil, 404, `"id":7,"error":{"code":-32600,"message":"crosswire: unknown peer`},
		{"", "/a2a/crm", nil, 404, "unknown peer"},
		{"", "/crm", nil, 404, "/mcp/NAME"},
		{"", "/mcp/crm", map[string]string{"Host": "localhost:1"}, 200, ""},
		{"", "/mcp/crm", map[string]string{"Host": "rebound.example"}, 403, "Host"},
		{"public_url: https://gw.example", "/mcp/crm", map[string]string{"Host": "gw.example"}, 200, ""},
		{"", "/mcp/crm", map[string]string{"Origin": "https://page.example"}, 403, "allow_origins"},
		{"", "/mcp/crm", map[string]string{"Origin": "null"}, 403, "allow_origins"},
		{"allow_origins: [\"https://page.example\"]", "/mcp/crm", map[string]string{"Origin": "https://page.example"}, 200, ""},
		{callers, "/mcp/crm", map[string]string{"Authorization": bearer}, 200, ""},
		{callers, "/mcp/crm", nil, 401, "Authorization: Bearer"},
		{callers, "/mcp/crn", nil, 401, "Authorization: Bearer"},
		{callers, "/mcp/crm", map[string]string{"Authorization": "Bearer token-of-bo"}, 401, "token"},
		{callers, "/mcp/crm", map[string]string{"Authorization": "Bearer "}, 401, "token"},
		{callers, "/mcp/crm", map[string]string{"Authorization": bearer, "Crosswire-Flow": "a b"}, 400, "Crosswire-Flow"},
	} {
		w := newWorld(t)
		w.extra = c.config
		crm := w.add("crm", mcp2025, "")
		header := http.Header{}
		for name, value := range c.header {
			header.Set(name, value)
		}
		status, reply := w.request(http.MethodPost, c.path, ping, header)
		got := crm.take()
		if status != c.status || !strings.Contains(reply, c.cause) || (got != "") != (status == 200) || strings.Contains(got, "token-of") {
			t.Errorf("%+v: status %d, reply %s; the peer got %q", c, status, reply, got)
		}
	}
}

func TestOnlyACardCanBeReadWithoutAToken(t *testing.T) {
	w := newWorld(t)
	w.extra = "callers: {bot: {token: token-of-bot}}"
	partner := w.add("partner", a2a10, "labels: [untrusted, outside]")
	if card := w.list("partner"); !strings.Contains(card, w.url()+"/a2a/partner") || strings.Contains(card, partner.url+`"`) {
		t.Errorf("the card is %s", card)
	}
	for _, path := range []string{"/a2a/partner", "/a2a/partner/1.0/.well-known/agent-card.json"} {
		if status, card := w.request(http.MethodGet, path, "", nil); status != http.StatusOK {
			t.Errorf("the card at %s is %s", path, card)
		}
	}
	const want = `{"error":{"code":401,"message":"crosswire: send a caller's token as Authorization: Bearer TOKEN","status":"UNAUTHENTICATED"}}`
	if _, reply := w.request(http.MethodGet, "/a2a/partner/tasks", "", nil); strings.TrimSpace(reply) != want {
		t.Errorf("a REST caller got %s", reply)
	}
	if reply := w.call("partner", text("hello")); partner.take() != "" || !strings.Contains(reply, "Bearer") {
		t.Errorf("the caller got %s", reply)
	}
}

func TestBadInputNamesItsCauseAndOtherCallsGoOn(t *testing.T) {
	for _, on := range []wire{mcp2025, a2a10} {
		w := newWorld(t)
		w.extra = "limits: {message_size: 4KiB, json_depth: 16}"
		p := w.add("p", on, "")
		path := map[wire]string{mcp2025: "/mcp/p", a2a10: "/a2a/p"}[on]
		bad := map[string]string{
			`{"jsonrpc":`: "malformed JSON",
			`{"jsonrpc":"2.0","id":1,"method":"a","method":"b"}`: "duplicate key",
			`{"params":` + strings.Repeat("[", 17):               "nested more than 16",
			`"` + strings.Repeat("x", 4096) + `"`:                "limits.message_size",
		}
		for body, cause := range bad {
			if _, reply := w.request(http.MethodPost, path, body, nil); !strings.Contains(reply, `"error"`) || !strings.Contains(reply, cause) || p.take() != "" {
				t.Errorf("%s, %s: the caller got %s", on, cause, reply)
			}
			w.read("p", "fine")
			p.take()
		}
		faults, _, err := w.ledger().Latest(t.Context(), 99, func(e ledger.Event) bool { return e.Action == message.Failed })
		if err != nil || len(faults) != len(bad) {
			t.Errorf("%s: %d faults were recorded, %v", on, len(faults), err)
		}
	}
}

func TestNothingIsForwardedWhileTheLedgerCannotBeWritten(t *testing.T) {
	for _, on := range []wire{mcp2025, mcp2026, a2a10, a2a03} {
		for _, direction := range []string{"request", "response"} {
			w := newWorld(t)
			p := w.add("p", on, "")
			w.read("p", "fine")
			p.take()
			db, err := sql.Open("sqlite3", filepath.Join(w.state, "ledger.db"))
			must(t, err)
			_, err = db.ExecContext(t.Context(), `CREATE TRIGGER full BEFORE INSERT ON events WHEN new.body LIKE '%"direction":"`+direction+`"%'
				BEGIN SELECT raise(FAIL, 'disk full'); END`)
			must(t, err)

			p.set(&p.reply, "unrecorded")
			reply, got := w.call("p", text("hello")), p.take()
			if !strings.Contains(reply, "the ledger cannot be written") || strings.Contains(reply, "unrecorded") || (got == "") != (direction == "request") {
				t.Errorf("%s %s: the caller got %s and the peer %q", on, direction, reply, got)
			}
			_, err = db.ExecContext(t.Context(), `DROP TRIGGER full`)
			must(t, err)
			must(t, db.Close())
			w.read("p", "fine again")
		}
	}
}

func TestACallerPastItsRequestsInFlightIsRefusedAtOnce(t *testing.T) {
	w := newWorld(t)
	w.extra = "limits: {in_flight: 1}"
	p := w.add("p", mcp2025, "")
	arrived, release := make(chan struct{}), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-release
		p.ServeHTTP(rw, r)
	}))
	defer slow.Close()
	p.url = slow.URL
	w.url()
	first := make(chan int)
	go func() {
		status, _ := w.request(http.MethodPost, "/mcp/p", ping, nil)
		first <- status
	}()
	<-arrived
	status, reply := w.request(http.MethodPost, "/mcp/p", ping, nil)
	close(release)
	if status != http.StatusOK || !strings.Contains(reply, "(limits.in_flight); try again in 1 s") || <-first != http.StatusOK {
		t.Errorf("status %d, reply %s", status, reply)
	}
}
