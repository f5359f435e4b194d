package transport

import "golang.org/x/sys/unix"

// tie has the kernel kill a process group when this process ends, however it
// ends, or when release is called.
//
// When one end of a pipe closes, the other signals its owner, which may be a group.
// Pdeathsig would miss the server behind a launcher such as npx, and would fire
// when the starting thread ends. A sandbox that refuses these calls only loses this.
func tie(group int) (release func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, end := range ends { // either may be closed first
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(uintptr(end), setting[0], setting[1]); err != nil {
				break
			}
		}
	}
	return func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }
}
