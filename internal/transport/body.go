// Package transport moves bytes: HTTP bodies, event streams, lines on standard
// streams and child processes. It distrusts both ends of every wire and bounds
// what it reads. It does not look inside a message.
package transport

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
)

// TooLarge is the error for a message past the size limit.
type TooLarge struct {
	Limit int
}

func (e *TooLarge) Error() string {
	return fmt.Sprintf("the message is larger than the limit of %d bytes (limits.message_size)", e.Limit)
}

// LimitStatus reports whether err says that a message passed a limit of size, memory or
// time, and returns the HTTP status for that. For any other error it returns 400.
func LimitStatus(err error) (status int, ok bool) {
	if over, ok := errors.AsType[*overrun](err); ok {
		return over.status, true
	}
	if _, ok := errors.AsType[*TooLarge](err); ok {
		return http.StatusRequestEntityTooLarge, true
	}
	return http.StatusBadRequest, false
}

// ReadRequest reads a request's whole body, undoing gzip. It returns a *TooLarge as soon
// as the body is known to pass limit. A body that is under a Budget counts against it.
func ReadRequest(r *http.Request, limit int) ([]byte, error) {
	encoding := r.Header.Get("Content-Encoding")
	if body, ok := r.Body.(*requestBody); ok && body.peeked != nil && encoding == "" {
		return body.peeked, nil
	}
	return readBody(watchOf(r.Body), encoding, r.ContentLength, limit)
}

// PeekRequest returns a request's body as it was sent, and leaves it to be read again.
func PeekRequest(r *http.Request, limit int) ([]byte, error) {
	body, ok := r.Body.(*requestBody)
	if !ok {
		body = &requestBody{watched: watched{Reader: r.Body}, Closer: r.Body}
	}
	raw, err := readBody(&body.watched, "", r.ContentLength, limit)
	if err == nil {
		body.Reader, body.err, body.peeked = bytes.NewReader(raw), nil, raw
		body.setDeadline, r.Body = nil, body
	}
	return raw, err
}

// ReadResponse is ReadRequest for a response. It does not close the body.
func ReadResponse(r *http.Response, limit int) ([]byte, error) {
	w := watchOf(r.Body)
	w.fromText = true // a slow tool may send its headers, and white space, long before its answer
	return readBody(w, r.Header.Get("Content-Encoding"), r.ContentLength, limit)
}

func readBody(w *watched, encoding string, length int64, limit int) (raw []byte, err error) {
	defer w.rest()
	if length > int64(limit) {
		return nil, &TooLarge{Limit: limit}
	}
	switch strings.ToLower(encoding) {
	case "", "identity":
		raw, err = readAll(w, length, limit, &w.claim)
	case "gzip":
		raw, err = gunzip(w, limit, &w.claim)
	default:
		return nil, errors.New("the body's Content-Encoding is not supported; use gzip or none")
	}
	return raw, w.failed(err)
}

// ReadPart reads the next length bytes of a body as one message, as gRPC frames them.
func ReadPart(body io.Reader, length int64, zipped bool, limit int) ([]byte, error) {
	if length > int64(limit) {
		return nil, &TooLarge{Limit: limit}
	}
	w := watchOf(body)
	w.begin()
	defer w.rest()
	part := &io.LimitedReader{R: w, N: length}
	var raw []byte
	var err error
	if zipped {
		raw, err = gunzip(part, limit, &w.claim)
	} else {
		raw, err = readAll(part, length, limit, &w.claim)
	}
	if err == nil && part.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return raw, w.failed(err)
}

func gunzip(r io.Reader, limit int, claim *Claim) ([]byte, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	return readAll(unzipped, -1, limit, claim)
}

// failed gives back the claim of a message that could not be read, and words the error.
func (w *watched) failed(err error) error {
	if err == nil {
		return nil
	}
	w.claim.Release()
	if _, limited := LimitStatus(err); limited {
		return err
	}
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, gzip.ErrChecksum) {
		return fmt.Errorf("read gzip body: %w", err)
	}
	return fmt.Errorf("read body: %w", Anonymous(err))
}

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(header http.Header) string {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return mediaType
}
