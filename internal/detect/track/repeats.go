package track

import "slices"

// A hashSet is an exact set of hashes. It must be exact, or whether a value counts as
// a repeat would depend on the state's key, and so would verdicts.
type hashSet struct {
	slots []uint64 // open addressing; 0 is free
	used  int
}

// reset empties the set, and makes room for about that many hashes.
func (s *hashSet) reset(slots int) {
	s.slots, s.used = slices.Grow(s.slots[:0], slots)[:slots], 0
	clear(s.slots)
}

// add reports whether hash is new.
func (s *hashSet) add(hash uint64) bool {
	if 4*s.used >= 3*len(s.slots) {
		old := s.slots
		s.slots, s.used = make([]uint64, 2*len(old)), 0
		for _, hash := range old {
			if hash != 0 {
				s.add(hash)
			}
		}
	}
	for i := hash; ; i++ {
		switch slot := &s.slots[i&uint64(len(s.slots)-1)]; *slot {
		case 0:
			*slot = hash
			s.used++
			return true
		case hash:
			return false
		}
	}
}
