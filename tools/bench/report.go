//go:build linux

package main

import (
	"encoding/json"
	"fmt"
)

// A comparison holds one workload's figures, in milliseconds per call.
type comparison struct {
	Case    string  `json:"case"`
	Calls   int     `json:"calls"`
	Bare    float64 `json:"bare_cpu_ms"`
	Floor   float64 `json:"floor_cpu_ms"`
	Gateway float64 `json:"gateway_cpu_ms"`
	Ratio   float64 `json:"times_floor"`
	// The latencies are medians on the clock, with every connection busy.
	DirectLatency  float64 `json:"direct_latency_ms"`
	GatewayLatency float64 `json:"gateway_latency_ms"`
	PeakMB         float64 `json:"gateway_peak_mb"`
}

func (c comparison) String() string {
	return fmt.Sprintf("%-22s %6d %8.3f %8.3f %9.3f %6.1f× %10.1f %10.1f %8.0f",
		c.Case, c.Calls, c.Bare, c.Floor, c.Gateway, c.Ratio, c.DirectLatency, c.GatewayLatency, c.PeakMB)
}

// A figure is a measurement of the gateway alone.
type figure struct {
	Case  string  `json:"case"`
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

func (f figure) String() string { return fmt.Sprintf("%-26s %6.0f %s", f.Case, f.Value, f.Unit) }

// A bounded is what one awkward message took.
type bounded struct {
	Case    string  `json:"case"`
	CPU     float64 `json:"cpu_ms"`
	PeakMB  float64 `json:"peak_mb"`
	BoundMB float64 `json:"bound_mb"`
	Outcome string  `json:"outcome"`
}

func (r bounded) String() string {
	verdict := "within"
	if r.PeakMB > r.BoundMB {
		verdict = "OVER"
	}
	return fmt.Sprintf("%-26s %6.0f ms of CPU %5.0f MB, %-6s %.0f  %s", r.Case, r.CPU, r.PeakMB, verdict, r.BoundMB, r.Outcome)
}

func (b *bench) print(row fmt.Stringer) {
	b.rows++
	if b.json {
		line, _ := json.Marshal(row) // only strings and finite numbers
		fmt.Printf("%s\n", line)
		return
	}
	if _, ok := row.(comparison); ok && b.rows == 1 {
		fmt.Printf("%29s %-35s %-21s %8s\n", "", "    CPU per call, ms", "   median latency, ms", "peak")
		fmt.Printf("%-22s %6s %8s %8s %9s %7s %10s %10s %8s\n", "case", "calls", "bare", "floor", "gateway", "÷ floor", "direct", "gateway", "MB")
	}
	fmt.Println(row)
}
