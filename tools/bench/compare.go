//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// rounds is how often the targets take turns, so that all meet the same load.
const rounds = 3

// A target is one way to the mock, with what has been measured on it.
type target struct {
	pid       int
	clients   []*client
	sent      atomic.Int64
	cpu       time.Duration
	latencies []time.Duration
}

func (b *bench) compare(ctx context.Context, w workload) (comparison, error) {
	bare, err := b.startProxy(ctx, bareProxy)
	if err != nil {
		return comparison{}, err
	}
	defer bare.stop()
	floor, err := b.startProxy(ctx, floorProxy)
	if err != nil {
		return comparison{}, err
	}
	defer floor.stop()
	gateway, err := b.gatewayFor(ctx, w)
	if err != nil {
		return comparison{}, err
	}
	defer gateway.stop()

	b.mock.workload.Store(&w)
	path, each := "/"+w.protocol, max(1, int(float64(w.calls)*b.scale)/rounds)
	var targets []*target
	for _, p := range []process{{url: b.base + path, pid: os.Getpid()}, {url: bare.url + path, pid: bare.pid}, {url: floor.url + path, pid: floor.pid}, gateway} {
		t := &target{pid: p.pid}
		defer t.close()
		if err := t.warmUp(ctx, p.url, w, min(b.connections, each)); err != nil {
			return comparison{}, err
		}
		targets = append(targets, t)
	}
	for i := range rounds * len(targets) {
		if err := targets[i%len(targets)].drive(ctx, w, each); err != nil {
			return comparison{}, err
		}
	}
	c := comparison{
		Case: w.name, Calls: each * rounds, Bare: targets[1].perCall(), Floor: targets[2].perCall(), Gateway: targets[3].perCall(),
		DirectLatency: median(targets[0].latencies), GatewayLatency: median(targets[3].latencies),
	}
	c.Ratio = c.Gateway / c.Floor
	c.PeakMB, err = memory(gateway.pid, "VmHWM")
	return c, err
}

// gatewayFor returns a gateway whose url takes the workload's calls.
func (b *bench) gatewayFor(ctx context.Context, w workload) (process, error) {
	if b.url != "" {
		return process{b.url, b.pid, func() {}}, nil
	}
	p, err := b.startGateway(ctx, gatewayConfig)
	switch {
	case err != nil:
	case w.protocol == "a2a":
		p.url += "/a2a/agent"
	case w.flow == 0:
		p.url += "/mcp/inside"
	default:
		read := workloads()[0]
		read.result.size = w.flow
		b.mock.workload.Store(&read)
		var reader target
		defer reader.close()
		if err = reader.warmUp(ctx, p.url+"/mcp/inside", read, 1); err != nil {
			p.stop()
		}
		p.url += "/mcp/outside"
	}
	return p, err
}

// warmUp connects, and makes a call for each connection that is not counted.
func (t *target) warmUp(ctx context.Context, url string, w workload, connections int) error {
	for range connections {
		c, err := connect(ctx, url, w.protocol)
		if err != nil {
			return err
		}
		t.clients = append(t.clients, c)
	}
	err := t.drive(ctx, w, connections)
	t.cpu, t.latencies = 0, nil
	return err
}

func (t *target) drive(ctx context.Context, w workload, calls int) error {
	before, err := cpuTime(t.pid)
	if err != nil {
		return err
	}
	var (
		running   sync.WaitGroup
		next      atomic.Int64
		latencies = make([]time.Duration, calls)
		errs      = make([]error, len(t.clients))
	)
	for n, c := range t.clients {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < calls && errs[n] == nil; i = int(next.Add(1)) - 1 {
				body := w.call(int(t.sent.Add(1)))
				began := time.Now()
				_, errs[n] = c.exchange(ctx, body, endMark)
				latencies[i] = time.Since(began)
			}
		})
	}
	running.Wait()
	after, err := cpuTime(t.pid)
	t.cpu, t.latencies = t.cpu+after-before, append(t.latencies, latencies...)
	return errors.Join(err, errors.Join(errs...))
}

func (t *target) close() {
	for _, c := range t.clients {
		c.web.CloseIdleConnections()
	}
}

func (t *target) perCall() float64 { return milliseconds(t.cpu) / float64(len(t.latencies)) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(durations []time.Duration) float64 {
	slices.Sort(durations)
	return milliseconds(durations[len(durations)/2])
}
