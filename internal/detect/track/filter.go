package track

import (
	"encoding/binary"
	"math/bits"

	"crosswire/internal/detect/sorted"
)

// A filter says where in a text a remembered value may start, and how long it may be.
// A position is tested against heads, then each layer's Bloom, then its Starts. Each is more exact than
// the one before, and most positions fail early, so a scan seldom misses the
// processor's cache, however large the flow.
type filter struct {
	heads  *[headsSize]uint8 // four bits for each head: the tiers that have a value with that head
	layers []Layer           // those that have starts
}

const headsSize = 1 << 15

// startKey stands for the values that share a head and an anchor. In Starts it leads to
// their lengths, where bit n is for the anchor's width plus n.
func startKey(head uint16, anchor uint32) uint64 { return spread(anchor ^ uint32(head)<<16) }

func spread(key uint32) uint64 { return uint64(key) * 0x9E3779B97F4A7C15 }

// startOf returns m's entry in Starts, and notes its head.
func startOf(m fingerprint, heads []uint8) sorted.Entry {
	tier := tierOf(m.size())
	if heads[m.head>>1] |= 1 << tier << (m.head & 1 * 4); tier == unanchored {
		return sorted.Entry{Key: spread(uint32(m.hash)), Value: 1}
	}
	return sorted.Entry{Key: startKey(m.head, m.shape>>8), Value: 1 << (m.size() - anchorWidth(tier))}
}

// MergeStarts is the sorted.Rule of a Layer's Starts.
func MergeStarts(older []sorted.Entry, lengths uint64) bool {
	older[0].Value |= lengths
	return false
}

// A Bloom is a Bloom filter of a Layer's Starts. One key's bits share a word.
type Bloom []uint64

// NewBloom returns an empty Bloom with room for that many starts.
func NewBloom(starts int) Bloom { return make(Bloom, (starts+2)/3) }

// Add adds starts.
func (b Bloom) Add(starts sorted.Table) {
	for _, e := range starts {
		word, mask := b.bits(e.Key)
		*word |= mask
	}
}

func (b Bloom) bits(key uint64) (word *uint64, mask uint64) {
	at, _ := bits.Mul64(key, uint64(len(b)))
	return &b[at], 1<<(key>>14&63) | 1<<(key>>20&63) | 1<<(key>>26&63) | 1<<(key>>32&63)
}

// lacks returns 1 if no start has key, and 0 if one may.
func (b Bloom) lacks(key uint64) uint8 {
	word, mask := b.bits(key)
	missing := mask &^ *word
	return uint8((missing | -missing) >> 63)
}

// lengths returns the lengths that go with a start's key, or 0.
func (f *filter) lengths(key uint64) (lengths uint32) {
	for i := range f.layers {
		if l := &f.layers[i]; l.Bloom.lacks(key) == 0 {
			for _, e := range l.Starts.Find(key) {
				lengths |= uint32(e.Value)
			}
		}
	}
	return lengths
}

// tiers returns the tiers that have a value with that head, one in each of its low
// four bits.
func (f *filter) tiers(head uint16) uint8 { return f.heads[head>>1] >> (head & 1 * 4) }

// A candidate is an offset in a folded text at which a value of one of these tiers may
// start.
type candidate struct {
	from  int32
	head  uint16
	tiers uint8
}

// A batch is the memory in which candidates works on batchSize offsets.
type batch struct {
	list   [batchSize]candidate
	chosen [batchSize]uint8 // places in list
	keys   [batchSize]uint64
	absent [batchSize]uint8 // 1 while no layer may have the key
}

const batchSize = 256

// candidates returns the candidates among the batchSize offsets of folded that begin
// at from. Its loops do not branch on what they find, which lets the processor overlap
// their reads of memory.
func (f *filter) candidates(b *batch, h *Hasher, folded []byte, from int) []candidate {
	n := 0
	for end := min(from+batchSize, len(folded)-anchorSize+1); from < end; from++ {
		head := headOf(binary.LittleEndian.Uint32(folded[from : from+4]))
		tiers := f.tiers(head) & (1<<unanchored - 1)
		b.list[uint8(n)] = candidate{int32(from), head, tiers}
		n += int(tiers+7) >> 3
	}
	list := b.list[:n]
	for tier := range unanchored {
		f.sift(b, list, h, folded, tier)
	}
	n = 0
	for _, c := range list {
		list[n] = c
		n += int(c.tiers+7) >> 3
	}
	return list[:n]
}

// sift clears a tier's bit in each candidate whose anchor belongs to no value of that
// tier.
func (f *filter) sift(b *batch, list []candidate, h *Hasher, folded []byte, tier int) {
	width, shift := anchorWidth(tier), tier&3
	for len(list) > 0 && int(list[len(list)-1].from)+width > len(folded) {
		list[len(list)-1].tiers &^= 1 << shift
		list = list[:len(list)-1]
	}
	n := 0
	for i := range list {
		b.chosen[uint8(n)] = uint8(i)
		n += int(list[i].tiers >> shift & 1)
	}
	for j, i := range b.chosen[:n] {
		c := &b.list[i]
		b.keys[j], b.absent[j] = startKey(c.head, h.anchor(folded[c.from:int(c.from)+width])), 1
	}
	for l := range f.layers {
		bloom := f.layers[l].Bloom
		for j, key := range b.keys[:n] {
			b.absent[j] &= bloom.lacks(key)
		}
	}
	for j, i := range b.chosen[:n] {
		b.list[i].tiers &^= b.absent[j] << shift
	}
}
