//go:build unix

package pgtest

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// dropRoot hands the commands and files to the user nobody, because PostgreSQL
// refuses to run as root. That user must be able to read the installation.
func dropRoot(commands []*exec.Cmd, files ...string) (err error) {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, command := range commands {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	for _, file := range files {
		err = errors.Join(err, os.Chown(file, nobody, nobody))
	}
	return err
}
