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

// ReadRequest reads a request's whole body, undoing gzip. It returns a
// *TooLarge as soon as the body is known to pass limit.
func ReadRequest(r *http.Request, limit int) ([]byte, error) {
	return readBody(r.Body, r.Header, r.ContentLength, limit)
}

// ReadResponse is ReadRequest for a response. It does not close the body.
func ReadResponse(r *http.Response, limit int) ([]byte, error) {
	return readBody(r.Body, r.Header, r.ContentLength, limit)
}

func readBody(body io.Reader, header http.Header, length int64, limit int) ([]byte, error) {
	if length > int64(limit) {
		return nil, &TooLarge{Limit: limit}
	}
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, fmt.Errorf("read gzip body: %w", err)
		}
		body = unzipped
	default:
		return nil, errors.New("the body's Content-Encoding is not supported; use gzip or none")
	}
	// A declared length is only a claim, so little is reserved on its word.
	buf := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), 2<<20)+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(body, int64(limit)+1)); err != nil {
		return nil, fmt.Errorf("read body: %w", Anonymous(err))
	}
	if buf.Len() > limit {
		return nil, &TooLarge{Limit: limit}
	}
	return buf.Bytes(), nil
}

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(header http.Header) string {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return mediaType
}
