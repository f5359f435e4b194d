//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
)

// The arguments that make this program one of the proxies to compare with.
const (
	bareProxy  = "bare-proxy"
	floorProxy = "floor-proxy"
)

func serveProxy(ctx context.Context, upstream string, decode bool) error {
	target, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
	if decode {
		proxy.ModifyResponse = decodeResponse
	}
	web := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		if decode {
			r.Header.Del("Accept-Encoding") // so that the transport asks for gzip itself, and undoes it
			r.Body, err = decoded(r.Body, r.ContentLength)
		}
		// Without this the server may close the request's body under the proxy's last read.
		if err == nil {
			err = http.NewResponseController(w).EnableFullDuplex()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	})}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "listening on http://%s\n", listener.Addr())
	go func() { _ = web.Serve(listener) }()
	<-ctx.Done()
	return web.Close()
}

// decoded reads a body, decodes it into any and returns the same bytes.
func decoded(body io.ReadCloser, length int64) (io.ReadCloser, error) {
	all := bytes.NewBuffer(make([]byte, 0, max(length, 0)+bytes.MinRead))
	if _, err := all.ReadFrom(body); err != nil || all.Len() == 0 {
		return body, err
	}
	if err := json.Unmarshal(all.Bytes(), new(any)); err != nil {
		return body, err
	}
	return io.NopCloser(all), body.Close()
}

func decodeResponse(r *http.Response) (err error) {
	if r.Header.Get("Content-Type") == "text/event-stream" {
		r.Body = &decodedEvents{Closer: r.Body, lines: bufio.NewReader(r.Body)}
		return nil
	}
	r.Body, err = decoded(r.Body, r.ContentLength)
	return err
}

// decodedEvents passes on a stream of the mock's events, each once it is decoded.
type decodedEvents struct {
	io.Closer
	lines   *bufio.Reader
	pending []byte
}

func (d *decodedEvents) Read(p []byte) (int, error) {
	if len(d.pending) == 0 {
		line, err := d.lines.ReadBytes('\n')
		if err != nil {
			return 0, err
		}
		if err := json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), new(any)); err != nil {
			return 0, err
		}
		blank, err := d.lines.ReadByte()
		if err != nil {
			return 0, err
		}
		line = append(line, blank)
		d.pending = line
	}
	n := copy(p, d.pending)
	d.pending = d.pending[n:]
	return n, nil
}
