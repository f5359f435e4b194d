// Package mock runs MCP servers and A2A agents, built on the official SDKs, on
// loopback. Each keeps the bytes that reach it before its SDK reads them, so a
// leak is judged by what arrived and not by what a gateway says it stopped.
//
// A mock trusts its callers and keeps all they send: it is not for real traffic.
package mock

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
)

// A Request is one HTTP request as it arrived.
type Request struct {
	Method, URI string
	Header      http.Header
	Body        []byte
}

// Requests are in the order of their arrival.
type Requests []Request

// String returns everything that the senders chose: request lines, headers and bodies.
func (requests Requests) String() string {
	var all bytes.Buffer
	for _, r := range requests {
		fmt.Fprintf(&all, "%s %s\r\n", r.Method, r.URI)
		_ = r.Header.Write(&all) // a buffer takes every write
		fmt.Fprintf(&all, "\r\n%s\r\n", r.Body)
	}
	return all.String()
}

// A Peer is a running mock. It is safe for concurrent use.
type Peer struct {
	// URL is what a config's `url` key takes.
	URL string

	server   *http.Server
	mu       sync.Mutex
	received Requests
}

// Start serves on a free loopback port the handler that build makes for that
// port's URL, and keeps the requests.
func Start(build func(url string) http.Handler) (*Peer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a mock: %w", err)
	}
	p := &Peer{URL: "http://" + listener.Addr().String()}
	p.server = &http.Server{Handler: p.recording(build(p.URL))}
	go func() { _ = p.server.Serve(listener) }() // it ends at Close
	return p, nil
}

func (p *Peer) recording(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		p.mu.Lock()
		p.received = append(p.received, Request{r.Method, r.RequestURI, r.Header.Clone(), body})
		p.mu.Unlock()
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

// Take returns the requests that have arrived since the last call. A request is
// kept before it is answered, even if it is malformed or cut short.
func (p *Peer) Take() Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.received
	p.received = nil
	return taken
}

// Close stops the mock and cuts its connections.
func (p *Peer) Close() error { return p.server.Close() }
