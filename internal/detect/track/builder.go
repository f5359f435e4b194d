package track

import (
	"encoding/binary"
	"errors"
	"slices"

	"crosswire/internal/detect/sorted"
)

// A Builder gathers blocks of fingerprints into the next layer of an index.
type Builder struct {
	hasher         *Hasher
	summary        Summary
	ownHeads       bool           // summary.Heads is a copy that no index has
	fields         map[string]int // made on first use
	prints, starts []sorted.Entry
	short          []sorted.Entry // the values that are counted once each, with their family and length
	before         *Index
}

// NewBuilder returns a Builder for the layer that follows those of ix.
func NewBuilder(ix *Index) *Builder {
	s := ix.summary
	s.Parties, s.Fields = slices.Clip(s.Parties), slices.Clip(s.Fields)
	return &Builder{hasher: ix.hasher, summary: s, before: ix}
}

// Layer returns the layer, and the summary that includes it. b must not be used again.
func (b *Builder) Layer() (Layer, Summary) {
	var l Layer
	l.Starts, b.starts = sorted.New(b.starts, MergeStarts), nil // each list is let go before the next is copied
	l.Prints, b.prints = sorted.New(b.prints, MergePrints), nil
	l.Bloom = NewBloom(len(l.Starts))
	l.Bloom.Add(l.Starts)
	for _, e := range sorted.New(b.short, func([]sorted.Entry, uint64) bool { return false }) {
		if b.before.lookup(e.Key, -1).strong == 0 {
			b.summary.Counts[e.Value>>8][byte(e.Value)]++
		}
	}
	return l, b.summary
}

var errTooManySources = errors.New("the flow has read too many messages, or from too many peers, to be indexed")

// AddPrivate adds a block from Private or Carry. Matches will name source, and
// its values may go back to peer. After an error nothing was added.
func (b *Builder) AddPrivate(p Prints, source int, peer string) error {
	if len(p) == 0 {
		return nil
	}
	payload, err := b.hasher.open(privateBlock, p)
	if err != nil {
		return err
	}
	labels, prints, size, err := parsePrivate(payload)
	if err != nil || size == 0 {
		return err
	}
	party := b.party(peer)
	if party > mostNames || uint(source) > mostSources {
		return errTooManySources
	}
	origins := make([]origin, len(labels))
	for i, l := range labels {
		origins[i] = newOrigin(l.kind, party, b.field(l.field), source)
	}
	if !b.ownHeads {
		heads := make([]byte, headsSize)
		copy(heads, b.summary.Heads)
		b.summary.Heads, b.ownHeads = heads, true
	}
	b.prints, b.starts = slices.Grow(b.prints, size), slices.Grow(b.starts, size)
	for m := range prints {
		b.prints = append(b.prints, sorted.Entry{Key: m.hash, Value: uint64(origins[m.label])})
		if k := labels[m.label].kind; k == kindRow {
			b.summary.People.Rows++
		} else if k == kindEmail {
			b.summary.People.Emails++
		}
		switch family, length := familyOf(labels[m.label].kind, m.size()); {
		case labels[m.label].kind.weak() || family >= lines:
		case family <= codes || family == dates:
			b.short = append(b.short, sorted.Entry{Key: m.hash, Value: uint64(family)<<8 | uint64(length)})
		default:
			b.summary.Counts[family][length]++
		}
		if m.size() > 0 {
			b.starts = append(b.starts, startOf(m.fingerprint, b.summary.Heads))
		}
	}
	return nil
}

// AddKnown adds a block from Known. Its values may go to party, or anywhere if
// party is "", even if they are read from a private peer later. Values that are
// private already gain nothing. After an error nothing was added.
func (b *Builder) AddKnown(p Prints, party string) error {
	if len(p) == 0 {
		return nil
	}
	payload, err := b.hasher.open(knownBlock, p)
	if err != nil {
		return err
	}
	number := 0
	if party != "" {
		number = b.party(party)
	}
	if number > mostNames {
		return errTooManySources
	}
	o := newOrigin(0, number, 0, 0) | knownOrigin
	for b.prints = slices.Grow(b.prints, len(payload)/8); len(payload) >= 8; payload = payload[8:] {
		b.prints = append(b.prints, sorted.Entry{Key: binary.LittleEndian.Uint64(payload), Value: uint64(o)})
	}
	return nil
}

func (b *Builder) party(name string) int {
	if !slices.Contains(b.summary.Parties, name) {
		b.summary.Parties = append(b.summary.Parties, name)
	}
	return slices.Index(b.summary.Parties, name) + 1
}

// field returns the number of a field's name. Past mostNames, fields go unnamed.
func (b *Builder) field(name string) int {
	if b.fields == nil {
		b.fields = map[string]int{"": 0}
		for i, known := range b.summary.Fields {
			b.fields[known] = i + 1
		}
	}
	if _, ok := b.fields[name]; !ok && len(b.summary.Fields) < mostNames {
		b.summary.Fields = append(b.summary.Fields, name)
		b.fields[name] = len(b.summary.Fields)
	}
	return b.fields[name]
}
