package sorted

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func distinct(older []Entry, value uint64) bool {
	return !slices.ContainsFunc(older, func(e Entry) bool { return e.Value == value })
}

// agreesWithAMap builds tables of those sizes, merges them, and looks up every key.
func agreesWithAMap(t *testing.T, seed uint64, keyBits uint8, sizes ...uint16) {
	r, want := rand.New(rand.NewPCG(seed, 1)), map[uint64][]Entry{}
	var tables []Table
	for _, size := range sizes {
		entries := make([]Entry, size)
		for i := range entries {
			key := r.Uint64() >> (keyBits % 64)
			if seed%2 == 0 { // otherwise the keys crowd at the low end, which may only cost time
				key *= 0x9E3779B97F4A7C15
			}
			if entries[i] = (Entry{key, r.Uint64N(3)}); distinct(want[key], entries[i].Value) {
				want[key] = append(want[key], entries[i])
			}
		}
		tables = append(tables, New(entries, distinct))
	}
	var merged Table
	Merge(tables, distinct, func(piece Table) { merged = append(merged, piece...) })
	total := 0
	for key, entries := range want {
		if total += len(entries); !slices.Equal(merged.Find(key), entries) || len(merged.Find(key+1)) != len(want[key+1]) {
			t.Fatalf("key %x: got %v, want %v", key, merged.Find(key), entries)
		}
	}
	if total != len(merged) || len(merged.Find(^uint64(0))) != len(want[^uint64(0)]) {
		t.Errorf("%d entries, want %d", len(merged), total)
	}
}

func FuzzTablesAgreeWithAMap(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed, uint8(seed*6), uint16(seed*seed*90), uint16(seed%3*2500), uint16(seed))
	}
	f.Fuzz(func(t *testing.T, seed uint64, keyBits uint8, a, b, c uint16) {
		agreesWithAMap(t, seed, keyBits, a, b, c)
	})
}
