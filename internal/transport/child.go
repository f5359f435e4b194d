package transport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stopGrace is how long a child gets to obey each request to end.
const stopGrace = time.Second

// A Command describes a child process.
type Command struct {
	Args       []string
	Env        map[string]string
	Dir        string
	InheritEnv bool // pass on the whole environment, and not only what any program needs
	Stderr     io.Writer
}

// A Child is a running process and its descendants. Stdout ends soon after the
// process does, even if a descendant held it open.
type Child struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd    *exec.Cmd
	group  group
	exited chan struct{} // closed once the process and its group have ended
	stop   sync.Once
}

// StartChild starts c in a process group of its own. Its errors do not quote
// the arguments, which may hold a key.
func StartChild(c Command) (*Child, error) {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = c.Dir, c.environment(), c.Stderr, stopGrace/4
	// Wait would close the pipe of StdoutPipe before its last lines are read.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("start its command: %w", err)
	}
	defer func() { _ = childOut.Close() }()
	cmd.Stdout = childOut
	child := &Child{Stdout: stdout, cmd: cmd, exited: make(chan struct{})}
	if child.Stdin, err = cmd.StdinPipe(); err == nil {
		child.group, err = startGroup(cmd)
	}
	if err != nil {
		_ = stdout.Close()
		return nil, startError(err)
	}
	go child.reap()
	return child, nil
}

func startError(err error) error {
	path, hasPath := errors.AsType[*fs.PathError](err)
	switch {
	case hasPath && path.Op == "chdir":
		return fmt.Errorf("enter its working directory: %w", path.Err)
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return errors.New("its command was not found")
	case hasPath:
		err = path.Err
	}
	return fmt.Errorf("start its command: %w", err)
}

func (c *Child) reap() {
	_ = c.cmd.Wait() // Stop reports the exit status.
	c.group.end(stopGrace / 4)
	close(c.exited)
	// A descendant that left the group may still hold the pipe.
	time.AfterFunc(5*stopGrace, func() { _ = c.Stdout.Close() })
}

// Stop closes the child's input, then asks its group to end, then kills it. It
// returns how the process ended, as in "exit status 1", and may be called again.
func (c *Child) Stop() string {
	c.stop.Do(func() {
		_ = c.Stdin.Close()
		select {
		case <-c.exited:
		case <-time.After(stopGrace):
			c.group.end(stopGrace)
		}
	})
	<-c.exited
	return c.cmd.ProcessState.String()
}
