package config

import (
	"testing"
	"time"
)

func TestRatesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, per := range map[string]time.Duration{
		"100/min": time.Minute, "100/m": time.Minute, "100 per Minute": time.Minute, "100 / s": time.Second, "100/sec": time.Second,
		"100/hr": time.Hour, "100/hour": time.Hour, "100/day": 24 * time.Hour, "100/15m": 15 * time.Minute,
	} {
		equal(t, mustParse(t, "callers: {a: {token: t, rate_limit: "+text+"}}").Callers["a"].RateLimit, Rate{100, per})
	}
}
