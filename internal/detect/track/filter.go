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

// A candidate is an offset in a batch at which a value may start. From its lowest bit it
// holds the tiers that the value may be of (8 bits), the offset (8) and the head (16).
type candidate uint32

func (c candidate) tiers() uint8 { return uint8(c) }
func (c candidate) offset() int  { return int(uint8(c >> 8)) }
func (c candidate) head() uint16 { return uint16(c >> 16) }

// A batch is the memory in which candidates works on batchSize offsets.
type batch struct {
	text   [batchSize + maxPrint]byte // from the first offset on; past the text's end it means nothing
	list   [batchSize]candidate
	chosen [batchSize]uint8 // places in list
	keys   [batchSize]uint64
	absent [batchSize]uint8 // 1 while no layer may have the key
}

const batchSize = 256

// anchoredTiers takes a byte of heads, with a head's lowest bit above it, to the tiers
// with an anchor that this head has.
var anchoredTiers = func() (table [512]uint8) {
	for i := range table {
		table[i] = uint8(i) >> (i >> 8 * 4) & (1<<unanchored - 1)
	}
	return table
}()

// candidates returns the candidates among the first batchSize offsets of folded. One
// may be of a tier whose anchor runs past the end. Its loops do not branch on what they
// find, which lets the processor overlap their reads of memory.
func (f *filter) candidates(b *batch, h *Hasher, folded []byte) []candidate {
	list := b.byHead(f.heads, min(copy(b.text[:], folded)-anchorSize+1, batchSize))
	if len(list) == 0 {
		return nil
	}
	for tier := range unanchored {
		f.sift(b, list, h, tier)
	}
	n := 0
	for _, c := range list {
		b.list[uint8(n)] = c
		n += int(c&7+7) >> 3
	}
	return list[:n]
}

// byHead lists those of the first size offsets at which a known head stands.
func (b *batch) byHead(heads *[headsSize]uint8, size int) []candidate {
	n := uint32(0)
	for i := range min(size, batchSize) {
		head := uint32(headOf(binary.LittleEndian.Uint32(b.text[i : i+4])))
		tiers := uint32(anchoredTiers[head&1<<8|uint32(heads[head>>1])])
		b.list[uint8(n)] = candidate(head<<16 | uint32(i)<<8 | tiers)
		n += (tiers + 7) >> 3
	}
	return b.list[:n]
}

// sift clears a tier's bit in each candidate whose anchor belongs to no value of that
// tier.
func (f *filter) sift(b *batch, list []candidate, h *Hasher, tier int) {
	width, shift := anchorWidth(tier), tier&3
	n := 0
	for i, c := range list {
		b.chosen[uint8(n)] = uint8(i)
		n += int(c >> shift & 1)
	}
	for j, i := range b.chosen[:n] {
		c := b.list[i]
		b.keys[j], b.absent[j] = startKey(c.head(), h.anchor(b.text[c.offset():][:width])), 1
	}
	for l := range f.layers {
		bloom := f.layers[l].Bloom
		for j, key := range b.keys[:n] {
			b.absent[j] &= bloom.lacks(key)
		}
	}
	for j, i := range b.chosen[:n] {
		b.list[i] &^= candidate(b.absent[j]) << shift
	}
}
