//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
)

const (
	secret = `"AC-73914-55208"`

	mcpCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"act","arguments":{"a":%s}}}`
	mcpSend = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send","arguments":{"message":"hello","data":{"a":%s}}}}`
	mcpLeak = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"act","arguments":{"a":%s,"b":` + secret + `}}}`
	mcpList = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"a":%s}}}`
	a2aCall = `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"data":{"a":%s}}]}}}`
	oldCall = `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"kind":"message","messageId":"m","role":"user","parts":[{"kind":"data","data":{"a":%s}}]}}}`
)

// pathsConfig has a peer for each way in which a message can be treated.
const pathsConfig = `listen: 127.0.0.1:0
state: ./state
mode: enforce
servers:
  inside: {url: "%[1]s/mcp", labels: [private, untrusted]}
  outside: {url: "%[1]s/mcp", labels: [outside]}
  held: {url: "%[1]s/mcp", labels: [outside]}
  masked: {url: "%[1]s/mcp", labels: [outside]}
  screened: {url: "%[1]s/mcp", screen: true}
  personal: {url: "%[1]s/mcp", labels: [private, untrusted], mask: [all]}
agents:
  agent: {url: "%[1]s/a2a", labels: [private, untrusted], serve_as: [mcp]}
  partner: {url: "%[1]s/a2a", labels: [outside], serve_as: [mcp]}
rules:
  - {name: reads-args, when: 'peer == "held" && tool == "act" && size(args.a) > 0', then: hold}
  - {name: masks, when: 'peer == "masked" && finding.kind == "private-value"', then: mask}
`

// A path is one way through the gateway. The shape is in its request, or in its result.
type path struct {
	name, route, request string
	inResult             bool
}

func paths() []path {
	return []path{
		{"out", "/mcp/outside", mcpCall, false},
		{"in", "/mcp/inside", mcpCall, true},
		{"denied", "/mcp/outside", mcpLeak, false},
		{"held", "/mcp/held", mcpCall, false},
		{"masked", "/mcp/masked", mcpLeak, false},
		{"screened", "/mcp/screened", mcpCall, false},
		{"personal", "/mcp/personal", mcpCall, true},
		{"a2a-out", "/a2a/partner", a2aCall, false},
		{"a2a-in", "/a2a/agent", a2aCall, true},
		{"translated-out", "/a2a/partner", oldCall, false},
		{"translated-in", "/a2a/agent", oldCall, true},
		{"bridged-out", "/mcp/partner", mcpSend, false},
		{"bridged-in", "/mcp/agent", mcpSend, true},
	}
}

// runShapes sends each shape down each path, through a new gateway every time.
func (b *bench) runShapes(ctx context.Context, wanted *regexp.Regexp) error {
	over := 0
	try := func(p path, s shape) error {
		name := p.name + "/" + s.name
		if !wanted.MatchString(name) {
			return nil
		}
		row, err := b.sendShape(ctx, p, s.json(b.shapes*mb))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if row.Case = name; row.PeakMB > row.BoundMB {
			over++
		}
		b.print(row)
		return nil
	}
	for _, p := range paths() {
		for _, s := range shapes() {
			if err := try(p, s); err != nil {
				return err
			}
		}
	}
	if err := try(path{"list", "/mcp/inside", mcpList, true}, toolList()); err != nil || over == 0 {
		return err
	}
	return fmt.Errorf("%d of %d cases took more memory than the bound", over, b.rows)
}

func (b *bench) sendShape(ctx context.Context, p path, value string) (bounded, error) {
	gateway, err := b.startGateway(ctx, pathsConfig)
	if err != nil {
		return bounded{}, err
	}
	defer gateway.stop()
	b.mock.data.Store(new(`{"account_id":` + secret + `}`))
	if _, err := callOnce(ctx, gateway.url+"/mcp/inside", fmt.Sprintf(mcpCall, "0"), endMark); err != nil {
		return bounded{}, err
	}
	row := bounded{BoundMB: 100 + 20*float64(len(value))/1e6, Outcome: "passed"}
	result := "0"
	if p.inResult {
		result, value = value, result
	}
	if b.mock.data.Store(&result); p.request == mcpList {
		b.mock.tools.Store(&result)
		defer b.mock.tools.Store(nil)
	}
	before, err := cpuTime(gateway.pid)
	if err != nil {
		return row, err
	}
	reply, err := callOnce(ctx, gateway.url+p.route, fmt.Sprintf(p.request, value), "jsonrpc")
	if err != nil {
		return row, err
	}
	if !bytes.Contains(reply, []byte(endMark)) {
		row.Outcome = fmt.Sprintf("stopped: %.200s", reply)
	}
	// What was read is indexed when the flow next calls outside, so that counts too.
	b.mock.data.Store(new("0"))
	if _, err := callOnce(ctx, gateway.url+"/a2a/partner", fmt.Sprintf(a2aCall, "0"), "jsonrpc"); err != nil {
		return row, err
	}
	after, err := cpuTime(gateway.pid)
	if row.CPU = milliseconds(after - before); err == nil {
		row.PeakMB, err = memory(gateway.pid, "VmHWM")
	}
	return row, err
}

// callOnce makes one call on a connection of its own, and returns the answer.
func callOnce(ctx context.Context, url, body, want string) ([]byte, error) {
	protocol := "mcp"
	if strings.Contains(url, "/a2a/") {
		protocol = "a2a"
	}
	c, err := connect(ctx, url, protocol)
	if err != nil {
		return nil, err
	}
	defer c.web.CloseIdleConnections()
	if opening, _, _ := strings.Cut(oldCall, "params"); strings.HasPrefix(body, opening) {
		c.header.Set("A2A-Version", "0.3")
	}
	_, err = c.exchange(ctx, body, want)
	return c.reply.Bytes(), err
}
