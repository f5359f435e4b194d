//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

const (
	mcpVersion = "2025-06-18"
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpVersion + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
)

// A client is one connection. It is not safe for concurrent use.
type client struct {
	url    string
	header http.Header
	web    *http.Client
	reply  bytes.Buffer
}

func connect(ctx context.Context, url, protocol string) (*client, error) {
	c := &client{url: url, web: &http.Client{Transport: new(http.Transport)},
		header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}}
	if protocol == "a2a" {
		c.header.Set("A2A-Version", "1.0")
		return c, nil
	}
	header, err := c.exchange(ctx, initialize, "protocolVersion")
	if err != nil {
		return nil, err
	}
	c.header.Set("Mcp-Protocol-Version", mcpVersion)
	if session := header.Get("Mcp-Session-Id"); session != "" {
		c.header.Set("Mcp-Session-Id", session)
	}
	_, err = c.exchange(ctx, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "")
	return c, err
}

func (c *client) post(ctx context.Context, body string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header = c.header
	return c.web.Do(r)
}

// exchange fails unless the answer holds want, so that a refusal is never
// taken for a quick call.
func (c *client) exchange(ctx context.Context, body, want string) (http.Header, error) {
	resp, err := c.post(ctx, body)
	if err != nil {
		return nil, err
	}
	c.reply.Reset()
	_, err = c.reply.ReadFrom(resp.Body)
	if err == nil && (resp.StatusCode >= http.StatusMultipleChoices || !bytes.Contains(c.reply.Bytes(), []byte(want))) {
		err = fmt.Errorf("%s answered %s: %.300q", c.url, resp.Status, c.reply.Bytes())
	}
	return resp.Header, errors.Join(err, resp.Body.Close())
}

// call returns the body of the workload's call numbered n.
func (w workload) call(n int) string {
	text := w.argument.text(-n)
	if w.protocol == "mcp" {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"act","arguments":{"text":"%s"}}}`, n, text)
	}
	method := "SendMessage"
	if w.events > 0 {
		method = "SendStreamingMessage"
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{"message":{"messageId":"m%[1]d","role":"ROLE_USER","parts":[{"text":"%[3]s"}]}}}`, n, method, text)
}
