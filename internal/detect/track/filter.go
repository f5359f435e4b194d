package track

import "encoding/binary"

// A filter says where in a text a print may start, and how long it may be. Its
// first stage fits the processor's nearest cache, whatever the flow's size, and
// rules out most places; its second is all but exact.
type filter struct {
	heads  [1 << 15]uint8 // by head, four bits each: the tiers that have a print with it
	starts []start        // open addressing, at most half full
	used   int
}

// A start holds the lengths of the prints that share a head and an anchor.
type start struct {
	key     uint32
	lengths uint32 // bit n is for the anchor's width plus n
}

func startKey(head uint16, anchor uint32) uint32 { return anchor ^ uint32(head)<<16 }

func (f *filter) add(m mark) {
	if m.size() == 0 {
		return
	}
	tier := tierOf(m.size())
	f.heads[m.head>>1] |= 1 << tier << (m.head & 1 * 4)
	if tier == unanchored {
		return
	}
	if 2*f.used >= len(f.starts) {
		f.grow()
	}
	key := startKey(m.head, m.shape>>8)
	s := f.find(key)
	if s.lengths == 0 {
		f.used++
	}
	s.key, s.lengths = key, s.lengths|1<<(m.size()-anchorWidth(tier))
}

func (f *filter) grow() {
	const smallest = 64
	old := f.starts
	f.starts = make([]start, max(smallest, 2*len(old)))
	for _, s := range old {
		if s.lengths != 0 {
			*f.find(s.key) = s
		}
	}
}

// find returns the start that has key, or the empty one where it belongs.
func (f *filter) find(key uint32) *start {
	for i := int(key); ; i++ {
		if s := &f.starts[i&(len(f.starts)-1)]; s.lengths == 0 || s.key == key {
			return s
		}
	}
}

// tiers returns a set, in its low four bits, of the tiers that have a print with that head.
func (f *filter) tiers(head uint16) uint8 { return f.heads[head>>1] >> (head & 1 * 4) }

// A candidate is a place where prints of some tiers may start.
type candidate struct {
	from  int32
	head  uint16
	tiers uint8
}

// candidates fills out with those among the first len(out) places of folded
// from offset from on. It has no branch that depends on the text.
func (f *filter) candidates(out []candidate, folded []byte, from int) []candidate {
	n := 0
	for end := min(from+len(out), len(folded)-anchorSize+1); from < end; from++ {
		head := headOf(binary.LittleEndian.Uint32(folded[from : from+4]))
		tiers := f.tiers(head) & (1<<unanchored - 1)
		out[n] = candidate{int32(from), head, tiers}
		n += int(tiers+7) >> 3
	}
	return out[:n]
}
