// Package remote asks outside services to screen a text or to find personal data
// in it: a Presidio analyzer, Google Cloud DLP and Model Armor.
//
// It distrusts their answers. One that is late, partial, malformed or out of
// range is an error, never an empty result, and no error quotes the text or a token.
package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"crosswire/internal/detect/personal"
	"crosswire/internal/detect/screen"
	"crosswire/internal/transport"
)

const (
	timeout    = 15 * time.Second // of one request, with its retries
	maxRetries = 3
	maxAnswer  = 16 << 20
	// A long text is sent in pieces, which overlap so that no value is seen only in halves.
	// They are far below DLP's 0.5 MB, because it also stops at 3,000 findings.
	pieceSize, overlap = 32 << 10, 1 << 10
)

// Settings names the services in use. A service with no URL, project or template is not used, and nil names none.
type Settings struct {
	Presidio   Presidio
	DLP        DLP
	ModelArmor ModelArmor
}

// Personal returns the services that find personal data.
func (s *Settings) Personal() (all []personal.Detector) {
	if s == nil {
		return nil
	}
	if s.Presidio.URL != "" {
		all = append(all, &s.Presidio)
	}
	if s.DLP.Project != "" {
		all = append(all, &s.DLP)
	}
	return all
}

// Screener returns the service that screens, or nil.
func (s *Settings) Screener() screen.Screener {
	if s == nil || s.ModelArmor.Template == "" {
		return nil
	}
	return &s.ModelArmor
}

// post sends a request, and again a few times while the answer is 429 and there is time.
// An answer other than 200 is a *statusError.
func post(ctx context.Context, address string, header http.Header, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	for retries := 0; ; retries++ {
		err := postOnce(ctx, address, header, body, answer)
		refusal, ok := errors.AsType[*statusError](err)
		if !ok || refusal.code != http.StatusTooManyRequests || retries == maxRetries {
			return err
		}
		wait := transport.RetryWait(refusal.header, retries, time.Now())
		if wait >= time.Until(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
}

// postOnce follows no redirect, which would take the text and the token elsewhere.
func postOnce(ctx context.Context, address string, header http.Header, body []byte, answer any) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	req.Header = header.Clone()
	req.Header.Set("Content-Type", "application/json")
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which may hold a secret
	}
	defer resp.Body.Close() //nolint:errcheck // only read
	raw, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	switch {
	case resp.StatusCode != http.StatusOK:
		return &statusError{resp.StatusCode, resp.Header, raw}
	case err != nil:
		return err
	case json.Unmarshal(raw, answer) != nil:
		return errMalformed
	}
	return nil
}

// A statusError is an answer other than 200. Its body may quote the request, so Error leaves it out.
type statusError struct {
	code   int
	header http.Header
	body   []byte
}

func (e *statusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.code, http.StatusText(e.code))
}

var errMalformed = errors.New("its answer is not of the documented form")

// inPieces calls find on each piece of text, and checks and gathers what it returns.
func inPieces(service string, text []byte, find func(piece string) ([]personal.Finding, error)) (all []personal.Finding, _ error) {
	valid := validUTF8(text)
	for start, end := 0, 0; end < len(valid); start = end - overlap {
		for end = min(start+pieceSize, len(valid)); end < len(valid) && !utf8.RuneStart(valid[end]); {
			end++
		}
		for !utf8.RuneStart(valid[start]) {
			start--
		}
		found, err := find(valid[start:end])
		if err != nil {
			return nil, fmt.Errorf("ask %s: %w", service, err)
		}
		for _, f := range found {
			if f.Start < 0 || f.End <= f.Start || f.End > end-start {
				return nil, fmt.Errorf("ask %s: it reported a span outside the text", service)
			}
			all = append(all, personal.Finding{Type: f.Type, Start: start + f.Start, End: start + f.End})
		}
	}
	return personal.Merge(all), nil
}

// validUTF8 replaces each stray byte with one other, so that offsets still hold.
func validUTF8(text []byte) string {
	valid := bytes.Clone(text)
	for i, r := range string(text) {
		if r == utf8.RuneError && !bytes.HasPrefix(text[i:], []byte("\uFFFD")) {
			valid[i] = '?'
		}
	}
	return string(valid)
}
