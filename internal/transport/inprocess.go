package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// InProcess returns a client whose requests are answered by serve, with no
// socket in between. A response is read as it is written, and closing its body
// ends the request's context.
func InProcess(serve http.HandlerFunc) *http.Client {
	return &http.Client{Transport: inProcess(serve)}
}

type inProcess http.HandlerFunc

// RoundTrip implements http.RoundTripper.
func (serve inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	if req = req.Clone(ctx); req.Body == nil {
		req.Body = http.NoBody
	}
	in, out := io.Pipe()
	context.AfterFunc(ctx, func() { _ = out.CloseWithError(context.Cause(ctx)) })
	w := &pipedResponse{PipeWriter: out, header: http.Header{}, head: make(chan *http.Response, 1)}
	go func() {
		defer func() {
			if recover() != nil { // as a server would: one request must not end the process
				_ = out.CloseWithError(errors.New("the gateway failed while it answered"))
			}
			w.WriteHeader(http.StatusOK)
			_ = out.Close()
		}()
		serve(w, req)
	}()
	select {
	case resp := <-w.head:
		if resp == nil {
			cancel()
			return nil, w.failure
		}
		resp.Request, resp.Body = req, pipedBody{in, cancel}
		return resp, nil
	case <-ctx.Done():
		cancel()
		return nil, context.Cause(ctx)
	}
}

type pipedResponse struct {
	*io.PipeWriter
	header http.Header
	head   chan *http.Response
	once   sync.Once

	failure error // set before head gets nil
}

// FailInProcess makes the request that w answers fail with err, as if it could not
// be sent. It is for a handler that was given to InProcess, before it writes.
func FailInProcess(w http.ResponseWriter, err error) {
	if piped, ok := w.(*pipedResponse); ok {
		piped.once.Do(func() {
			piped.failure = err
			piped.head <- nil
		})
	}
}

func (w *pipedResponse) Header() http.Header { return w.header }

func (w *pipedResponse) WriteHeader(status int) {
	w.once.Do(func() { w.head <- &http.Response{StatusCode: status, Header: w.header.Clone(), ContentLength: -1} })
}

func (w *pipedResponse) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}

func (w *pipedResponse) Flush() { w.WriteHeader(http.StatusOK) }

type pipedBody struct {
	io.Reader
	cancel context.CancelFunc
}

func (b pipedBody) Close() error {
	b.cancel()
	return nil
}
