package track

import (
	"slices"

	"crosswire/internal/detect/sorted"
)

// An Index holds the fingerprints of one flow. It never changes, so it is safe for
// concurrent use. A Builder makes the layers of the next one.
type Index struct {
	hasher  *Hasher
	summary Summary
	layers  []Layer // oldest first
	filter  *filter // of the private fingerprints; nil if there are none
}

// A Summary is what an Index knows of all its layers together. It is small, however
// large they are.
type Summary struct {
	Parties, Fields []string // an origin names each by its place here, counted from 1
	Counts          Counts
	People          People
	Heads           []byte // see filter; empty if no fingerprint is private
}

// A Layer holds the fingerprints of some consecutive messages.
type Layer struct {
	Prints sorted.Table // from a fingerprint's hash to its origins; merged by MergePrints
	Starts sorted.Table // see filter; merged by MergeStarts
	Bloom  Bloom        // of Starts
}

// NewIndex returns the index of layers, oldest first, whose fingerprints h made.
func NewIndex(h *Hasher, s Summary, layers []Layer) *Index {
	ix := &Index{hasher: h, summary: s, layers: layers}
	if len(s.Heads) == headsSize {
		ix.filter = &filter{heads: (*[headsSize]byte)(s.Heads)}
	}
	for _, l := range layers {
		if len(l.Starts) > 0 && ix.filter != nil {
			ix.filter.layers = append(ix.filter.layers, l)
		}
	}
	return ix
}

// An origin says where a hash came from: a private result of a party or, if it is
// known, a message that shows the party to have the value already. From its lowest
// bit it holds the kind (5 bits), whether it is known (1), the party (16), the field
// (16) and the source (26). No origin is 0.
type origin uint64

const (
	knownOrigin = 1 << 5
	mostNames   = 1<<16 - 1 // parties, or fields
	mostSources = 1<<26 - 1
)

func newOrigin(k kind, party, field, source int) origin {
	return origin(k) | origin(party)<<6 | origin(field)<<22 | origin(source)<<38
}

func (o origin) kind() kind  { return kind(o & (knownOrigin - 1)) }
func (o origin) known() bool { return o&knownOrigin != 0 }
func (o origin) party() int  { return int(o >> 6 & mostNames) }
func (o origin) source() int { return int(o >> 38) }

func (ix *Index) label(o origin) label {
	if n := int(o >> 22 & mostNames); n > 0 {
		return label{ix.summary.Fields[n-1], o.kind()}
	}
	return label{kind: o.kind()}
}

// MergePrints is the sorted.Rule of a Layer's Prints. It drops an origin that would
// change no lookup.
func MergePrints(older []sorted.Entry, value uint64) bool {
	next := origin(value)
	return !slices.ContainsFunc(older, func(e sorted.Entry) bool {
		o := origin(e.Value)
		if next.known() {
			return !o.known() || o.party() == next.party() || o.party() == 0
		}
		return !o.known() && o.party() == next.party() && o.kind().weak() == next.kind().weak() && (!o.kind().weak() || o.kind() == next.kind())
	})
}

// An entry is what an index holds about one hash, as it bears on one receiver.
type entry struct {
	hash   uint64 // 0 if it is not private
	strong origin // the earliest origin in which it is a strong value, or 0
	weak   origin // the earliest in which it is a weak one, or 0
	exempt bool   // the receiver has it already
	home   bool   // it was read from the receiver
}

// lookup takes the receiver as a party's number, or -1 if it is no party.
func (ix *Index) lookup(hash uint64, receiver int) (e entry) {
	for i := range ix.layers {
		for _, found := range ix.layers[i].Prints.Find(hash) {
			o := origin(found.Value)
			switch {
			case e.strong.kind() == kindSecret: // only its first source can have issued it
				continue
			case o.known(): // it counts only if it was known before it was private
				e.exempt = e.exempt || e.hash == 0 && (o.party() == 0 || o.party() == receiver)
				continue
			case o.kind().weak() && e.weak == 0:
				e.weak = o
			case !o.kind().weak() && e.strong == 0:
				e.strong = o
			}
			if e.hash = hash; o.party() == receiver {
				e.home = true
			}
		}
	}
	return e
}

func (ix *Index) partyNumber(name string) int {
	if at := slices.Index(ix.summary.Parties, name); at >= 0 && name != "" {
		return at + 1
	}
	return -1
}
