package oauth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A callback is the loopback address to which the browser returns (RFC 8252, section 7.3).
type callback struct {
	url     string
	state   string
	server  *http.Server
	answers chan url.Values
}

// listen takes a free port if port is 0.
func listen(ctx context.Context, port int, state string) (*callback, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, fmt.Errorf("listen for the browser (oauth.redirect_port): %w", err)
	}
	c := &callback{url: "http://" + listener.Addr().String() + "/callback", state: state, answers: make(chan url.Values, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /callback", c.serve)
	c.server = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = c.server.Serve(listener) }() // it ends at close
	return c, nil
}

// serve repeats nothing from the request. One with the wrong state does not end
// the login, since any web page can make it.
func (c *callback) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	query := r.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1 {
		http.Error(w, "This is not the login that Crosswire is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "Crosswire has the answer. Close this page, and see the terminal for the result.")
	select {
	case c.answers <- query:
	default:
	}
}

// wait returns the authorization code that a issued.
func (c *callback) wait(ctx context.Context, a *authority) (string, error) {
	var answer url.Values
	select {
	case answer = <-c.answers:
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	switch {
	// RFC 9207, section 2.4: this comes first, as an error too may be another server's.
	case (answer.Has("iss") || a.AuthorizationResponseIssParameterSupported) && answer.Get("iss") != a.Issuer:
		return "", fmt.Errorf("the answer names the issuer %q, not %q", answer.Get("iss"), a.Issuer)
	case answer.Has("error"):
		return "", &Denied{Code: knownCode(answer.Get("error"))}
	case answer.Get("code") == "":
		return "", errors.New("the answer holds no authorization code")
	}
	return answer.Get("code"), nil
}

// close lets the page finish, but does not wait long for a browser's spare connections.
func (c *callback) close() {
	ctx, stop := context.WithTimeout(context.Background(), time.Second)
	defer stop()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}
