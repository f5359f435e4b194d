package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"crosswire/internal/jsondoc"
	"crosswire/internal/transport"
)

// A Failure is a request that got no answer from the model. It never holds the key.
type Failure struct {
	Kind    FailureKind
	Status  int // of HTTP, or 0
	Message string
}

// A FailureKind is one fixed word for a failure's cause.
type FailureKind string

// The kinds of failure.
const (
	Filtering FailureKind = "filtered" // the provider would not pass on the request or its answer
	RateLimit FailureKind = "rate-limit"
	Auth      FailureKind = "auth"
	Timeout   FailureKind = "timeout"
	Other     FailureKind = "provider"
)

func (f *Failure) Error() string {
	status := ""
	if f.Status != 0 {
		status = fmt.Sprintf(", HTTP %d", f.Status)
	}
	return fmt.Sprintf("the model call failed (%s%s): %.300q", f.Kind, status, f.Message)
}

// Redact returns text without key. A key too short to be a secret, as local
// servers take, is left alone, because it would match ordinary words.
func Redact(text, key string) string {
	if len(key) < 12 {
		return text
	}
	return strings.ReplaceAll(text, key, "[key]")
}

// readFailure tells what a provider's error means, from its status and body.
func readFailure(status int, body []byte) *Failure {
	doc, _ := jsondoc.Parse(body, jsondoc.DefaultDepth)
	if inner := doc.Get("error"); inner.Kind() == jsondoc.Object {
		doc = inner
	}
	f := &Failure{Other, status, cmp.Or(doc.Get("message").Str(), doc.Get("error").Str(), http.StatusText(status), "no reason was given")}
	is := func(codes ...string) bool {
		return slices.ContainsFunc(codes, doc.Get("code").Is) || slices.ContainsFunc(codes, doc.Get("type").Is)
	}
	switch {
	case is("content_filter", "content_policy_violation", "bio_policy", "cyber_policy", "misalignment_policy_violation"),
		is("invalid_prompt") && (strings.Contains(f.Message, "policy") || strings.Contains(f.Message, "safety")),
		is("invalid_request_error") && strings.Contains(f.Message, "content filtering policy"):
		f.Kind = Filtering
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		// A provider may quote part of a key that it refuses.
		f.Kind, f.Message = Auth, "the provider refused the key, or its use for this model"
	case status == http.StatusTooManyRequests, is("rate_limit_exceeded", "rate_limit_error"):
		f.Kind = RateLimit
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout, is("timeout_error"):
		f.Kind = Timeout
	}
	return f
}

// Fail turns the error of a request that was made with key into a Failure.
func Fail(err error, key string) *Failure {
	f := &Failure{Kind: Other}
	if e, ok := errors.AsType[*Failure](err); ok {
		*f = *e
	} else if e, ok := errors.AsType[net.Error](err); errors.Is(err, context.DeadlineExceeded) || ok && e.Timeout() {
		f.Kind, f.Message = Timeout, "no answer came in time"
	} else {
		f.Message = transport.Anonymous(err).Error()
	}
	f.Message = Redact(f.Message, key)
	return f
}

func malformed(what string) *Failure { return &Failure{Kind: Other, Message: "the answer " + what} }
