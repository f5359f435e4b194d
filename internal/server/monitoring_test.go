package server_test

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

const (
	tracedAccount = "AC-7731-90QX"
	tracedCard    = "4539148803436467"
	tracedRecord  = `{"account_id": "` + tracedAccount + `", "card": "` + tracedCard + `"}`

	callerTrace, callerSpan = "5b8aa5a2d2c872e8321cf37308d69df2", "051581bf3cb55c13"
	callerParent            = "00-" + callerTrace + "-" + callerSpan + "-01"
)

func tracedWorld(t *testing.T, sink wire, extra string) *world {
	w := newWorld(t)
	w.extra = extra
	w.add("crm", mcp2026, "labels: [private]")
	w.add("partner", sink, "labels: [outside]")
	w.read("crm", tracedRecord)
	return w
}

func (w *world) scrape(token string) (int, string) {
	return w.request(http.MethodGet, "/metrics", "", http.Header{"Authorization": {"Bearer " + token}})
}

func TestMetricsNeedTheirOwnToken(t *testing.T) {
	if status, _ := newWorld(t).scrape(""); status != http.StatusNotFound {
		t.Errorf("with no metrics_token the status is %d", status)
	}
	w := newWorld(t)
	w.extra = "callers: {bot: {token: of-the-bot}}\ntelemetry: {metrics_token: of-the-scraper}"
	for token, want := range map[string]int{"": http.StatusUnauthorized, "of-the-bot": http.StatusUnauthorized, "of-the-scraper": http.StatusOK} {
		if status, _ := w.scrape(token); status != want {
			t.Errorf("token %q gave %d", token, status)
		}
	}
	w.request(http.MethodPost, "/mcp", "{}", http.Header{"Authorization": {"Bearer of-the-scraper"}})
	if _, page := w.scrape("of-the-scraper"); !strings.Contains(page, `crosswire_turned_away_total{status="401"} 1`) {
		t.Errorf("the scraper's token was not turned away as a caller's:\n%s", page)
	}
	w.extra = "callers: {bot: {token: same}}\ntelemetry: {metrics_token: same}"
	if _, err := w.config(); err == nil || !strings.Contains(err.Error(), `is also the token of "bot"`) {
		t.Errorf("sharing a caller's token gave %v", err)
	}
}

func TestMetricsCountDecisionsUnderConfiguredNamesOnly(t *testing.T) {
	w := tracedWorld(t, a2a10, "telemetry: {metrics_token: scraper}")
	w.call("partner", text(tracedAccount))
	for i := range 3 {
		chosen := fmt.Sprint("chosen", i)
		w.request(http.MethodPost, "/mcp/"+chosen, "{}", nil)
		w.call("crm", payload{tool: chosen})
		w.callMCP("crm", chosen, object{}, nil, http.Header{})
	}
	_, page := w.scrape("scraper")
	for _, want := range []string{
		`crosswire_messages_total{action="hold",direction="request",observed="false",peer="partner",protocol="a2a",rule="private-stays-inside"} 1`,
		`crosswire_messages_total{action="error",direction="request",observed="false",peer="",protocol="mcp",rule=""} 3`,
		`crosswire_findings_total{action="hold",kind="private-value",peer="partner"}`,
		`crosswire_decision_seconds_count{direction="response"}`, "crosswire_ledger_failures_total 0", "go_goroutines",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("%s is missing from:\n%s", want, page)
		}
	}
	if strings.Contains(page, "chosen") {
		t.Errorf("a name that the caller chose is a label:\n%s", page)
	}
}

// A collector keeps the spans that it is sent.
type collector struct {
	mu    sync.Mutex
	raw   string
	spans []*tracepb.Span
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var data tracepb.TracesData // has the wire form of an export request
	if r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "ours" || proto.Unmarshal(body, &data) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw += string(body)
	for _, resource := range data.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
}

func newCollector(t *testing.T) (c *collector, config string) {
	c = new(collector)
	web := httptest.NewServer(c)
	t.Cleanup(web.Close)
	return c, fmt.Sprintf("telemetry: {traces_url: %q, traces_headers: {X-Key: ours}}", web.URL)
}

// children describes the spans of calls that have the caller's span as their parent.
func (c *collector) children() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []string
	for _, span := range c.spans {
		facts := map[string]string{}
		for _, a := range span.GetAttributes() {
			facts[a.GetKey()] = a.GetValue().GetStringValue()
		}
		method := facts["crosswire.method"]
		isCall := method == "tools/call" || strings.Contains(strings.ToLower(method), "send")
		if isCall && hex.EncodeToString(span.GetTraceId()) == callerTrace && hex.EncodeToString(span.GetParentSpanId()) == callerSpan {
			_, direction, _ := strings.Cut(span.GetName(), " ")
			found = append(found, facts["crosswire.peer"]+" "+direction+" "+facts["crosswire.action"])
		}
	}
	return strings.Join(found, ", ")
}

// A carrier is a place for trace context on a wire.
type carrier struct {
	on     wire
	inMeta bool
}

var carriers = []carrier{{mcp2025, false}, {mcp2026, false}, {mcp2026, true}, {a2a10, false}, {a2a03, false}}

func (c carrier) call(w *world, name, value, content string) string {
	p := text(content)
	if w.header = (http.Header{}); c.inMeta {
		p.meta = object{strings.ToLower(name): value}
	} else {
		w.header.Set(name, value)
	}
	return w.call("partner", p)
}

