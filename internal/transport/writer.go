package transport

import (
	"net/http"
	"time"
)

// writeStep is how much a reader must take within the timeout.
const writeStep = 64 << 10

// ServeWithWriteTimeout runs h, and makes its writes fail once the client has
// stopped reading for the duration. A long answer or a quiet stream may take
// any time. Without this, such a client would hold its peer's connection for good.
func ServeWithWriteTimeout(h http.Handler, w http.ResponseWriter, r *http.Request, timeout time.Duration) {
	timed := &timedWriter{w, http.NewResponseController(w), timeout}
	defer timed.arm() // for what is still buffered; the server lifts it
	h.ServeHTTP(timed, r)
}

type timedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
}

// A writer that has no deadlines, such as a test's recorder, is left without.
func (w *timedWriter) arm()    { _ = w.control.SetWriteDeadline(time.Now().Add(w.timeout)) }
func (w *timedWriter) disarm() { _ = w.control.SetWriteDeadline(time.Time{}) }

func (w *timedWriter) Write(p []byte) (written int, err error) {
	defer w.disarm()
	for more := true; more; more = err == nil && written < len(p) {
		w.arm()
		var n int
		n, err = w.ResponseWriter.Write(p[written:min(len(p), written+writeStep)])
		written += n
	}
	return written, err
}

func (w *timedWriter) FlushError() error {
	w.arm()
	defer w.disarm()
	return w.control.Flush()
}

func (w *timedWriter) Flush() { _ = w.FlushError() }

func (w *timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
