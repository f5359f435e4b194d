package track

// listBlock marks a block whose payload another package lays out.
const listBlock = 'L'

// Sum returns the keyed hash of text. Like a fingerprint's, it must be sealed before
// it is stored.
func (h *Hasher) Sum(text []byte) uint64 { return h.sum(text) }

// SealList encrypts a list of such hashes. An empty one stays empty.
func (h *Hasher) SealList(list []byte) []byte {
	if len(list) == 0 {
		return nil
	}
	return h.seal(listBlock, list)
}

// OpenList undoes SealList.
func (h *Hasher) OpenList(sealed []byte) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	return h.open(listBlock, sealed)
}
