package identity

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"crosswire/internal/config"
)

func TestARateRefillsAndSaysWhenToRetry(t *testing.T) {
	var l Limiter
	now, limit := time.Unix(0, 0), config.Rate{Requests: 2, Per: time.Minute}
	for i, step := range []struct {
		name       string
		wait, want time.Duration
	}{
		{"ann", 0, 0}, {"ann", 0, 0}, {"ann", 0, 30 * time.Second}, {"bob", 0, 0},
		{"ann", 20 * time.Second, 10 * time.Second}, {"ann", 10 * time.Second, 0}, {"ann", 0, 30 * time.Second},
	} {
		now = now.Add(step.wait)
		refusal := l.Admit(step.name, limit, now)
		if (refusal == nil) != (step.want == 0) || refusal != nil && refusal.RetryAfter.Round(time.Millisecond) != step.want {
			t.Errorf("step %d: %+v", i, refusal)
		}
	}
}

func TestAFloodOfRefusalsIsCountedAndHidesNoOtherKind(t *testing.T) {
	var j Journal
	var out strings.Builder
	log, now := slog.New(slog.NewTextHandler(&out, nil)), time.Unix(0, 0)
	for range 1000 {
		j.Note(log, &Refusal{Kind: kindToken}, "", now)
	}
	j.Note(log, &Refusal{Kind: "replay"}, "", now)
	j.Note(log, &Refusal{Kind: kindToken}, "", now.Add(time.Minute))
	if got := out.String(); strings.Count(got, "\n") != 7 || !strings.Contains(got, "kind=replay") || !strings.Contains(got, "unlogged=995") {
		t.Error(got)
	}
}
