package flow

import (
	"encoding/binary"
	"slices"

	"crosswire/internal/detect/track"
)

// Keys makes the keyed hashes of one state. It is safe for concurrent use.
type Keys struct {
	// Digest returns a keyed hash of parts. With no parts it is a key for purpose.
	Digest  func(purpose string, parts ...[]byte) [32]byte
	Tracker *track.Hasher
}

// NewKeys returns the Keys that derive from digest.
func NewKeys(digest func(purpose string, parts ...[]byte) [32]byte) *Keys {
	return &Keys{Digest: digest, Tracker: track.NewHasher(digest("fingerprints"))}
}

// hashSize is the stored size of the hash of an address, a credential or a substring.
const hashSize = 8

// The purposes for which texts are hashed.
const (
	Address    = "address"
	Credential = "credential"
	issuer     = "issuer"
)

func (k *Keys) hash(purpose, text string) uint64 {
	sum := k.Digest(purpose, []byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

// A HashSet gathers the hashes of texts that serve one purpose.
type HashSet struct {
	Keys    *Keys
	Purpose string
	hashes  []uint64
	recent  [16]string // spares hashing a text again, as a page's links repeat their host
}

// Add adds the hash of text.
func (s *HashSet) Add(text string) {
	if slot := &s.recent[len(text)%len(s.recent)]; *slot != text {
		*slot = text
		s.hashes = append(s.hashes, s.Keys.hash(s.Purpose, text))
	}
}

// List returns the stored form of s. It is sorted, so that the same message
// always gives the same block.
func (s *HashSet) List() []byte {
	slices.Sort(s.hashes)
	list := make([]byte, 0, hashSize*len(s.hashes))
	for _, h := range slices.Compact(s.hashes) {
		list = binary.BigEndian.AppendUint64(list, h)
	}
	return list
}
