package mcp

import (
	"bufio"
	"errors"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"crosswire/internal/jsondoc"
	"crosswire/internal/wire/jsonrpc"
)

func overTheWire(text string) (http.Header, error) {
	header, err := textproto.NewReader(bufio.NewReader(strings.NewReader(text + "\r\n"))).ReadMIMEHeader()
	return http.Header(header), err
}

// FuzzHeadersAgreeWithTheBody demands that a request is refused with a code, or is
// sent with headers that the same checks accept at the next hop.
func FuzzHeadersAgreeWithTheBody(f *testing.F) {
	const (
		start = "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\n"
		tools = `[{"name":"é","inputSchema":{"properties":{"a":{"x-mcp-header":"A"},"b":{"properties":{"n":{"x-mcp-header":"n"}}}}}}]`
		call  = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"é","arguments":{"a":" x","b":{"n":1.0e1}},` +
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`
	)
	f.Add(start+"Mcp-Name: =?base64?w6k=?=\r\nMcp-Param-A: =?base64?IHg=?=\r\nMcp-Param-N: 10\r\nMcp-Param-Other: v\r\nTraceparent: t\r\n", call, tools)
	f.Add(start+"Mcp-Name: other\r\n", call, tools)
	f.Add(start+"Mcp-Name: =?base64?w6k=?=\r\nMcp-Param-Latin-1: \xef\r\n", call, "[]")
	f.Add("Mcp-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: s\r\n", `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"u"}}`, "[]")
	f.Fuzz(func(t *testing.T, lines, body, listing string) {
		header, badHeader := overTheWire(lines)
		frame, badBody := parse([]byte(body), 20)
		if badHeader != nil || badBody != nil {
			return
		}
		known := &mirrors{tools: map[string][]binding{}}
		listed, _ := jsondoc.Parse([]byte(listing), 20)
		known.learn(listed)
		accept := func(header http.Header) (Request, error) {
			req, err := readHeaders(header, frame)
			if err == nil {
				err = known.check(req)
			}
			return req, err
		}
		req, err := accept(header)
		if _, stated := errors.AsType[*jsonrpc.Error](err); stated {
			return
		} else if err != nil {
			t.Fatalf("the error has no code: %v", err)
		}
		sent, text := http.Header{}, new(strings.Builder)
		req.Headers = known.regenerate(req, frame)
		mirror(sent, req)
		if err = sent.Write(text); err == nil {
			header, err = overTheWire(text.String())
		}
		if err == nil && frame.IsRequest() {
			_, err = accept(header)
		}
		if err != nil {
			t.Errorf("it was sent with %q: %v", text, err)
		}
	})
}
