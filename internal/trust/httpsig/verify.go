package httpsig

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"crosswire/internal/trust/keys"
)

const (
	// LongestAge is the most that a verifier may allow a signature's age to be.
	LongestAge = time.Hour
	// clockSkew is how far ahead a signer's clock may be.
	clockSkew = time.Minute
)

// ErrMismatch means that another key made the signature, or that what it covers has changed.
var ErrMismatch = errors.New("the signature does not verify: the key is unknown, or the request was changed")

// Verify checks that key made s over m. A request is good only once it has also
// passed CheckCoverage, CheckTime and CheckBody, and its nonce has proved new.
func (s Signature) Verify(m Message, key keys.Key) error {
	algorithm, err := Algorithm(key)
	if err != nil {
		return err
	}
	base, err := m.base(s.Components, s.params)
	if err != nil {
		return err
	}
	if s.algorithm != "" && s.algorithm != algorithm || !verify(key, base, s.value) {
		return ErrMismatch
	}
	return nil
}

// CheckCoverage refuses a signature that leaves out a required component.
func (s Signature) CheckCoverage(required []string) error {
	for _, name := range required {
		inTarget := name == Authority || name == Path || name == Query
		if !slices.Contains(s.Components, name) && (!inTarget || !slices.Contains(s.Components, TargetURI)) {
			return fmt.Errorf("the signature does not cover %.40q", name)
		}
	}
	return nil
}

// CheckTime refuses a signature that is undated, expired or older than maxAge.
// Its times are whole seconds, so it lasts to the end of its last one.
func (s Signature) CheckTime(now time.Time, maxAge time.Duration) error {
	now = now.Truncate(time.Second)
	switch {
	case s.Created.IsZero():
		return errors.New("the signature has no created time")
	case s.Created.After(now.Add(clockSkew)):
		return errors.New("the signature was created in the future; check both clocks")
	case !s.Expires.IsZero() && now.After(s.Expires):
		return errors.New("the signature has expired")
	case now.Sub(s.Created) > min(maxAge, LongestAge):
		return fmt.Errorf("the signature has expired: it is older than %s", maxAge)
	}
	return nil
}

// KeepUntil returns the time from which no verifier accepts s, whatever age it
// allows. Its nonce must be remembered until then.
func (s Signature) KeepUntil() time.Time {
	last := s.Created.Add(LongestAge)
	if !s.Expires.IsZero() && s.Expires.Before(last) {
		last = s.Expires
	}
	return last.Add(time.Second)
}

// CheckBody refuses a body, as it was sent, other than the one that s covers.
func (s Signature) CheckBody(header http.Header, body []byte) error {
	if err := s.CheckCoverage([]string{ContentDigest}); err == nil {
		return checkDigest(header, body)
	} else if len(body) > 0 {
		return err
	}
	return nil
}
