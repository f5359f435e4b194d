package track

import (
	"bytes"
	"encoding/binary"
	"slices"

	"crosswire/internal/detect/target"
)

// The parties of a record are the addresses in its fields, and its values may go to
// them. A record is a JSON object, a row of a table, or a text that starts with a block
// of "Key: value" lines.

// Ownership says who else counts as a party in one result.
type Ownership struct {
	// Whole lists the parties of the whole result, such as the channel that was read.
	Whole []string
	// IDs, if not "", makes each record a party of itself, under this prefix and its id.
	IDs string
	// Trusted lets a block of fields in the middle of a text start a record.
	Trusted bool
}

// owners follows the records that a reader is in.
type owners struct {
	Ownership
	on      bool
	open    []openRecord
	values  []byte   // the low halves of the hashes of the values of the open records, repeats included
	parties []uint64 // of the open records
	// out holds each finished record: its number of parties, those, its number of
	// values, and those.
	out []byte
	// budget bounds the parties times the values. Past it, a value has fewer parties.
	budget int
}

type openRecord struct{ values, parties int } // where its own begin

const mostParties = 64

// start begins the record that is the whole result.
func (o *owners) start(h *Hasher, own Ownership) {
	const allowance = 64 << 10
	*o = owners{Ownership: own, on: true, open: o.open[:0], values: o.values[:0], parties: o.parties[:0], out: o.out, budget: allowance}
	o.begin()
	for _, party := range own.Whole {
		o.party(h, party)
	}
}

func (o *owners) begin() {
	if o.on {
		o.open = append(o.open, openRecord{len(o.values), len(o.parties)})
	}
}

func (o *owners) value(hash uint64) {
	if len(o.open) > 0 {
		o.values, o.budget = binary.LittleEndian.AppendUint32(o.values, uint32(hash)), o.budget+3
	}
}

// field notes the parties in a field of the innermost record. listed says that the
// value is one of an array.
func (o *owners) field(h *Hasher, f *field, text []byte, listed bool) {
	switch {
	case len(o.open) == 0 || f.framing:
	case f.party == target.NamesRecord && o.IDs != "" && !listed:
		o.party(h, o.IDs+string(bytes.ToLower(text)))
	case f.party == target.ListsParties || f.party != target.HoldsNoParty && !listed:
		target.Parties(text, func(key string) { o.party(h, key) })
	}
}

func (o *owners) party(h *Hasher, key string) {
	own := o.parties[o.open[len(o.open)-1].parties:]
	if hash := h.sum([]byte(key)); len(own) < mostParties && !slices.Contains(own, hash) {
		o.parties = append(o.parties, hash)
	}
}

// end ends the innermost record. With lift, it only described a party of the record
// around it, as in "from": {"email": …}.
func (o *owners) end(lift bool) {
	if !o.on {
		return
	}
	record := o.open[len(o.open)-1]
	o.open = o.open[:len(o.open)-1]
	values, parties := o.values[record.values:], o.parties[record.parties:]
	if len(values) > 0 {
		parties = parties[:min(len(parties), mostParties, max(4*o.budget/len(values), 0))]
	}
	if len(parties) > 0 && len(values) > 0 {
		o.budget -= len(parties) * len(values) / 4
		o.out = binary.AppendUvarint(o.out, uint64(len(parties)))
		for _, party := range parties {
			o.out = binary.LittleEndian.AppendUint64(o.out, party)
		}
		o.out = append(binary.AppendUvarint(o.out, uint64(len(values)/4)), values...)
	}
	if !lift || len(o.open) <= 1 {
		o.parties = o.parties[:record.parties]
	}
}

// recordsOf reads a text of several lines. A block of fields that names a party starts a
// record, which lasts until the next block that could be another record's.
func (r *reader) recordsOf(text []byte, f *field) {
	o := &r.records
	if !o.on {
		r.lines(text, f)
		return
	}
	start, firstKey := 0, []byte(nil)
	o.begin()
	for at, inBlock := 0, false; at < len(text); {
		line, next := lineAt(text, at)
		name, _, isField := target.HeaderLine(line)
		if at == 0 && !isField && !o.Trusted {
			break
		}
		if firstKey == nil {
			firstKey = name
		}
		if isField && (!inBlock || bytes.Equal(name, firstKey)) {
			if at > 0 && startsRecord(text[at:], firstKey) {
				r.lines(text[start:at], f)
				o.end(false)
				o.begin()
				start = at
			}
			if start == at && (at == 0 || o.Trusted) {
				eachHeader(text[at:], func(name, value []byte) { o.field(r.hasher, r.field(name), value, false) })
			}
		}
		at, inBlock = next, isField
	}
	r.lines(text[start:], f)
	o.end(false)
}

// eachHeader visits the fields that text starts with, until the first one's key recurs.
func eachHeader(text []byte, visit func(name, value []byte)) {
	const mostFields = 100
	var first []byte
	for n, at := 0, 0; n < mostFields && at < len(text); n++ {
		line, next := lineAt(text, at)
		name, value, isField := target.HeaderLine(line)
		if !isField || bytes.Equal(name, first) {
			return
		}
		if at = next; n == 0 {
			first = name
		}
		visit(name, value)
	}
}

func startsRecord(text, firstKey []byte) (starts bool) {
	eachHeader(text, func(name, value []byte) {
		starts = starts || bytes.Equal(name, firstKey)
		target.Parties(value, func(string) { starts = true })
	})
	return starts
}

// EachOwned visits each party of each record in a block from Private, with the record's
// values: the low half of each one's hash, little-endian.
func (h *Hasher) EachOwned(sealed []byte, visit func(party uint64, values []byte)) error {
	rest, err := h.OpenList(sealed)
	take := func(size int) (list []byte) {
		n, width := binary.Uvarint(rest)
		if width <= 0 || n > uint64((len(rest)-width)/size) {
			err = errDamaged
			return nil
		}
		list, rest = rest[width:][:int(n)*size], rest[width+int(n)*size:]
		return list
	}
	for err == nil && len(rest) > 0 {
		parties := take(8)
		for values := take(4); err == nil && len(parties) > 0; parties = parties[8:] {
			visit(binary.LittleEndian.Uint64(parties), values)
		}
	}
	return err
}
