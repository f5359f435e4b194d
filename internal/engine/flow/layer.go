package flow

import (
	"crosswire/internal/detect/sorted"
	"crosswire/internal/detect/track"
)

// A layer is the tables of some consecutive blocks. A new layer is merged with the
// older ones that are not much larger, so a flow has few, and each entry is copied
// only a few times however large the flow grows.
type layer struct {
	tables [tableCount]sorted.Table
	bloom  track.Bloom
	file   *File // that holds it; nil if it is in this process's memory
}

// The tables. Their order is that of an index file.
const (
	printTable    = iota // track.Layer's Prints
	startTable           // track.Layer's Starts
	standingTable        // from a key to its sighting
	latestTable          // from a substring to its source; or a credential with its issuer
	sourceTable          // from a source's number to its text
	ownedTable           // from a party to the values of its records
	tableCount
)

var mergeRules = [tableCount]sorted.Rule{
	printTable: track.MergePrints,
	startTable: track.MergeStarts,
	standingTable: func(older []sorted.Entry, value uint64) bool {
		older[0].Value = uint64(sighting(older[0].Value).then(sighting(value)))
		return false
	},
	latestTable: func(older []sorted.Entry, value uint64) bool {
		older[0].Value = value
		return false
	},
}

const entrySize = 16

func sizeOf(layers []*layer) (bytes int) {
	for _, l := range layers {
		for _, t := range l.tables {
			bytes += entrySize * len(t)
		}
	}
	return bytes
}

// firstToMerge returns where a merge of layers[first:] should start instead, to take
// in the older layers of a like size. It goes no lower than floor.
func firstToMerge(layers []*layer, floor, first int) int {
	const ratio = 3
	for first > floor && sizeOf(layers[first-1:first]) <= ratio*sizeOf(layers[first:]) {
		first--
	}
	return first
}

// merge gives emit each table of the layers' union in turn, in pieces, and returns the
// union's Bloom filter. emit is also told the most entries that the table can have.
func merge(layers []*layer, emit func(table, most int, piece sorted.Table)) (bloom track.Bloom) {
	for table := range tableCount {
		tables, most := make([]sorted.Table, 0, len(layers)), 0
		for _, l := range layers {
			if t := l.tables[table]; len(t) > 0 {
				tables, most = append(tables, t), most+len(t)
			}
		}
		if table == startTable {
			bloom = track.NewBloom(most)
		}
		sorted.Merge(tables, mergeRules[table], func(piece sorted.Table) {
			if emit(table, most, piece); table == startTable {
				bloom.Add(piece)
			}
		})
	}
	return bloom
}

func mergeInMemory(layers []*layer) *layer {
	merged := new(layer)
	merged.bloom = merge(layers, func(table, most int, piece sorted.Table) {
		if merged.tables[table] == nil {
			merged.tables[table] = make(sorted.Table, 0, most)
		}
		merged.tables[table] = append(merged.tables[table], piece...)
	})
	return merged
}

// Unfiled returns how many bytes of f's tables are in this process's memory.
func (f *Flow) Unfiled() int { return sizeOf(f.layers[len(f.Files()):]) }
