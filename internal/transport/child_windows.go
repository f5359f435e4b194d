package transport

import (
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object, which ends its processes when its handle closes,
// even if the gateway crashes. A descendant escapes it only by starting in the
// instant before its parent is assigned.
type group struct {
	job  windows.Handle
	once *sync.Once
}

func startGroup(cmd *exec.Cmd) (group, error) {
	// A path may leave out its extension, and may be relative to the child's folder.
	program := cmd.Path
	if !filepath.IsAbs(program) {
		program, _ = filepath.Abs(filepath.Join(cmd.Dir, program)) // Start reports a path that is not found
	}
	if script, err := exec.LookPath(program); err == nil && cmd.Err == nil && isBatchFile(script) {
		if err := throughShell(cmd, script); err != nil {
			return group{}, err
		}
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	g := group{job: job, once: new(sync.Once)}
	if err := g.start(cmd); err != nil {
		g.end(0)
		return group{}, err
	}
	return g, nil
}

// throughShell makes cmd start cmd.exe itself. Windows would do that too, but with the
// arguments quoted for an ordinary program, so that cmd.exe would split them at an ampersand.
func throughShell(cmd *exec.Cmd, script string) error {
	line, err := batchCommandLine(filepath.FromSlash(script), cmd.Args[1:])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path, cmd.SysProcAttr = filepath.Join(system, "cmd.exe"), &syscall.SysProcAttr{CmdLine: line}
	return err
}

func (g group) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(cmd.Process.Pid))
	if err == nil {
		err = windows.AssignProcessToJobObject(g.job, process)
		_ = windows.CloseHandle(process)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// end kills every process in the job: Windows has no signal that asks politely.
func (g group) end(time.Duration) {
	g.once.Do(func() { _ = windows.CloseHandle(g.job) })
}
