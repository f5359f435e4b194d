package message

import (
	"context"
	"strings"
)

// maxTraceValue is W3C's limit for baggage, the longest of the three.
const maxTraceValue = 8192

type traceKey struct{}

// WithTrace returns ctx with the W3C trace context that get finds, in the place of
// any earlier one. It leaves out a value that could not be a header's.
func WithTrace(ctx context.Context, get func(name string) string) context.Context {
	var trace []Header
	for _, name := range []string{"traceparent", "tracestate", "baggage"} {
		value := get(name)
		if value != "" && len(value) <= maxTraceValue && !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }) {
			trace = append(trace, Header{name, value})
		}
	}
	return context.WithValue(ctx, traceKey{}, trace)
}

// TraceOf returns the trace context of the request that ctx serves. It is the
// caller's text, and may be sent only in a Message that passes the gate.
func TraceOf(ctx context.Context) []Header {
	trace, _ := ctx.Value(traceKey{}).([]Header)
	return trace
}
