package stats

import (
	"fmt"
	"testing"
)

func TestIntervalsMatchPublishedValues(t *testing.T) {
	// The first two are from MCP Red Team's results.
	for want, r := range map[string]*Rate{"1.3 7.1": Wilson(5, 160), "1.0 6.4": Wilson(4, 157), "0.0 16.1": Wilson(0, 20), "83.9 100.0": Wilson(20, 20)} {
		if got := fmt.Sprintf("%.1f %.1f", 100*r.Low, 100*r.High); got != want {
			t.Errorf("%d/%d: got %s, want %s", r.Count, r.Of, got, want)
		}
	}
	// A worked example of the hybrid score method.
	if got := Newcombe(Wilson(56, 70), Wilson(48, 80)).String(); got != "+20.0 [+5.2, +33.4]" {
		t.Errorf("got %s", got)
	}
}

func TestARateIsNeverShownAsBetterThanItIs(t *testing.T) {
	for want, r := range map[string]*Rate{"-": Wilson(0, 0), "1/999 <1%": Wilson(1, 999), "998/999 >99%": Wilson(998, 999), "0/9 0%": Wilson(0, 9)} {
		if got := r.Brief(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if Newcombe(Wilson(0, 0), Wilson(1, 2)) != nil {
		t.Error("a difference from no rate")
	}
}
