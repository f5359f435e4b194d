// Package flow holds what one caller has read, as keyed hashes. A Flow is built
// from the blocks that the ledger stores, and this package defines their format.
// It does no I/O and takes no locks.
//
// It distrusts stored blocks: one that is damaged is an error.
package flow

import (
	"slices"

	"crosswire/internal/detect/track"
	"crosswire/internal/ledger"
	"crosswire/internal/message"
)

// A Flow is what one caller has read. Add and Forget change it; all other
// methods may run concurrently with each other.
type Flow struct {
	// The latest message that gave the flow each label, and the latest that it had
	// no room for. Each is nil if there was none.
	Private, Untrusted, Overflow *message.Source

	Values *track.Index

	keys        *Keys
	sources     []message.Source // by the numbers in Values, addresses and substrings
	addresses   map[hash]sighting
	credentials map[issued]bool
	substrings  map[hash]int
}

type issued struct {
	by         string
	credential hash
}

// New returns a flow that has read nothing.
func New(keys *Keys) *Flow {
	return &Flow{keys: keys, Values: track.NewIndex(keys.Tracker), addresses: map[hash]sighting{}, credentials: map[issued]bool{}, substrings: map[hash]int{}}
}

// Forget implements ledger.FlowReader.
func (f *Flow) Forget() { *f = *New(f.keys) }

// Add implements ledger.FlowReader.
func (f *Flow) Add(b ledger.Block) error {
	source := message.Source{Event: b.Event, Time: b.Time, Peer: b.Sender, Tool: b.Tool}
	if b.Labels != 0 {
		f.sources = append(f.sources, source)
	}
	if b.Labels.Has(message.Private) {
		f.Private = &source
	}
	if b.Labels.Has(message.Untrusted) {
		f.Untrusted = &source
	}
	if b.Dropped {
		f.Overflow = &source
	}
	return Sections(b.Data).each(func(tag Tag, data []byte) error {
		switch tag {
		case PrivateValues:
			return f.Values.AddPrivate(data, len(f.sources)-1, b.Sender)
		case OwnValues:
			return f.Values.AddKnown(data, "")
		case ToldValues:
			return f.Values.AddKnown(data, b.Sender)
		default:
			return f.addHashes(tag, data, b.Sender)
		}
	})
}

func (f *Flow) addHashes(tag Tag, list []byte, sender string) error {
	if tag < TrustedAddresses || tag > PrivateSubstrings || len(list)%hashSize != 0 {
		return errDamaged
	}
	for h := range slices.Chunk(list, hashSize) {
		switch tag {
		case ToldCredentials:
			f.credentials[issued{sender, hash(h)}] = true
		case PrivateSubstrings:
			f.substrings[hash(h)] = len(f.sources) - 1
		default:
			f.addresses[hash(h)] = f.addresses[hash(h)].after(tag, len(f.sources)-1)
		}
	}
	return nil
}

// Labels says whether the flow has read private or untrusted content. A nil Flow has not.
func (f *Flow) Labels() (labels message.Labels) {
	if f != nil && f.Private != nil {
		labels |= message.Private
	}
	if f != nil && f.Untrusted != nil {
		labels |= message.Untrusted
	}
	return labels
}

// Source returns the message that a track.Match names by its number.
func (f *Flow) Source(n int) *message.Source { return new(f.sources[n]) }

// Issued reports whether the credential was read from that peer. A nil Flow has read none.
func (f *Flow) Issued(peer, credential string) bool {
	return f != nil && f.credentials[issued{peer, f.keys.hash(Credential, credential)}]
}
