package mcp

import (
	"context"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
	"crosswire/internal/transport"
)

type openGate struct{}

func (openGate) Pass(_ context.Context, m *message.Message, send func(jsondoc.Value) error) error {
	return send(m.Body)
}

func (openGate) Fault(context.Context, *message.Message, error) {}

// BenchmarkCall compares the relay alone, without checks or a ledger, with the
// standard reverse proxy, on a call and a result of 1 KB each.
func BenchmarkCall(b *testing.B) {
	text := strings.Repeat("word ", 200)
	call, reply := toolCall("1", `{"text":"`+text+`"}`), resultFrame("1", `{"content":`+string(textContent(text))+`}`)
	upstream := urlPeer(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", mediaJSON)
		_, _ = io.WriteString(w, reply)
	}))
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(upstream.URL)))
	proxy.Transport = transport.NewClient().Transport
	g := emptyRig(b)
	g.serve(NewRelay(upstream, openGate{}, g.limits, g.log))
	for _, via := range [][2]string{{"direct", upstream.URL}, {"proxy", urlPeer(b, proxy).URL}, {"relay", g.url}} {
		b.Run(via[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				resp, err := http.Post(via[1], mediaJSON, strings.NewReader(call))
				if err != nil {
					b.Fatal(err)
				}
				wantSame(b, string(must(io.ReadAll(resp.Body))), reply)
				_ = resp.Body.Close()
			}
		})
	}
}
