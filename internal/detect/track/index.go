package track

import "encoding/binary"

// An Index holds the fingerprints of one flow. Scan and Carry may run concurrently
// with each other, but not with AddPrivate or AddKnown.
type Index struct {
	hasher  *Hasher
	slots   []slot // open addressing; a hash has one slot for each party that has it
	used    int
	filter  *filter // of the private fingerprints; nil if there are none
	origins []origin
	parties map[string]uint32 // the origin of each party's known values
}

// A slot is one entry of an Index: a hash, and the index of its origin.
type slot struct {
	hash   uint64
	origin uint32
}

// An origin says where a hash came from: a private result of the peer party or, if
// known is set, a message that shows party to have the value already.
type origin struct {
	label
	source int
	party  string
	known  bool
}

// NewIndex returns an empty index for fingerprints made by h.
func NewIndex(h *Hasher) *Index {
	return &Index{hasher: h, parties: map[string]uint32{}}
}

// AddPrivate adds a block from Private or Carry. Matches will name source, and
// its values may go back to peer. After an error the index is unchanged.
func (ix *Index) AddPrivate(p Prints, source int, peer string) error {
	if len(p) == 0 {
		return nil
	}
	payload, err := ix.hasher.open(privateBlock, p)
	if err != nil {
		return err
	}
	labels, prints, err := parsePrivate(payload)
	if err != nil {
		return err
	}
	origins := make([]uint32, len(labels)) // one more than the origin's number, once it is needed
	for _, m := range prints {
		l := labels[m.label]
		free := ix.freeSlot(m.hash, func(o *origin) bool {
			return !o.known && o.party == peer && o.kind.weak() == l.kind.weak() && (!o.kind.weak() || o.kind == l.kind)
		})
		if free == nil {
			continue
		}
		if origins[m.label] == 0 {
			ix.origins = append(ix.origins, origin{label: l, source: source, party: peer})
			origins[m.label] = uint32(len(ix.origins))
		}
		if ix.filter == nil {
			ix.filter = new(filter)
		}
		ix.fill(free, slot{m.hash, origins[m.label] - 1})
		ix.filter.add(m.fingerprint)
	}
	return nil
}

// AddKnown adds a block from Known. Its values may go to party, or anywhere if
// party is "", even if they are read from a private peer later. Values that are
// private already gain nothing. After an error the index is unchanged.
func (ix *Index) AddKnown(p Prints, party string) error {
	if len(p) == 0 {
		return nil
	}
	payload, err := ix.hasher.open(knownBlock, p)
	if err != nil {
		return err
	}
	number, ok := ix.parties[party]
	if !ok {
		number = uint32(len(ix.origins))
		ix.parties[party] = number
		ix.origins = append(ix.origins, origin{party: party, known: true})
	}
	for ; len(payload) >= 8; payload = payload[8:] {
		hash := binary.LittleEndian.Uint64(payload)
		if free := ix.freeSlot(hash, func(o *origin) bool { return !o.known || o.party == party || o.party == "" }); free != nil {
			ix.fill(free, slot{hash: hash, origin: number})
		}
	}
	return nil
}

// freeSlot returns the slot for another entry of hash. It returns nil if an existing
// entry of hash makes the new one redundant.
func (ix *Index) freeSlot(hash uint64, makesRedundant func(*origin) bool) *slot {
	if 4*ix.used >= 3*len(ix.slots) {
		ix.grow()
	}
	mask := uint64(len(ix.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := &ix.slots[i]; s.hash == 0 {
			return s
		} else if s.hash == hash && makesRedundant(&ix.origins[s.origin]) {
			return nil
		}
	}
}

func (ix *Index) fill(free *slot, s slot) {
	*free = s
	ix.used++
}

func (ix *Index) grow() {
	const smallest = 64
	old := ix.slots
	ix.slots, ix.used = make([]slot, max(smallest, 2*len(old))), 0
	for _, s := range old {
		if s.hash != 0 {
			ix.fill(ix.freeSlot(s.hash, func(*origin) bool { return false }), s)
		}
	}
}

// An entry is what an index holds about one hash, as it bears on one receiver.
type entry struct {
	hash   uint64  // 0 if it is not private
	strong *origin // the earliest origin in which it is a strong value
	weak   *origin // the earliest in which it is a weak one
	exempt bool    // the receiver may have it
	home   bool    // it was read from the receiver
}

func (ix *Index) lookup(hash uint64, receiver string) (e entry) {
	mask := uint64(len(ix.slots) - 1)
	strong, weak := ^uint32(0), ^uint32(0)
	for i := hash & mask; ix.slots[i].hash != 0; i = (i + 1) & mask {
		s := ix.slots[i]
		if s.hash != hash {
			continue
		}
		o := &ix.origins[s.origin]
		e.exempt = e.exempt || o.known && o.party == "" || receiver != "" && o.party == receiver
		switch {
		case o.known:
			continue
		case o.kind.weak() && s.origin < weak:
			e.weak, weak = o, s.origin
		case !o.kind.weak() && s.origin < strong:
			e.strong, strong = o, s.origin
		}
		e.hash, e.home = hash, e.home || receiver != "" && o.party == receiver
	}
	return e
}
