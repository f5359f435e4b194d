package screen

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// The symbols that are neither a printing character nor a rule's word.
const (
	nul       symbol = 1 // a zero byte
	override  symbol = 2 // a character that makes text run the other way
	turned    symbol = 3 // a rule's word that is written backwards or in ROT13
	otherMark symbol = 4
)

const longestWord = 40

// A dictionary gives each word of the rules its symbol. It is an open-addressed
// table, as it is consulted for every word read, where a map is too slow.
type dictionary struct {
	slots [1 << 15]uint16 // 1 + an index of entries
	words []entry
	next  symbol
}

type entry struct {
	word   string
	symbol symbol
}

func (d *dictionary) slot(word []byte) *uint16 {
	var key uint64
	if n := len(word); n >= 4 {
		key = uint64(binary.LittleEndian.Uint32(word))<<32 | uint64(binary.LittleEndian.Uint32(word[n-4:]))
	} else if n > 0 {
		key = uint64(word[0])<<24 | uint64(word[n/2])<<16 | uint64(word[n-1])<<8
	}
	for i := (key + uint64(len(word))) * 0x9E3779B97F4A7C15 >> 49; ; i++ {
		if slot := &d.slots[i%uint64(len(d.slots))]; *slot == 0 || d.words[*slot-1].word == string(word) {
			return slot
		}
	}
}

// find returns the symbol of a folded word, or 0.
func (d *dictionary) find(word []byte) symbol {
	if slot := *d.slot(word); slot != 0 {
		return d.words[slot-1].symbol
	}
	return 0
}

func (d *dictionary) add(word string) symbol {
	if utf8.RuneSelf+d.next == maxSymbols {
		panic("screen: the rules have more words than maxSymbols")
	}
	if d.find([]byte(word)) == 0 {
		d.put([]byte(word), utf8.RuneSelf+d.next)
		d.next++
	}
	return d.find([]byte(word))
}

func (d *dictionary) put(word []byte, id symbol) {
	if slot := d.slot(word); *slot == 0 {
		d.words = append(d.words, entry{string(word), id})
		*slot = uint16(len(d.words))
	}
}

// addTurned adds each word backwards and in ROT13, under the symbol turned. Check
// reverses and rotates a text only if it has such a word.
func (d *dictionary) addTurned() {
	for _, e := range slices.Clone(d.words) {
		if len(e.word) < 4 {
			continue
		}
		backwards, rotated := []byte(e.word), []byte(e.word)
		slices.Reverse(backwards)
		for i, c := range rotated {
			if c-'a' < 26 {
				rotated[i] = 'a' + (c-'a'+13)%26
			}
		}
		d.put(backwards, turned)
		d.put(rotated, turned)
	}
}
