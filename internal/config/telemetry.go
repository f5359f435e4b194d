package config

import "fmt"

// Telemetry says what a gateway tells its operator's monitoring.
type Telemetry struct {
	MetricsToken  string // "" turns metrics off
	TracesURL     string // "" turns traces off
	TracesHeaders map[string]string
	LogFormat     string // text or json
}

func telemetryKind() kind[Telemetry] {
	return section(
		field("metrics_token", scalar(typed("string", "number"), parseToken), func(t *Telemetry) *string { return &t.MetricsToken },
			"Serve /metrics to whoever sends this as Authorization: Bearer."),
		field("traces_url", scalar(typed("string"), parseURL), func(t *Telemetry) *string { return &t.TracesURL },
			"Send traces to this OTLP/HTTP collector, as in http://localhost:4318."),
		field("traces_headers", mapOf(checkHeaderName, scalar(anyScalar(), parseHeaderValue)), func(t *Telemetry) *map[string]string { return &t.TracesHeaders },
			"Headers sent with each request to traces_url."),
		field("log_format", enum("log formats", "text", "json"), func(t *Telemetry) *string { return &t.LogFormat },
			"How a running gateway writes its log to standard error.").or("text"),
	)
}

func (r *reader) checkTelemetry(c *Config) {
	for name, caller := range c.Callers {
		if caller.Token != "" && caller.Token == c.Telemetry.MetricsToken {
			r.conflict("telemetry.metrics_token", fmt.Sprintf("is also the token of %q", name), "give the scraper a token of its own")
		}
	}
	if r.has("telemetry.traces_headers") && !r.given("telemetry.traces_url") {
		r.conflict("telemetry.traces_headers", "has no effect without traces_url", "name the collector")
	}
}
