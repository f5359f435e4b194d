package track

import (
	"bytes"

	"crosswire/internal/detect/address"
	"crosswire/internal/detect/fold"
)

// Passage is the Type of a Match on a line that Passages has fingerprinted.
const Passage = "passage"

// Passages fingerprints each line of the texts that is too long to occur by chance, or
// holds an address, as a block for AddPrivate. Carry leaves such lines out.
func (h *Hasher) Passages(texts [][]byte) Prints {
	r := h.reader(0, false)
	defer r.release()
	var t fold.Text
	for _, text := range texts {
		for line := range bytes.Lines(text) {
			if t.Window(line, 0, maxPrint); len(t.Bytes) >= certain {
				r.remember(t.Bytes[:min(len(t.Bytes), maxPrint)], kindPassage)
				continue
			}
			address.Find(line, func(address.Address) { r.remember(t.Bytes, kindPassage) })
		}
	}
	return r.sealPrivate()
}
