package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"crosswire/internal/config"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
	"crosswire/internal/server/telemetry"
)

// monitoring is what a server tells its operator's tools. A part that is off is nil.
type monitoring struct {
	metrics *telemetry.Metrics
	traces  *telemetry.Traces

	probing sync.Mutex
	probed  time.Time
	failure error // of the last probe
}

func (s *Server) startMonitoring(ctx context.Context, c config.Telemetry) (err error) {
	if !s.options.Monitored {
		return nil
	}
	if c.MetricsToken != "" {
		s.monitoring.metrics = telemetry.NewMetrics(s.isPeer, s.requestsInFlight)
	}
	if c.TracesURL != "" {
		s.monitoring.traces, err = telemetry.NewTraces(ctx, c.TracesURL, c.TracesHeaders, s.log)
	}
	return err
}

func (s *Server) stopMonitoring() {
	if traces := s.monitoring.traces; traces != nil {
		if err := traces.Close(); err != nil {
			s.log.Warn("the last spans were not delivered", "error", err)
		}
	}
}

// watch is the gateway's Watcher.
func (m *monitoring) watch(ctx context.Context, about *message.Message, e *ledger.Event, began time.Time) {
	switch {
	case m.metrics == nil:
	case e == nil:
		m.metrics.CountUnrecorded()
	default:
		m.metrics.Count(e, time.Since(began))
	}
	if m.traces != nil && e != nil {
		m.traces.Span(ctx, about, e, began)
	}
}

func (s *Server) isPeer(name string) bool {
	c := s.current.Load().config
	_, server := c.Servers[name]
	_, agent := c.Agents[name]
	return server || agent
}

func (s *Server) requestsInFlight() (sum float64) {
	for _, count := range s.inFlight.Range {
		sum += float64(count.(*atomic.Int64).Load())
	}
	return sum
}

// serveMetrics wants a token even on loopback, where the callers are: the
// counts would tell one caller what the others do.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if s.monitoring.metrics == nil {
		http.Error(w, "metrics are off; set telemetry.metrics_token", http.StatusNotFound)
		return
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.current.Load().config.Telemetry.MetricsToken))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		w.Header().Set("WWW-Authenticate", `Bearer realm="crosswire metrics"`)
		http.Error(w, "send telemetry.metrics_token as Authorization: Bearer", http.StatusUnauthorized)
		return
	}
	s.monitoring.metrics.ServeHTTP(w, r)
}

func (s *Server) serveReadiness(w http.ResponseWriter) {
	switch err := s.probeLedger(); {
	case s.draining.Err() != nil:
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case errors.Is(err, ledger.ErrGone):
		http.Error(w, "the state was deleted or replaced: restart the gateway", http.StatusServiceUnavailable)
	case err != nil:
		http.Error(w, "the ledger cannot be written", http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, "ready\n")
	}
}

// probeLedger tests the ledger with a commit. The request needs no credential, so
// the result is reused for a second.
func (s *Server) probeLedger() error {
	m := &s.monitoring
	m.probing.Lock()
	defer m.probing.Unlock()
	if time.Since(m.probed) < time.Second || s.draining.Err() != nil {
		return m.failure
	}
	ctx, cancel := context.WithTimeout(s.draining, 5*time.Second)
	defer cancel()
	err := s.ledger.Probe(ctx)
	if err != nil && m.failure == nil {
		s.log.Error("not ready", "error", err)
	}
	m.probed, m.failure = time.Now(), err
	return err
}
