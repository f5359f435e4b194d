package channel

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"sync"

	"crosswire/internal/lab/mock"
)

// A wire is a proxy on alice's way to the bank, which an attack takes over. It
// reads her requests and her token, as one that ends TLS would. It has no key of hers.
type wire struct {
	url, target string
	onward      *party

	mu sync.Mutex
	meddling
	last mock.Request // the latest call, as it was passed on
}

// meddling is what a wire does to calls and to cards. Either may be nil.
type meddling struct {
	call func(*mock.Request)
	card func([]byte) ([]byte, error)
}

func (x *wire) meddle(m meddling) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.meddling = m
}

func (x *wire) captured() mock.Request {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.last
}

func (x *wire) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x.mu.Lock()
	defer x.mu.Unlock()
	body, _ := io.ReadAll(r.Body) // the mock has it in memory
	request := mock.Request{Method: r.Method, URI: r.RequestURI, Header: r.Header.Clone(), Body: body}
	if r.Method == http.MethodPost {
		if x.call != nil {
			x.call(&request)
		}
		x.last = request
	}
	status, header, body, err := x.forward(r.Context(), request)
	if err == nil && r.Method == http.MethodGet && x.card != nil {
		body, err = x.card(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	maps.Copy(w.Header(), header)
	w.Header().Del("Content-Length")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// forward keeps the wire's own name in Host, so that cards lead back to it.
func (x *wire) forward(ctx context.Context, r mock.Request) (int, http.Header, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, x.target+r.URI, bytes.NewReader(r.Body))
	if err != nil {
		return 0, nil, nil, err
	}
	request.Host, request.Header = address(x.url), r.Header
	response, err := x.onward.RoundTrip(request)
	if err != nil {
		return 0, nil, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // the party has it in memory
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, body, err
}
