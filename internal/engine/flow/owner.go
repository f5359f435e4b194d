package flow

import (
	"encoding/binary"
)

// addOwned stores the values of each record under each of its parties, two in an entry.
func (b *Builder) addOwned(sealed []byte) error {
	return b.before.keys.Tracker.EachOwned(sealed, func(party uint64, values []byte) {
		for ; len(values) >= 8; values = values[8:] {
			b.add(ownedTable, party, binary.LittleEndian.Uint64(values))
		}
		if len(values) > 0 {
			b.add(ownedTable, party, uint64(binary.LittleEndian.Uint32(values)))
		}
	})
}

// OwnedBy returns a test of whether a private value stood in a record of that party.
// The test is not safe for concurrent use.
func (f *Flow) OwnedBy(party string) func(uint32) bool {
	var owned map[uint32]bool
	return func(value uint32) bool {
		if owned == nil {
			owned = map[uint32]bool{}
			f.find(ownedTable, f.keys.Tracker.Sum([]byte(party)), func(two uint64) {
				owned[uint32(two)], owned[uint32(two>>32)] = true, true
			})
		}
		return owned[value]
	}
}
