package flow

import (
	"slices"

	"crosswire/internal/message"
)

// A sighting is where a flow has met one recipient or host.
type sighting struct {
	source    int // the first untrusted message that held it
	untrusted bool
	trusted   bool
	// written is set once the caller has stored a suspect address somewhere.
	// Reading it back from there must not make it look trusted.
	written bool
}

// suspect reports whether the address has only a stranger's word behind it.
func (s sighting) suspect() bool { return s.untrusted && !s.trusted }

func (s sighting) after(tag Tag, source int) sighting {
	switch tag {
	case UntrustedAddresses:
		if !s.untrusted {
			s.untrusted, s.source = true, source
		}
	case TrustedAddresses:
		s.trusted = s.trusted || !s.written
	default: // the caller sent it
		s.written = s.written || tag == WrittenAddresses && s.suspect()
		s.trusted = !s.suspect()
	}
	return s
}

// Suspect returns the untrusted message that named an address, if nothing else
// speaks for that address. Otherwise it returns nil.
func (f *Flow) Suspect(address string) *message.Source {
	if s := f.addresses[f.keys.hash(Address, address)]; s.suspect() {
		return f.Source(s.source)
	}
	return nil
}

// SplitSuspects divides a HashSet's list of addresses by what Suspect says of each.
func (f *Flow) SplitSuspects(list []byte) (others, suspects []byte) {
	for h := range slices.Chunk(list, hashSize) {
		if f.addresses[hash(h)].suspect() {
			suspects = append(suspects, h...)
		} else {
			others = append(others, h...)
		}
	}
	return others, suspects
}
