package transport

import "io"

// ReaderGone reports false: on Windows a closed pipe shows only at the next write.
func ReaderGone(io.Writer) bool { return false }
