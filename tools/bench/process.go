//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a running proxy.
type process struct {
	url  string
	pid  int
	stop func()
}

var listening = regexp.MustCompile(`listening on (http://[0-9.:]+)`)

// start runs a program, and returns once it says where it listens.
func start(ctx context.Context, program string, args ...string) (process, error) {
	ctx, cancel := context.WithCancel(ctx)
	command := exec.CommandContext(ctx, program, args...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 15 * time.Second
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		cancel()
		return process{}, err
	}
	stop := func() {
		cancel()
		_ = command.Wait() // it reports the interruption
	}
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return process{match[1], command.Process.Pid, stop}, nil
		}
		said = append(said, lines.Text())
	}
	stop()
	return process{}, fmt.Errorf("%s did not start: %s", program, strings.Join(said, "\n"))
}

func (b *bench) startProxy(ctx context.Context, kind string) (process, error) {
	self, err := os.Executable()
	if err != nil {
		return process{}, err
	}
	return start(ctx, self, kind, b.base)
}

const gatewayConfig = `listen: 127.0.0.1:0
state: ./state
mode: enforce
servers:
  inside: {url: "%[1]s/mcp", labels: [private, untrusted]}
  outside: {url: "%[1]s/mcp", labels: [outside]}
agents:
  agent: {url: "%[1]s/a2a", labels: [private, untrusted]}
`

// startGateway runs Crosswire with new state in the folder for temporary files.
func (b *bench) startGateway(ctx context.Context, config string) (process, error) {
	dir, err := os.MkdirTemp("", "crosswire-bench")
	if err != nil {
		return process{}, err
	}
	var p process
	file := filepath.Join(dir, "crosswire.yaml")
	if err = os.WriteFile(file, fmt.Appendf(nil, config, b.base), 0o600); err == nil {
		p, err = start(ctx, b.binary, "serve", "-c", file)
	}
	if err == nil {
		if err = b.limit(p.pid); err != nil {
			p.stop()
		}
	}
	if err != nil {
		return process{}, errors.Join(err, os.RemoveAll(dir))
	}
	return process{p.url, p.pid, func() {
		p.stop()
		_ = os.RemoveAll(dir)
	}}, nil
}

// limit puts a process under the memory cap, if there is one.
func (b *bench) limit(pid int) error {
	if b.capMB == 0 {
		return nil
	}
	return unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: b.capMB * 1e6, Max: b.capMB * 1e6}, nil)
}

// cpuTime returns the user and system time of all of a process's threads.
func cpuTime(pid int) (time.Duration, error) {
	var now unix.Timespec
	clock := ^int32(pid)<<3 | 2 // as clock_getcpuclockid(3) makes it
	if err := unix.ClockGettime(clock, &now); err != nil {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// memory returns a field of a process's status, such as VmRSS, in megabytes.
func memory(pid int, field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes * kb / 1e6, err
}
