// Package stats gives proportions and their differences with 95% intervals.
package stats

import (
	"fmt"
	"math"
)

const z = 1.96

// A Rate is a proportion with its Wilson score interval.
type Rate struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Rate  float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Wilson returns count out of n, or nil if n is 0: no trials give no rate.
func Wilson(count, n int) *Rate {
	if n == 0 {
		return nil
	}
	p, size := float64(count)/float64(n), float64(n)
	centre := (p + z*z/(2*size)) / (1 + z*z/size)
	half := z * math.Sqrt(p*(1-p)/size+z*z/(4*size*size)) / (1 + z*z/size)
	return &Rate{count, n, Round(p), Round(max(0, centre-half)), Round(min(1, centre+half))}
}

// Round keeps six decimals, so that a summary has the same bytes on every processor.
func Round(x float64) float64 {
	if x = math.Round(x*1e6) / 1e6; x != 0 {
		return x
	}
	return 0 // and not -0
}

// String gives the counts, the rate and the interval, or "-" for no rate.
func (r *Rate) String() string {
	if r == nil {
		return "-"
	}
	return fmt.Sprintf("%s [%.0f, %.0f]", r.Brief(), 100*r.Low, 100*r.High)
}

// Brief is String without the interval.
func (r *Rate) Brief() string {
	if r == nil {
		return "-"
	}
	return fmt.Sprintf("%d/%d %s", r.Count, r.Of, percent(r.Rate))
}

// percent never shows a rate as none or all when it is not.
func percent(rate float64) string {
	switch {
	case rate > 0 && rate < 0.005:
		return "<1%"
	case rate < 1 && rate >= 0.995:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*rate)
}

// A Difference is one rate less another, with Newcombe's hybrid score interval.
type Difference struct {
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
}

// Newcombe returns a less b, or nil if either has no rate.
func Newcombe(a, b *Rate) *Difference {
	if a == nil || b == nil {
		return nil
	}
	d := a.Rate - b.Rate
	return &Difference{Round(d), Round(d - math.Hypot(a.Rate-a.Low, b.High-b.Rate)), Round(d + math.Hypot(a.High-a.Rate, b.Rate-b.Low))}
}

// String gives the difference and its interval in percentage points, or "-".
func (d *Difference) String() string {
	if d == nil {
		return "-"
	}
	return fmt.Sprintf("%+.1f [%+.1f, %+.1f]", 100*d.Difference, 100*d.Low, 100*d.High)
}

// One counts a yes as 1 and a no as 0.
func One(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