func TestSpansJoinTheCallersTraceAndHoldNoPayload(t *testing.T) {
	for _, via := range carriers {
		t.Run(fmt.Sprint(via), func(t *testing.T) {
			c, config := newCollector(t)
			w := tracedWorld(t, via.on, config)
			via.call(w, "Traceparent", callerParent, "harmless words")
			if got := w.peers["partner"].take(); !strings.Contains(got, callerParent) {
				t.Errorf("the peer did not get the traceparent: %s", got)
			}
			via.call(w, "Traceparent", callerParent, tracedAccount)
			w.header = http.Header{"Traceparent": {callerParent}, "Tracestate": {"vendor=freetext"}}
			w.call("crm", text("look it up"))
			w.stop()
			const want = "partner request allow, partner response allow, partner request hold, crm request allow, crm response allow"
			if got := c.children(); got != want {
				t.Errorf("the caller's span has the children %q", got)
			}
			for _, payload := range []string{"harmless words", tracedAccount, tracedCard, "freetext"} {
				if strings.Contains(c.raw, payload) {
					t.Errorf("the collector got %q", payload)
				}
			}
		})
	}
}

func TestTraceContextCannotCarryAPrivateValueOut(t *testing.T) {
	encoded := hex.EncodeToString([]byte(tracedAccount)) // 24 digits
	cases := map[string][2]string{
		"as it is":             {"Traceparent", tracedAccount},
		"after the flags":      {"Traceparent", callerParent + "-" + tracedAccount},
		"hex, zeros after":     {"Traceparent", "00-" + encoded + "00000000-" + callerSpan + "-01"},
		"hex, zeros before":    {"Traceparent", "00-00000000" + encoded + "-" + callerSpan + "-01"},
		"hex, amid noise":      {"Traceparent", "00-9fe3" + encoded + "c8b1-" + callerSpan + "-01"},
		"hex, over both ids":   {"Traceparent", "00-9fe3c8b1d2a7e6f4" + encoded[:16] + "-" + encoded[16:] + "00000000-01"},
		"digits as the span":   {"Traceparent", "00-" + callerTrace + "-" + tracedCard + "-01"},
		"digits amid noise":    {"Traceparent", "00-9fe3c8b1" + tracedCard + "2a7e6f4d-" + callerSpan + "-01"},
		"digits, zeros before": {"Traceparent", "00-0000000000000000" + tracedCard + "-" + callerSpan + "-01"},
		"in tracestate":        {"Tracestate", "vendor=" + tracedAccount},
	}
	for _, via := range carriers {
		t.Run(fmt.Sprint(via), func(t *testing.T) {
			w := tracedWorld(t, via.on, "")
			for name, c := range cases {
				reply := via.call(w, c[0], c[1], "hello")
				if got := w.peers["partner"].take(); strings.Contains(got, c[1]) || !strings.Contains(reply, "private-stays-inside") {
					t.Errorf("%s: the caller got %s", name, reply)
				}
				if via.call(w, "Traceparent", callerParent, "hello"); !strings.Contains(w.peers["partner"].take(), callerParent) {
					t.Errorf("after %s, a harmless traceparent did not arrive", name)
				}
			}
		})
	}
}

func (w *world) awaitReadiness(want string) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		status, got := w.request(http.MethodGet, "/readyz", "", nil)
		if got == want+"\n" && (status == http.StatusOK) == (want == "ready") {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("/readyz gives %d %q, not %q", status, got, want)
		}
	}
}

func TestAGatewayWhoseStateIsDeletedRelaysNothingAndIsNotReady(t *testing.T) {
	w := tracedWorld(t, a2a10, "")
	w.awaitReadiness("ready")
	if err := os.RemoveAll(w.state); err != nil {
		t.Skip("this system does not let open files be removed:", err)
	}
	if got := w.call("crm", text("hello")); !strings.Contains(got, "state was deleted or replaced") {
		t.Errorf("the caller got %s", got)
	}
	w.awaitReadiness("the state was deleted or replaced: restart the gateway")
}

func TestReadinessFollowsTheLedgerAndShutdown(t *testing.T) {
	w := tracedWorld(t, a2a10, "telemetry: {metrics_token: scraper}")
	db, err := sql.Open("sqlite3", "file:"+filepath.ToSlash(filepath.Join(w.state, "ledger.db"))+"?_pragma=busy_timeout(10000)")
	must(t, err)
	defer func() { must(t, db.Close()) }()
	eachTable := func(statement string) {
		for _, table := range []string{"nonces", "events"} {
			_, err := db.ExecContext(t.Context(), fmt.Sprintf(statement, table))
			must(t, err)
		}
	}
	eachTable(`CREATE TRIGGER full_%[1]s BEFORE INSERT ON %[1]s BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	w.awaitReadiness("the ledger cannot be written")
	w.call("crm", text("hello"))
	if _, page := w.scrape("scraper"); !strings.Contains(page, "crosswire_ledger_failures_total 1") {
		t.Errorf("the failure is not counted:\n%s", page)
	}
	eachTable(`DROP TRIGGER full_%s`)
	w.awaitReadiness("ready")

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	must(t, w.gateway.Serve(stopped, listener))
	w.awaitReadiness("shutting down")
}
