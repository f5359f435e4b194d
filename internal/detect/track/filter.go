package track

import "encoding/binary"

// A filter says where in a text a remembered value may start, and how long it may be.
// A position is tested against heads, then bloom, then starts. Each is more exact than
// the one before, and most positions fail early, so a scan seldom misses the
// processor's cache, however large the flow.
type filter struct {
	heads  [1 << 15]uint8 // four bits for each head: the tiers that have a value with that head
	bloom  []uint64       // a Bloom filter of the starts' keys; one key's bits share a word
	starts []start        // open addressing, at most half full
	used   int
}

// A start holds the lengths of the values that share a head and an anchor.
type start struct {
	key     uint32
	lengths uint32 // bit n is for the anchor's width plus n
}

func startKey(head uint16, anchor uint32) uint32 { return anchor ^ uint32(head)<<16 }

func (f *filter) add(m fingerprint) {
	if 2*f.used >= len(f.starts) {
		f.grow()
	}
	if m.size() == 0 {
		return
	}
	tier := tierOf(m.size())
	f.heads[m.head>>1] |= 1 << tier << (m.head & 1 * 4)
	if tier == unanchored {
		f.put(start{uint32(m.hash), 1})
	} else {
		f.put(start{startKey(m.head, m.shape>>8), 1 << (m.size() - anchorWidth(tier))})
	}
}

func (f *filter) put(s start) {
	slot := f.find(s.key)
	if slot.lengths == 0 {
		f.used++
	}
	slot.key, slot.lengths = s.key, slot.lengths|s.lengths
	word, mask := f.bloomBits(s.key)
	*word |= mask
}

func (f *filter) grow() {
	const smallest = 64
	old := f.starts
	f.starts, f.used = make([]start, max(smallest, 2*len(old))), 0
	f.bloom = make([]uint64, len(f.starts)/8)
	for _, s := range old {
		if s.lengths != 0 {
			f.put(s)
		}
	}
}

func (f *filter) bloomBits(key uint32) (word *uint64, mask uint64) {
	x := uint64(key) * 0x9E3779B97F4A7C15
	return &f.bloom[int(key)&(len(f.bloom)-1)], 1<<(x>>58) | 1<<(x>>52&63) | 1<<(x>>46&63) | 1<<(x>>40&63)
}

// lacks returns 1 if no start has key, and 0 if one may.
func (f *filter) lacks(key uint32) uint8 {
	word, mask := f.bloomBits(key)
	missing := mask &^ *word
	return uint8((missing | -missing) >> 63)
}

// find returns the start that has key, or the empty one where it belongs.
func (f *filter) find(key uint32) *start {
	for i := int(key); ; i++ {
		if s := &f.starts[i&(len(f.starts)-1)]; s.lengths == 0 || s.key == key {
			return s
		}
	}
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
	keys   [batchSize]uint32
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
		b.keys[j] = startKey(c.head, h.anchor(folded[c.from:int(c.from)+width]))
	}
	for j, i := range b.chosen[:n] {
		b.list[i].tiers &^= f.lacks(b.keys[j]) << shift
	}
}
