//go:build unix

// Package cputime lets benchmarks report processor time.
package cputime

import (
	"syscall"
	"testing"
	"time"
)

// Measure reports the process's CPU time, which a busy machine disturbs less than the clock.
func Measure(b *testing.B, size int, step func(n int)) {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	start := used()
	for n := 0; b.Loop(); n++ {
		step(n)
	}
	micros := float64((used() - start).Microseconds()) / float64(b.N)
	b.ReportMetric(micros, "cpu-µs/op")
	if size > 0 {
		b.ReportMetric(float64(size)/micros, "cpu-MB/s")
	}
}
