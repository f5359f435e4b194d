package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"crosswire/internal/wire/a2a"
)

// upload sends all of a body but its last ten bytes, and returns the answer when it comes.
func (d *drill) upload(path string, size int) <-chan string {
	conn, err := new(net.Dialer).DialContext(d.t.Context(), "tcp", strings.TrimPrefix(d.url, "http://"))
	must(d.t, err)
	go fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"+
		"Content-Length: %d\r\n\r\n%s", path, conn.RemoteAddr(), size, strings.Repeat(" ", size-10))
	answer := make(chan string, 1)
	go func() {
		defer func() { _ = conn.Close() }()
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			answer <- err.Error()
			return
		}
		defer func() { _ = resp.Body.Close() }()
		text, _ := io.ReadAll(resp.Body)
		answer <- string(text)
	}()
	return answer
}

func TestStalledUploadsAreBoundedAndEnded(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "limits: {message_size: 1MiB, bodies_size: 3MiB, body_timeout: 2s}")
	for _, path := range []string{"/mcp/partner", "/a2a/agent", "/a2a/agent/message:send"} {
		var uploads []<-chan string
		for range 6 {
			uploads = append(uploads, d.upload(path, 1<<20))
		}
		d.works()
		var answers strings.Builder
		for _, answer := range uploads {
			fmt.Fprintln(&answers, <-answer)
		}
		all := answers.String()
		if full, late := strings.Count(all, "limits.bodies_size"), strings.Count(all, "limits.body_timeout"); full < 3 || late < 1 || full+late != 6 {
			t.Errorf("%s answered:\n%s", path, all)
		}
	}
	for range 5 { // more than the budget in all, so each must give its share back
		for name, tool := range drillCalls {
			d.peers[name].set(&d.peers[name].reply, "noted"+strings.Repeat(" ", 900<<10))
			d.expect(name, tool, strings.Repeat(" ", 900<<10), "noted")
		}
	}
	d.recovers()
}

func TestAStalledReplyIsAnError(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "limits: {body_timeout: 1s}")
	for name, stream := range streams {
		for media, start := range map[string]string{"application/json": "", "text/event-stream": "data: "} {
			_, ended := d.takeOver(name, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", media)
				fmt.Fprint(w, start, `{"jsonrpc":`)
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			})
			d.expect(name, stream.tool, "hello", "limits.body_timeout")
			d.eventually(name+" is let go", ended)
		}
	}
	d.recovers()
}

func TestASlowToolOutlastsTheBodyTimeout(t *testing.T) {
	t.Parallel()
	d := newDrill(t, "limits: {body_timeout: 1s}")
	for name, tool := range drillCalls {
		slow := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(1500 * time.Millisecond)
			d.peers[name].peer.ServeHTTP(w, r)
		})
		d.peers[name].fault.Store(&slow)
		d.expect(name, tool, "hello", "noted")
	}
}

func TestAStalledRequestIsRefusedOnEveryRouteOverHTTP2(t *testing.T) {
	t.Parallel()
	unused := httptest.NewServer(http.NotFoundHandler())
	defer unused.Close()
	d := newDrill(t, fmt.Sprintf("  runner: {protocol: acp, url: %[1]q}\n  finder: {protocol: anp, url: %[1]q}\n"+
		"  both: {url: %[1]q, serve_as: [mcp, anp]}\nlimits: {body_timeout: 1s}", unused.URL))
	h2 := &http.Transport{Protocols: new(http.Protocols)}
	h2.Protocols.SetUnencryptedHTTP2(true)
	defer h2.CloseIdleConnections()
	var calls sync.WaitGroup
	for _, path := range []string{"/mcp", "/mcp/both", "/a2a/agent", "/acp/runs", "/anp/finder/rpc", "/anp/both/rpc", a2a.GRPCPath + "SendMessage"} {
		rest, never := io.Pipe()
		defer func() { _ = never.Close() }()
		go fmt.Fprint(never, "\x00\x00\x00\x01\x00 and no more")
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.url+path, rest)
		must(t, err)
		r.Header.Set("Content-Type", "application/json")
		if strings.HasPrefix(path, a2a.GRPCPath) {
			r.Header.Set("Content-Type", "application/grpc")
		}
		calls.Go(func() {
			resp, err := h2.RoundTrip(r)
			if err != nil {
				t.Errorf("%s: %v", path, err)
				return
			}
			defer func() { _ = resp.Body.Close() }()
			if text, _ := io.ReadAll(resp.Body); !strings.Contains(string(text)+resp.Trailer.Get("Grpc-Message"), "limits.body_timeout") {
				t.Errorf("%s answered %s %v", path, text, resp.Trailer)
			}
		})
	}
	calls.Wait()
	d.works()
}
