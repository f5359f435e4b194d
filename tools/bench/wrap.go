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
	"strings"
	"time"
)

// A wrap is a running `crosswire wrap` around this program's stdio server.
type wrap struct {
	command *exec.Cmd
	began   time.Time
	in      io.WriteCloser
	out     *bufio.Reader
}

// startWrap returns once the wrap has answered initialize.
func (b *bench) startWrap(ctx context.Context, state, labels string) (*wrap, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	name := strings.ReplaceAll(labels, ",", "-")
	w := &wrap{command: exec.CommandContext(ctx, b.binary, "wrap", "--state", state, "--name", name, "--labels", labels, "--", self, stdioServer)}
	w.command.Stderr = os.Stderr
	if w.in, err = w.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := w.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.out, w.began = bufio.NewReader(out), time.Now()
	if err := w.command.Start(); err != nil {
		return nil, err
	}
	if err := errors.Join(b.limit(w.command.Process.Pid), w.ask(initialize, "serverInfo")); err != nil {
		return nil, errors.Join(err, w.stop())
	}
	fmt.Fprintln(w.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return w, nil
}

// ask fails unless the answer holds want.
func (w *wrap) ask(request, want string) error {
	fmt.Fprintln(w.in, request)
	if answer, _ := w.out.ReadString('\n'); !strings.Contains(answer, want) { // judged by its text
		return fmt.Errorf("wrap answered %.300q", answer)
	}
	return nil
}

func (w *wrap) stop() error { return errors.Join(w.in.Close(), w.command.Wait()) }
