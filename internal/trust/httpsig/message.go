// Package httpsig signs and verifies HTTP requests by RFC 9421, with the body
// digests of RFC 9530. It leaves out responses, and components with parameters.
//
// It distrusts every byte of a request, and no error repeats a header's value.
// It cannot notice a change to what a signature does not cover, and it hides nothing.
package httpsig

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dunglas/httpsfv"
)

// Components that are not plain headers, or that this package fills in.
const (
	Method        = "@method"
	TargetURI     = "@target-uri"
	Authority     = "@authority"
	Path          = "@path"
	Query         = "@query"
	ContentDigest = "content-digest"
)

const (
	inputHeader     = "Signature-Input"
	signatureHeader = "Signature"
)

// A Message is a request without its body.
type Message struct {
	Method string
	URL    *url.URL // absolute, as the sender knows it
	Header http.Header
}

// A Coverage lists the components that a request with these headers must sign.
// ContentDigest is added whenever there is a body.
type Coverage func(http.Header) []string

// authority is normalised by RFC 9110, section 4.2.3.
func (m Message) authority() string {
	usualPort := ":80"
	if m.URL.Scheme == "https" {
		usualPort = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(m.URL.Host), usualPort)
}

func (m Message) component(name string) (string, error) {
	switch name {
	case Method:
		return m.Method, nil
	case TargetURI:
		return m.URL.Scheme + "://" + m.authority() + m.URL.RequestURI(), nil
	case Authority, "host":
		return m.authority(), nil
	case Path:
		return cmp.Or(m.URL.EscapedPath(), "/"), nil
	case Query:
		return "?" + m.URL.RawQuery, nil
	case "@scheme":
		return m.URL.Scheme, nil
	case "@request-target":
		return m.URL.RequestURI(), nil
	}
	if strings.HasPrefix(name, "@") || name != strings.ToLower(name) {
		return "", errors.New("the signature covers a component that is not supported")
	}
	var values []string
	for _, value := range m.Header.Values(name) {
		values = append(values, strings.Trim(value, " \t"))
	}
	if values == nil {
		return "", errors.New("the signature covers a header that the request lacks")
	}
	return strings.Join(values, ", "), nil
}

// base returns the text that is signed: RFC 9421, section 2.5.
func (m Message) base(components []string, params string) ([]byte, error) {
	var text []byte
	for _, name := range components {
		value, err := m.component(name)
		if err != nil {
			return nil, err
		}
		if strings.ContainsAny(value, "\r\n") {
			return nil, errors.New("a signed component holds a line break")
		}
		text = fmt.Appendf(text, "%q: %s\n", name, value)
	}
	return fmt.Appendf(text, `"@signature-params": %s`, params), nil
}

// checkDigest needs one digest that it knows, and all that it knows to be right.
func checkDigest(header http.Header, body []byte) error {
	digests, err := httpsfv.UnmarshalDictionary(header.Values(ContentDigest))
	if err != nil {
		return errors.New("the Content-Digest header is malformed")
	}
	err = errors.New("the Content-Digest header has neither sha-256 nor sha-512")
	for _, name := range digests.Names() {
		h := sha256.New()
		if name == "sha-512" {
			h = sha512.New()
		} else if name != "sha-256" {
			continue
		}
		h.Write(body)
		if !bytes.Equal(h.Sum(nil), byteSequence(digests, name)) {
			return errors.New("the body does not match its signed Content-Digest")
		}
		err = nil
	}
	return err
}

// byteSequence returns a member's bytes, or nil if it is of another type.
func byteSequence(d *httpsfv.Dictionary, name string) []byte {
	member, _ := d.Get(name)
	item, _ := member.(httpsfv.Item)
	value, _ := item.Value.([]byte)
	return value
}
