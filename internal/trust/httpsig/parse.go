package httpsig

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dunglas/httpsfv"
)

// Bounds on the work that a stranger can ask for.
const (
	maxSignatures  = 4
	maxHeaderBytes = 8 << 10
)

var errMalformed = errors.New("the Signature-Input or Signature header is malformed")

// A Signature is one that a request presents. Until it is verified, its Params are only claims.
type Signature struct {
	Params
	algorithm string
	params    string // as they stand in the signed text
	value     []byte
}

// Present reports whether a request has any part of a signature.
func Present(header http.Header) bool {
	return header[inputHeader] != nil || header[signatureHeader] != nil
}

// Parse returns a request's signatures: at least one, or an error.
func Parse(header http.Header) ([]Signature, error) {
	if !Present(header) {
		return nil, errors.New("the request is not signed (RFC 9421)")
	}
	inputs, err := dictionary(header[inputHeader])
	if err != nil {
		return nil, err
	}
	values, err := dictionary(header[signatureHeader])
	if err != nil {
		return nil, err
	}
	var signatures []Signature
	for _, label := range inputs.Names() {
		member, _ := inputs.Get(label)
		// One that cannot be read may be a proxy's, meant for someone else.
		var s Signature
		if s, err = parseSignature(member, byteSequence(values, label)); err == nil {
			signatures = append(signatures, s)
		}
	}
	if signatures == nil {
		return nil, err
	}
	return signatures, nil
}

func dictionary(lines []string) (*httpsfv.Dictionary, error) {
	size := 0
	for _, line := range lines {
		size += len(line) + 1
	}
	if size > maxHeaderBytes {
		return nil, fmt.Errorf("a signature header is longer than %d bytes", maxHeaderBytes)
	}
	d, err := httpsfv.UnmarshalDictionary(lines)
	switch {
	case err != nil || len(d.Names()) == 0:
		return nil, errMalformed
	case len(d.Names()) > maxSignatures:
		return nil, fmt.Errorf("the request has more than %d signatures", maxSignatures)
	}
	return d, nil
}

func parseSignature(member httpsfv.Member, value []byte) (Signature, error) {
	s := Signature{value: value}
	list, ok := member.(httpsfv.InnerList)
	if !ok || len(value) == 0 {
		return s, errMalformed
	}
	for _, item := range list.Items {
		name, ok := item.Value.(string)
		if !ok || slices.Contains(s.Components, name) {
			return s, errMalformed
		}
		if len(item.Params.Names()) > 0 {
			return s, errors.New("the signature has a component with parameters, which is not supported")
		}
		s.Components = append(s.Components, name)
	}
	var created, expires int64
	var err error
	if s.params, err = httpsfv.Marshal(httpsfv.List{list}); err != nil ||
		!param(list.Params, "created", &created) || !param(list.Params, "expires", &expires) ||
		!param(list.Params, "nonce", &s.Nonce) || !param(list.Params, "keyid", &s.KeyID) || !param(list.Params, "alg", &s.algorithm) {
		return s, errMalformed
	}
	s.Created, s.Expires = unixTime(created), unixTime(expires)
	return s, nil
}

// param reports whether a parameter is absent or of the right type.
func param[T any](params *httpsfv.Params, name string, into *T) (ok bool) {
	value, present := params.Get(name)
	*into, ok = value.(T)
	return ok || !present
}

// unixTime leaves the zero time to stand for a parameter that is absent.
func unixTime(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
