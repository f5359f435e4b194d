//go:build unix

package transport

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// ReaderGone reports whether w is a pipe or a socket whose other end has been closed.
// It writes nothing.
func ReaderGone(w io.Writer) (gone bool) {
	file, ok := w.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := file.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		_, err := unix.Poll(state, 0)
		gone = err == nil && state[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	}) == nil && gone
}
