package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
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
		var all string
		for _, answer := range uploads {
			all += <-answer + "\n"
		}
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
