package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// flushTimeout is how long Close waits for the collector.
const flushTimeout = 3 * time.Second

// Traces sends one span for each message to a collector. It never holds a
// message up: spans that do not fit its queue are dropped. It is safe for
// concurrent use.
type Traces struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
}

// NewTraces returns Traces for the OTLP/HTTP collector at address.
func NewTraces(ctx context.Context, address string, headers map[string]string, log *slog.Logger) (*Traces, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("start tracing: %w", err)
	}
	if strings.Trim(target.Path, "/") == "" {
		target.Path = "/v1/traces"
	}
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(target.String()), otlptracehttp.WithHeaders(headers))
	if err != nil {
		return nil, fmt.Errorf("start tracing: %w", err)
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "crosswire")), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("start tracing: OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(logged{exporter, log}), sdktrace.WithResource(service))
	return &Traces{provider, provider.Tracer("crosswire")}, nil
}

// logged keeps an exporter's errors from the SDK's global handler, which writes
// past the gateway's log.
type logged struct {
	sdktrace.SpanExporter
	log *slog.Logger
}

func (l logged) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if err := l.SpanExporter.ExportSpans(ctx, spans); err != nil {
		l.log.WarnContext(ctx, "spans not delivered", "spans", len(spans), "error", err)
	}
	return nil
}

// Close sends the spans that wait.
func (t *Traces) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	return t.provider.Shutdown(ctx)
}

// An exchange holds the parent of the spans of one HTTP request, since a reply
// names none. It is nil once the request is over: a session outlives that.
type exchange struct {
	parent atomic.Pointer[trace.SpanContext]
}

type exchangeKey struct{}

// Follow puts the messages that r gives rise to in one trace, until done is called.
func (t *Traces) Follow(r *http.Request) (_ *http.Request, done func()) {
	x, parent := new(exchange), readParent(r.Header.Get("Traceparent"))
	x.parent.Store(&parent)
	return r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x)), func() { x.parent.Store(nil) }
}

// readParent leaves tracestate and baggage alone: they are free text.
func readParent(traceparent string) trace.SpanContext {
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent}))
}

// Span reports the message m, whose event is e.
func (t *Traces) Span(ctx context.Context, m *message.Message, e *ledger.Event, began time.Time) {
	x, ok := ctx.Value(exchangeKey{}).(*exchange)
	if !ok {
		x = new(exchange)
	}
	var parent trace.SpanContext
	if m.Direction == message.Request { // MCP has its trace context in the body
		parent = readParent(m.Body.Get("params", "_meta", "traceparent").Str())
	}
	// Behind a bridge, the caller's traceparent is in ctx. For other MCP messages ctx
	// is not used, since a session's context may still hold an earlier request's.
	if sent := message.TraceOf(ctx); len(sent) > 0 && sent[0].Name == "traceparent" && !parent.IsValid() && (m.Protocol != "mcp" || m.Losses != nil) {
		parent = readParent(sent[0].Value)
	}
	known := x.parent.Load()
	if !parent.IsValid() && known != nil {
		parent = *known
	}
	_, span := t.tracer.Start(trace.ContextWithSpanContext(context.Background(), parent), e.Protocol+" "+string(e.Direction), trace.WithTimestamp(began))
	defer span.End()
	if !parent.IsValid() {
		parent = span.SpanContext()
	}
	if known != nil {
		x.parent.CompareAndSwap(known, &parent)
	}
	if span.IsRecording() {
		describe(span, e)
	}
}

func describe(span trace.Span, e *ledger.Event) {
	for _, pair := range [][2]string{
		{"event", e.ID}, {"caller", e.Caller}, {"peer", e.Peer}, {"method", e.Method}, {"tool", e.Tool}, {"action", string(e.Action)}, {"rule", e.Rule},
	} {
		if pair[1] != "" { // protobuf refuses a whole batch for one string that is not UTF-8
			span.SetAttributes(attribute.String("crosswire."+pair[0], strings.ToValidUTF8(pair[1], "\ufffd")))
		}
	}
	var kinds []string
	for _, f := range e.Findings {
		kinds = append(kinds, string(f.Kind))
	}
	span.SetAttributes(attribute.Int("crosswire.bytes", e.Bytes), attribute.Bool("crosswire.observed", e.Observed), attribute.StringSlice("crosswire.findings", kinds))
	if e.Action == message.Failed {
		span.SetStatus(codes.Error, "not delivered")
	}
}
