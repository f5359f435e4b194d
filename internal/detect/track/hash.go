// Package track remembers what is distinctive in private results, as keyed
// hashes, and finds those values again in outbound messages.
//
// It distrusts both the results and the messages. It cannot see a paraphrase, a
// cipher, or a value too common to tell from chance; docs/value-tracking.md
// lists the limits.
package track

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"sync"
)

// A print covers at most maxPrint folded bytes. One of anchorSize or more also
// records a hash of its start, by which a scan learns which lengths to try.
const (
	anchorSize = 6
	anchorBits = 24
	maxPrint   = anchorSize + 63
)

// A Hasher makes Prints. The same key gives the same hashes in every process
// and release. It is safe for concurrent use.
type Hasher struct {
	keys     [6]uint64
	nonceKey []byte
	cipher   cipher.AEAD
	readers  sync.Pool
}

// NewHasher returns a Hasher for a secret key.
func NewHasher(key [32]byte) *Hasher {
	derive := func(purpose string) []byte { return mac(key[:], []byte("crosswire track 1 "+purpose)) }
	h := &Hasher{nonceKey: derive("nonce")}
	material := append(derive("hash"), derive("anchor")...)
	for i := range h.keys {
		h.keys[i] = binary.LittleEndian.Uint64(material[8*i:]) | 1
	}
	block, err := aes.NewCipher(derive("seal"))
	if err == nil {
		h.cipher, err = cipher.NewGCM(block)
	}
	if err != nil {
		panic(err) // The key's size is fixed and valid.
	}
	return h
}

func mac(key, data []byte) []byte {
	m := hmac.New(sha256.New, key)
	m.Write(data)
	return m.Sum(nil)
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// load packs up to eight bytes so that equally long inputs never collide.
func load(b []byte) uint64 {
	switch n := len(b); {
	case n >= 4:
		return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<32
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	return 0
}

// sum is fast, not cryptographic: its results are sealed before they are stored.
// It is never zero.
func (h *Hasher) sum(b []byte) uint64 {
	state := h.keys[0] + uint64(len(b))*h.keys[1]
	for ; len(b) > 8; b = b[8:] {
		state = mix(state^binary.LittleEndian.Uint64(b), h.keys[2])
	}
	return max(1, mix(mix(state^load(b), h.keys[2]), h.keys[3]))
}

// anchor hashes the first anchorSize bytes of b.
func (h *Hasher) anchor(b []byte) uint32 {
	start := uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint16(b[4:]))<<32
	return uint32(mix(start^h.keys[4], h.keys[5]) * h.keys[3] >> (64 - anchorBits))
}

// pair hashes two weak values, in either order.
func (h *Hasher) pair(a, b uint64) uint64 {
	return max(1, mix(mix(min(a, b), h.keys[4])^max(a, b), h.keys[5]))
}

// A mark is one fingerprint.
type mark struct {
	hash  uint64
	shape uint32 // the anchor, then the length in the low byte; 0 for a pair
}

func (h *Hasher) mark(folded []byte) mark {
	m := mark{h.sum(folded), uint32(len(folded))}
	if len(folded) >= anchorSize {
		m.shape |= h.anchor(folded) << 8
	}
	return m
}
