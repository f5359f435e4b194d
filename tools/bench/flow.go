//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"os"
	"slices"
	"sync"
	"time"
)

// wrapOnFlow fills a flow with that many MiB of private records. Then it starts an
// outside wrap twice, as the first may have work to do that later ones are spared.
func (b *bench) wrapOnFlow(ctx context.Context, name string, size int) (figures []figure, err error) {
	state, err := os.MkdirTemp("", "crosswire-bench")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(state)) }()
	reader, err := b.startWrap(ctx, state, "private")
	if err != nil {
		return nil, err
	}
	for n := 0; n < size && err == nil; n++ {
		err = reader.ask(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"act","arguments":{"page":%[1]d}}}`, n+1), endMark)
	}
	if err := errors.Join(err, reader.stop()); err != nil {
		return nil, err
	}
	for _, which := range []string{"first", "second"} {
		sender, err := b.startWrap(ctx, state, "outside")
		if err != nil {
			return nil, err
		}
		err = sender.ask(fmt.Sprintf(mcpCall, `"hello"`), endMark)
		clock := time.Since(sender.began)
		cpu, cpuErr := cpuTime(sender.command.Process.Pid)
		own, memoryErr := memory(sender.command.Process.Pid, "RssAnon")
		if err := errors.Join(err, cpuErr, memoryErr, sender.stop()); err != nil {
			return nil, err
		}
		figures = append(figures,
			figure{name + "-" + which, milliseconds(clock), "ms on the clock, from its start to the answer to an outside call"},
			figure{name + "-" + which + "-cpu", milliseconds(cpu), "ms of its own CPU time"},
			figure{name + "-" + which + "-own", own, "MB of private memory"})
	}
	return figures, nil
}

// helloBehindUploads times a short outside call that follows six long ones of its caller.
func (b *bench) helloBehindUploads(ctx context.Context) ([]figure, error) {
	all := workloads()
	w := all[slices.IndexFunc(all, func(w workload) bool { return w.name == "outside-1MB" })]
	w.argument.size = 8 * mb
	p, err := b.gatewayFor(ctx, w)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	b.mock.workload.Store(&w)
	clients, errs := make([]*client, 7), make([]error, 7)
	for i := range clients {
		if clients[i], err = connect(ctx, p.url, w.protocol); err != nil {
			return nil, err
		}
		defer clients[i].web.CloseIdleConnections()
	}
	var sent, answered sync.WaitGroup
	for i, c := range clients[1:] {
		sent.Add(1)
		done := sync.OnceFunc(sent.Done)
		answered.Go(func() {
			defer done()
			traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { done() }})
			_, errs[i+1] = c.exchange(traced, w.call(i+1), endMark)
		})
	}
	sent.Wait()
	time.Sleep(200 * time.Millisecond) // for the last upload to be read and parsed
	began := time.Now()
	_, errs[0] = clients[0].exchange(ctx, fmt.Sprintf(mcpCall, `"hello"`), endMark)
	hello := time.Since(began)
	answered.Wait()
	return []figure{
		{"hello-behind-uploads", milliseconds(hello), "ms on the clock, behind six uploads of 8 MiB"},
		{"uploads-after-hello", milliseconds(time.Since(began)), "ms from the same moment until the last of those was answered"},
	}, errors.Join(errs...)
}
