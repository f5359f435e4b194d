package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets, after each collection, how much garbage may gather before the
// next. Go's default is as much as is live, which would double what a large message
// takes. A large heap is mostly bytes and indexes without pointers, so it is cheap to
// collect more often. A small heap is collected less often, or it would be every few
// dozen calls.
func paceCollector() {
	const slack, leastPercent, mostPercent = 24 << 20, 15, 400
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*slack/(live[0].Value.Uint64()+1), leastPercent), mostPercent)))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
