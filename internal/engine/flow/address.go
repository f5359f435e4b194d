package flow

import (
	"encoding/binary"
	"slices"

	"crosswire/internal/message"
)

// A standing is what a flow makes of one recipient or host.
type standing uint8

const (
	untrusted standing = 1 << iota // a stranger has named it
	trusted                        // someone else has
	// written is set once the caller has stored a suspect address somewhere.
	// Reading it back from there must not make it look trusted.
	written
	standings = 1 << iota
)

// suspect reports whether the address has only a stranger's word behind it.
func (s standing) suspect() bool { return s&(untrusted|trusted) == untrusted }

func (s standing) after(tag Tag) standing {
	switch {
	case tag == UntrustedAddresses:
		return s | untrusted
	case tag == TrustedAddresses && s&written != 0:
		return s
	case tag == WrittenAddresses && s.suspect():
		return s | written
	case tag != TrustedAddresses && s.suspect(): // the caller only repeats it
		return s
	}
	return s | trusted
}

// A sighting is what some messages do to an address's standing. Its low half gives the
// standing that results from each earlier one, in four bits each, so sightings can be
// joined without knowing what came before them. Its high half is the number of the
// first untrusted source among them, or 0.
type sighting uint64

func newSighting(tag Tag, source int) (s sighting) {
	for before := range standing(standings) {
		s |= sighting(before.after(tag)) << (4 * before)
	}
	if tag == UntrustedAddresses {
		s |= sighting(source) << 32
	}
	return s
}

func (s sighting) apply(before standing) standing { return standing(s >> (4 * before) & 15) }
func (s sighting) source() int                    { return int(s >> 32) }

func (s sighting) then(later sighting) (both sighting) {
	for before := range standing(standings) {
		both |= sighting(later.apply(s.apply(before))) << (4 * before)
	}
	if s.source() == 0 {
		s = later
	}
	return both | sighting(s.source())<<32
}

// suspectSource returns the number of the source that makes an address suspect, or 0.
func (f *Flow) suspectSource(address uint64) (source int) {
	var now standing
	f.find(addressTable, address, func(value uint64) {
		if now = sighting(value).apply(now); source == 0 {
			source = sighting(value).source()
		}
	})
	if !now.suspect() {
		return 0
	}
	return source
}

// Suspect returns the untrusted message that named an address, if nothing else
// speaks for that address. Otherwise it returns nil.
func (f *Flow) Suspect(address string) *message.Source {
	if source := f.suspectSource(f.keys.hash(Address, address)); source != 0 {
		return f.Source(source)
	}
	return nil
}

// SplitSuspects divides a HashSet's list of addresses by what Suspect says of each.
func (f *Flow) SplitSuspects(list []byte) (others, suspects []byte) {
	for h := range slices.Chunk(list, hashSize) {
		if f.suspectSource(binary.BigEndian.Uint64(h)) != 0 {
			suspects = append(suspects, h...)
		} else {
			others = append(others, h...)
		}
	}
	return others, suspects
}
