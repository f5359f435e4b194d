package track

import (
	_ "embed" // the word lists
	"encoding/binary"
	"strings"
	"sync"
)

// A rarity says how much a word tells about the text it stands in.
type rarity byte

const (
	rare   rarity = iota
	given         // a frequent personal name: telling only beside another
	common        // everyday vocabulary, large places, well-known products
	filler        // grammar and courtesy
)

var (
	//go:embed words/filler.txt
	fillerWords string
	//go:embed words/given.txt
	givenWords string
	//go:embed words/common.txt
	commonWords string
)

// A vocabulary is an open-addressed table of 30-bit word hashes, each followed
// by its rarity. It is consulted for every word read, where a map is too slow.
type vocabulary [1 << 15]uint32

var english = sync.OnceValue(func() *vocabulary {
	v := new(vocabulary)
	for _, list := range []struct {
		words  string
		rarity rarity
	}{{fillerWords, filler}, {givenWords, given}, {commonWords, common}} {
		for word := range strings.FieldsSeq(list.words) {
			v.add(word, list.rarity)
		}
	}
	for word := range strings.FieldsSeq(commonWords) {
		for _, form := range inflections(word) {
			v.add(form, common)
		}
	}
	return v
})

func inflections(word string) []string {
	if len(word) < 3 {
		return nil
	}
	stem := strings.TrimSuffix(word, "e")
	forms := []string{word + "s", word + "ly", stem + "ing"}
	if base, ok := strings.CutSuffix(word, "y"); ok && !strings.ContainsAny(base[len(base)-1:], "aeou") {
		stem = base + "i"
	}
	return append(forms, stem+"es", stem+"ed", stem+"er", stem+"ers", stem+"est")
}

func (v *vocabulary) find(word []byte) (slot *uint32, tag uint32) {
	var key uint64
	if len(word) > 8 {
		key = binary.LittleEndian.Uint64(word) + binary.LittleEndian.Uint64(word[len(word)-8:])*0xC2B2AE3D27D4EB4F
	} else {
		key = load(word)
	}
	hash := mix(key^0x8BB84B93962EACC9, 0x9E3779B97F4A7C15+uint64(len(word))<<1)
	tag = uint32(hash>>32) &^ 3
	for i := uint32(hash); ; i++ {
		if slot = &v[i%uint32(len(v))]; *slot&^3 == tag || *slot == 0 {
			return slot, tag
		}
	}
}

func (v *vocabulary) add(word string, r rarity) {
	if slot, tag := v.find([]byte(word)); *slot == 0 {
		*slot = tag | uint32(r)
	}
}

// rarity rates a folded word.
func (v *vocabulary) rarity(word []byte) rarity {
	slot, _ := v.find(word)
	return rarity(*slot & 3)
}
