//go:build unix

package transport

import (
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A group is a process group.
type group struct {
	id      int
	once    *sync.Once // the id may be another group's once this one is empty
	release func()
}

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return group{}, err
	}
	return group{id: cmd.Process.Pid, once: new(sync.Once), release: tie(cmd.Process.Pid)}, nil
}

// end asks every process in the group to end, and kills those left after grace.
func (g group) end(grace time.Duration) {
	g.once.Do(func() {
		defer g.release()
		err := syscall.Kill(-g.id, syscall.SIGTERM)
		for deadline := time.Now().Add(grace); err == nil && time.Now().Before(deadline); err = syscall.Kill(-g.id, 0) {
			time.Sleep(5 * time.Millisecond)
		}
		if err == nil {
			_ = syscall.Kill(-g.id, syscall.SIGKILL)
		}
	})
}
