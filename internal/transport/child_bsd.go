//go:build unix && !linux

package transport

// tie does nothing: these systems cannot end a group together with this process.
func tie(int) (release func()) { return func() {} }
