//go:build linux

// Command bench measures what a gateway costs, on loopback. It sends the same
// calls directly, through a bare reverse proxy, through that proxy with both
// bodies decoded (the floor) and through the gateway. Each proxy is a process of
// its own, and the figure is that process's CPU time per call, which other work
// on the machine disturbs less than it does the clock.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"regexp"
)

type options struct {
	binary, run, upstream string
	url                   string
	pid, connections      int
	shapes                int
	capMB                 uint64
	scale                 float64
	json                  bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "crosswire", "crosswire", "the `program` to measure")
	flag.StringVar(&o.run, "run", "", "run only the cases whose names match this `pattern`")
	flag.Float64Var(&o.scale, "scale", 1, "multiply each case's number of calls by this `factor`")
	flag.IntVar(&o.connections, "connections", 16, "how many calls are in flight")
	flag.BoolVar(&o.json, "json", false, "print a line of JSON for each case")
	flag.StringVar(&o.url, "url", "", "measure the running gateway at this `URL` instead; -run picks the cases that it serves")
	flag.IntVar(&o.pid, "pid", 0, "with -url, that gateway's process")
	flag.StringVar(&o.upstream, "upstream", "127.0.0.1:0", "the mock's `address`; it serves MCP at /mcp and A2A at /a2a")
	flag.IntVar(&o.shapes, "shapes", 0, "instead, send awkward messages of this many `MiB`, and compare peak memory with its bound")
	flag.Uint64Var(&o.capMB, "cap", 0, "limit Crosswire's data segment to this many `MB`, past which it dies")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, args []string) error {
	switch {
	case len(args) == 2 && (args[0] == bareProxy || args[0] == floorProxy):
		return serveProxy(ctx, args[1], args[0] == floorProxy)
	case len(args) == 1 && args[0] == stdioServer:
		return serveStdio(os.Stdin, os.Stdout)
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q; see -help", args[0])
	case (o.url == "") != (o.pid == 0):
		return errors.New("-url and -pid go together")
	case o.connections < 1 || !(o.scale > 0):
		return errors.New("-connections and -scale must be above 0")
	}
	wanted, err := regexp.Compile(o.run)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.upstream)
	if err != nil {
		return err
	}
	b := &bench{options: o, mock: new(mock), base: "http://" + listener.Addr().String()}
	web := &http.Server{Handler: b.mock}
	go func() { _ = web.Serve(listener) }()
	return errors.Join(b.runAll(ctx, wanted), web.Close())
}

// A bench is one run of the command.
type bench struct {
	options
	mock *mock
	base string // the mock's URL
	rows int
}

func (b *bench) runAll(ctx context.Context, wanted *regexp.Regexp) error {
	run := b.runCases
	if b.shapes > 0 {
		run = b.runShapes
	}
	if err := run(ctx, wanted); err != nil || b.rows > 0 {
		return err
	}
	return fmt.Errorf("no case matches %q", b.run)
}

func (b *bench) runCases(ctx context.Context, wanted *regexp.Regexp) error {
	for _, w := range workloads() {
		if !wanted.MatchString(w.name) {
			continue
		}
		row, err := b.compare(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		b.print(row)
	}
	for _, f := range footprints() {
		if b.url != "" || !wanted.MatchString(f.name) {
			continue
		}
		value, err := f.measure(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
		b.print(figure{f.name, value, f.unit})
	}
	for _, s := range scenarios() {
		if b.url != "" || !wanted.MatchString(s.name) {
			continue
		}
		figures, err := s.measure(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		for _, f := range figures {
			b.print(f)
		}
	}
	return nil
}
