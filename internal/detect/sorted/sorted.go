// Package sorted holds tables of hashes in order. A table is plain memory that never
// changes, so it can be read without a lock, written to a file and mapped from there.
package sorted

import (
	"cmp"
	"math/bits"
	"slices"
)

// An Entry is a value under a key. Keys must be spread evenly, as hashes are.
type Entry struct{ Key, Value uint64 }

// A Table is entries in the order of their keys. Those of one key are oldest first.
type Table []Entry

// Find returns the entries that have key.
func (t Table) Find(key uint64) Table {
	if len(t) == 0 {
		return nil
	}
	// Even keys tell roughly where they stand, and each guess corrects the last.
	n := uint64(len(t))
	at, _ := bits.Mul64(key, n)
	for range min(bits.Len64(n)/6, 3) {
		if have := t[at].Key; have < key {
			step, _ := bits.Mul64(key-have, n)
			at = min(at+step, n-1)
		} else {
			step, _ := bits.Mul64(have-key, n)
			at -= min(step, at)
		}
	}
	low, high := int(at), int(at)
	for step := 1; low > 0 && t[low-1].Key >= key; step *= 2 {
		low, high = max(low-step, 0), low-1
	}
	for step := 1; high < len(t) && t[high].Key < key; step *= 2 {
		low, high = high+1, min(high+step, len(t))
	}
	for low < high {
		if middle := int(uint(low+high) / 2); t[middle].Key < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	for high < len(t) && t[high].Key == key {
		high++
	}
	return t[low:high]
}

// A Rule says what a newer value does to the entries that its key has so far. It may
// change those, and reports whether the value needs an entry of its own. The outcome
// must not depend on which neighbouring tables are merged first. A nil Rule keeps all.
type Rule func(older []Entry, value uint64) (keep bool)

func (r Rule) add(t Table, e Entry) Table {
	if r == nil {
		return append(t, e)
	}
	first := len(t)
	for first > 0 && t[first-1].Key == e.Key {
		first--
	}
	if first == len(t) || r(t[first:], e.Value) {
		return append(t, e)
	}
	return t
}

// New returns the table of entries, which are oldest first.
func New(entries []Entry, rule Rule) Table {
	shift := 64 - min(bits.Len(uint(len(entries))), 18)
	ends := make([]uint32, 1<<(64-shift)+1) // of the buckets, by their keys' first bits
	for _, e := range entries {
		ends[e.Key>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	all := make(Table, len(entries))
	for _, e := range entries {
		all[ends[e.Key>>shift]] = e
		ends[e.Key>>shift]++
	}
	t, start := all[:0], uint32(0)
	for _, end := range ends {
		if end-start > mostInserted {
			slices.SortStableFunc(all[start:end], func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
		}
		start = end
	}
	insertionSort(all)
	for _, e := range all {
		if len(t) == 0 || t[len(t)-1].Key != e.Key {
			t = append(t, e)
		} else {
			t = rule.add(t, e)
		}
	}
	if 2*len(t) < len(all) {
		return slices.Clone(t)
	}
	return t
}

// mostInserted is the largest bucket that New leaves to insertionSort.
const mostInserted = 32

// insertionSort is stable, and quick where every entry is near its place.
func insertionSort(t Table) {
	for i := 1; i < len(t); i++ {
		e, at := t[i], i
		for ; at > 0 && t[at-1].Key > e.Key; at-- {
			t[at] = t[at-1]
		}
		t[at] = e
	}
}

// Merge joins tables, which are oldest first, and gives the result to emit in pieces
// of bounded size. emit must not keep a piece.
func Merge(tables []Table, rule Rule, emit func(Table)) {
	const pieceSize = 2048
	tables = slices.Clone(tables)
	var piece Table
	var buffers [2]Table // each merge reads one and fills the other
	for more := true; more; emit(piece) {
		// A piece ends at the lowest key that leaves no table with too much to give.
		limit := ^uint64(0)
		for _, t := range tables {
			if len(t) > pieceSize {
				limit = min(limit, t[pieceSize].Key)
			}
		}
		piece, more = nil, false
		for i, t := range slices.Backward(tables) { // the newer tables are the smaller
			end, _ := slices.BinarySearchFunc(t, limit, func(e Entry, limit uint64) int { return cmp.Or(cmp.Compare(e.Key, limit), -1) })
			tables[i], more = t[end:], more || end < len(t)
			if len(piece) == 0 {
				piece = t[:end]
			} else {
				piece = mergeTwo(buffers[0][:0], t[:end], piece, rule)
				buffers[0], buffers[1] = buffers[1], piece
			}
		}
	}
}

func mergeTwo(out, older, newer Table, rule Rule) Table {
	out = slices.Grow(out, len(older)+len(newer))
	i, j := 0, 0
	for i < len(older) && j < len(newer) {
		a, b := older[i], newer[j]
		if a.Key == b.Key { // the only case for the rule, since each table obeys it already
			for ; i < len(older) && older[i].Key == a.Key; i++ {
				out = append(out, older[i])
			}
			for ; j < len(newer) && newer[j].Key == a.Key; j++ {
				out = rule.add(out, newer[j])
			}
			continue
		}
		// Which key is lower is a toss-up, so it is chosen without a branch.
		_, lower := bits.Sub64(a.Key, b.Key, 0)
		out = append(out, Entry{b.Key ^ (a.Key^b.Key)&-lower, b.Value ^ (a.Value^b.Value)&-lower})
		i, j = i+int(lower), j+1-int(lower)
	}
	return append(append(out, older[i:]...), newer[j:]...)
}
