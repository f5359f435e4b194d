package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// runChild is a server from the SDK, or a pipe to the puppet at an address.
func runChild(mode string) {
	if era, ok := strings.CutPrefix(mode, "sdk "); ok {
		_ = sdkServer(era).Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	if mode == "crash" {
		os.Exit(2)
	}
	conn := must(net.Dial("tcp", mode))
	fmt.Fprintln(os.Stderr, "started \x1b[2J")
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		os.Exit(0)
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(3)
}

// A puppet is a server whose every byte the test writes.
type puppet struct {
	t     testing.TB
	peer  Peer
	heard chan heard
	ended chan struct{} // one for each child that has gone
}

// heard is a frame as the server got it.
type heard struct {
	text   string
	header http.Header
	say    func(text string) // on the frame's stream
	die    func()
	gone   <-chan struct{} // its HTTP request has ended
}

func get(text string, path ...string) string {
	v, _ := jsondoc.Parse([]byte(text), 100)
	return string(v.Get(path...).Raw())
}

func (h heard) id() string { return get(h.text, "id") }

func (h heard) reply(result string) { h.say(resultFrame(h.id(), result)) }

func resultFrame(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

func request(id, method, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + params + `}`
}

func notice(method, params string) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
}

func toolCall(id, arguments string) string {
	return request(id, methodCallTool, `{"name":"echo","arguments":`+arguments+`}`)
}

const statelessMeta = `"_meta":{"` + metaVersion + `":"2026-07-28","` + metaCapabilities + `":{"elicitation":{},"roots":{}}}`

func newPuppet(t testing.TB, wire string) *puppet {
	p := &puppet{t: t, heard: make(chan heard, 100), ended: make(chan struct{}, 100)}
	if wire == "http" {
		p.peer = urlPeer(t, p)
		return p
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	p.peer = childPeer(listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.serveChild(conn)
		}
	}()
	return p
}

func (p *puppet) serveChild(conn net.Conn) {
	say, die := func(text string) { fmt.Fprintln(conn, text) }, func() { _ = conn.Close() }
	defer die()
	lines := bufio.NewReader(conn)
	for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
		p.heard <- heard{text: strings.TrimSuffix(line, "\n"), say: say, die: die}
	}
	p.ended <- struct{}{}
}

func (p *puppet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, _ := io.ReadAll(r.Body)
	ctx, die := context.WithCancel(r.Context())
	defer die()
	said := make(chan string, 100)
	h := heard{text: string(body), header: r.Header, die: die, gone: ctx.Done(), say: func(text string) { said <- text }}
	p.heard <- h
	if h.id() == "" || get(h.text, "method") == "" {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	_ = transport.StartEvents(w)
	for {
		select {
		case text := <-said:
			_ = transport.WriteEvent(w, "", []byte(text))
			if get(text, "result") != "" {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (p *puppet) next() heard {
	p.t.Helper()
	return await(p.t, p.heard)
}

// expect returns the next frame, which must be of that method.
func (p *puppet) expect(method string) heard {
	p.t.Helper()
	h := p.next()
	if get(h.text, "method") != `"`+method+`"` {
		p.t.Fatalf("the server got %.300s, want %s", h.text, method)
	}
	return h
}

// A rawClient sends frames as they are written, and keeps what comes back.
type rawClient struct {
	t    testing.TB
	got  chan string
	send func(text string)

	mu      sync.Mutex
	session string
}

func (c *rawClient) next() string {
	c.t.Helper()
	return await(c.t, c.got)
}

func (g *rig) pipe() (io.ReadCloser, io.WriteCloser) {
	inReader, inWriter := io.Pipe()
	outReader, outWriter := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- ServeStdio(g.t.Context(), g.backend, alice, inReader, outWriter, g.limits, g.log)
		_ = inReader.Close()
	}()
	g.t.Cleanup(func() {
		_, _ = inWriter.Close(), outReader.Close()
		if err := await(g.t, done); err != nil && !errors.Is(err, io.ErrClosedPipe) {
			g.t.Error(err)
		}
	})
	return outReader, inWriter
}

func (g *rig) client(wire string) *rawClient {
	c := &rawClient{t: g.t, got: make(chan string, 100)}
	if wire == "http" {
		c.send = func(text string) { go c.post(g, text) }
		return c
	}
	out, in := g.pipe()
	c.send = func(text string) { fmt.Fprintln(in, text) }
	go func() {
		lines := bufio.NewReader(out)
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			c.got <- strings.TrimSuffix(line, "\n")
		}
	}()
	return c
}

func (c *rawClient) post(g *rig, text string) {
	c.mu.Lock()
	headers := []string{headerSession, c.session}
	c.mu.Unlock()
	if version := get(text, "params", "_meta", metaVersion); version != "" {
		headers = []string{headerVersion, version, headerMethod, get(text, "method"), headerName, get(text, "params", "name") + get(text, "params", "uri")}
	}
	for i := range headers {
		headers[i] = strings.Trim(headers[i], `"`)
	}
	resp, err := http.DefaultClient.Do(g.request(g.t.Context(), http.MethodPost, text, headers...))
	if err != nil {
		return
	}
	defer func() { _ = resp.Body.Close() }()
	if id := resp.Header.Get(headerSession); id != "" {
		c.mu.Lock()
		c.session = id
		c.mu.Unlock()
	}
	if transport.MediaType(resp.Header) != mediaEvents {
		if body, _ := io.ReadAll(resp.Body); len(body) > 0 {
			c.got <- string(body)
		}
		return
	}
	events := transport.NewEventReader(resp.Body, 64<<20)
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		c.got <- string(event.Data)
	}
}

func (g *rig) request(ctx context.Context, method, body string, headers ...string) *http.Request {
	r, _ := http.NewRequestWithContext(ctx, method, g.url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			r.Header.Add(headers[i], headers[i+1])
		}
	}
	return r
}

type httpReply struct {
	status int
	header http.Header
	body   string
}

// do makes one HTTP request in the background.
func (g *rig) do(method, body string, headers ...string) <-chan httpReply {
	done := make(chan httpReply, 1)
	go func() {
		resp, err := http.DefaultClient.Do(g.request(g.t.Context(), method, body, headers...))
		if err != nil {
			done <- httpReply{body: err.Error()}
			return
		}
		defer func() { _ = resp.Body.Close() }()
		text, _ := io.ReadAll(resp.Body)
		done <- httpReply{resp.StatusCode, resp.Header, string(text)}
	}()
	return done
}

const (
	initializeParams = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}`
	initializeResult = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"logging":{},"resources":{"subscribe":true}},"serverInfo":{"name":"s","version":"1"}}`
)

// shakeHands opens a session, and returns the server's end of it.
func (c *rawClient) shakeHands(s *puppet) heard {
	c.send(request("0", methodInitialize, initializeParams))
	h := s.expect(methodInitialize)
	h.reply(initializeResult)
	wantSame(c.t, c.next(), resultFrame("0", initializeResult))
	c.send(notice(notifyInitialized, "{}"))
	s.expect(notifyInitialized)
	return h
}

// onEveryPath runs test in a session over each pair of transports.
func onEveryPath(t *testing.T, test func(t *testing.T, c *rawClient, s *puppet, g *rig)) {
	t.Parallel()
	for _, front := range []string{"stdio", "http"} {
		for _, back := range []string{"stdio", "http"} {
			t.Run(front+" to "+back, func(t *testing.T) {
				t.Parallel()
				s := newPuppet(t, back)
				g := newRig(t, s.peer)
				c := g.client(front)
				c.shakeHands(s)
				test(t, c, s, g)
			})
		}
	}
}
