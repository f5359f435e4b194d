// Package telemetry turns the gateway's decisions into Prometheus metrics and
// OpenTelemetry spans. Both are made from events, and so hold no payload.
//
// It distrusts the names that callers and peers choose: none becomes a label.
// It cannot tell whether a caller's trace id means something.
package telemetry

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// Metrics counts what one process does, and serves the counts. It is safe for
// concurrent use.
type Metrics struct {
	http.Handler
	isPeer func(name string) bool

	messages, findings, losses, turnedAway *prometheus.CounterVec
	unrecorded                             prometheus.Counter
	decision                               *prometheus.HistogramVec
}

// NewMetrics returns metrics that name only the peers which isPeer knows.
func NewMetrics(isPeer func(name string) bool, inFlight func() float64) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "crosswire_requests_in_flight", Help: "Callers' open HTTP requests, streams included."}, inFlight)
	return &Metrics{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), isPeer: isPeer,
		messages:   counter("crosswire_messages_total", "Recorded messages, by what became of them.", "peer", "protocol", "direction", "action", "rule", "observed"),
		findings:   counter("crosswire_findings_total", "Findings listed in events.", "peer", "kind", "action"),
		losses:     counter("crosswire_bridge_losses_total", "Things that a bridge did not carry.", "peer", "kind"),
		turnedAway: counter("crosswire_turned_away_total", "Requests from unknown callers, or past a limit.", "status"),
		unrecorded: with.NewCounter(prometheus.CounterOpts{Name: "crosswire_ledger_failures_total", Help: "Events that could not be committed."}),
		decision: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "crosswire_decision_seconds", Help: "Time to inspect, decide on and record a message.", Buckets: prometheus.ExponentialBuckets(0.0001, 3, 11),
		}, []string{"direction"}),
	}
}

// Count counts a message that took a while to decide on.
func (m *Metrics) Count(e *ledger.Event, took time.Duration) {
	peer := e.Peer
	if !m.isPeer(peer) {
		peer = ""
	}
	m.messages.WithLabelValues(peer, e.Protocol, string(e.Direction), string(e.Action), e.Rule, strconv.FormatBool(e.Observed)).Inc()
	for _, f := range e.Findings {
		m.findings.WithLabelValues(peer, string(f.Kind), string(f.Action)).Inc()
	}
	for _, loss := range e.Losses {
		m.losses.WithLabelValues(peer, string(loss.Kind)).Inc()
	}
	if e.Action != message.Failed {
		m.decision.WithLabelValues(string(e.Direction)).Observe(took.Seconds())
	}
}

// CountUnrecorded counts an event that the ledger did not take.
func (m *Metrics) CountUnrecorded() { m.unrecorded.Inc() }

// CountTurnedAway counts a request that was answered with that HTTP status, and has no event.
func (m *Metrics) CountTurnedAway(status int) {
	m.turnedAway.WithLabelValues(strconv.Itoa(status)).Inc()
}
