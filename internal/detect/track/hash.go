// Package track remembers what is distinctive in private results, as keyed hashes, and
// finds those values again in outbound messages.
//
// [Hasher.Private] turns a private result into a block of fingerprints, each the hash
// of one folded value (see package fold). [Hasher.Known] does the same for values that
// a party already has. An [Index] holds the blocks of one flow, and [Index.Scan]
// searches a message for them.
//
// Most values are strong: one match is a finding. A weak value, such as a first name
// or a round number, counts only near another from the same record, and the two are
// then called a pair.
//
// The package distrusts both the results and the messages. It cannot see a paraphrase,
// a cipher, or a value too common to tell from chance; docs/value-tracking.md lists
// the limits.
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

// A fingerprint covers at most maxPrint folded bytes. So that a scan need not hash
// every substring, it also holds two hashes of the value's start: the head, of four
// bytes, and the anchor, of 6, 14 or 38. Values are sorted by length into tiers 0 to
// 2, and a higher tier has a wider anchor, since long values often share their first
// few bytes.
const (
	anchorSize = 6 // the narrowest anchor; a shorter value has none
	anchorBits = 24
	maxPrint   = 69
	unanchored = 3 // the tier of the values that are too short for an anchor
)

// anchorWidth returns how many bytes a tier's anchors cover, which is also the length
// of its shortest value.
func anchorWidth(tier int) int { return anchorSize + 8*tier*tier }

func tierOf(size int) int {
	switch {
	case size >= anchorWidth(2):
		return 2
	case size >= anchorWidth(1):
		return 1
	case size >= anchorWidth(0):
		return 0
	}
	return unanchored
}

// A Hasher makes Prints. The same key gives the same hashes in every process
// and release. It is safe for concurrent use.
type Hasher struct {
	keys       [6]uint64
	nonces     sync.Pool // of keyed HMACs
	cipher     cipher.AEAD
	readers    sync.Pool
	workspaces sync.Pool
}

// NewHasher returns a Hasher for a secret key.
func NewHasher(key [32]byte) *Hasher {
	derive := func(purpose string) []byte { return mac(key[:], []byte("crosswire track 1 "+purpose)) }
	h, nonceKey := new(Hasher), derive("nonce")
	h.nonces.New = func() any { return hmac.New(sha256.New, nonceKey) }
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

// sum returns the keyed hash of b, which is never zero. It is fast, not cryptographic,
// so its results are encrypted before they are stored.
func (h *Hasher) sum(b []byte) uint64 {
	state := h.keys[0] + uint64(len(b))*h.keys[1]
	if len(b) <= 8 {
		return max(1, mix(mix(state^load(b), h.keys[2]), h.keys[3]))
	}
	last := binary.LittleEndian.Uint64(b[len(b)-8:])
	for ; len(b) > 16; b = b[16:] {
		state = mix(state^binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:])^h.keys[2])
	}
	if len(b) > 8 {
		state ^= binary.LittleEndian.Uint64(b)
	}
	return max(1, mix(mix(state, last^h.keys[2]), h.keys[3]))
}

// anchor returns the anchor of a value that starts with b, whose length must be an
// anchorWidth. For speed it reads only the first and last eight bytes of b.
func (h *Hasher) anchor(b []byte) uint32 {
	var first, last uint64
	if len(b) < 8 {
		first = load(b)
	} else {
		first, last = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[len(b)-8:])
	}
	return uint32((mix(first^h.keys[4], last^h.keys[5]) + uint64(len(b))) * h.keys[3] >> (64 - anchorBits))
}

// headOf returns the head of a value that starts with these four bytes. Its lowest bit
// says whether the first byte is a letter or a digit: numbers soon use every head that
// digits can give, and must not make words look like matches.
func headOf(four uint32) uint16 { return uint16(four*0x9E3779B1>>16)&^1 | uint16(four>>6)&1 }

// shortHead returns the head of a value that is too short for an anchor.
func shortHead(b []byte) uint16 {
	x := load(b)
	return headOf(uint32(x) ^ uint32(x>>56)<<11)
}

// pair hashes two weak values, in either order.
func (h *Hasher) pair(a, b uint64) uint64 {
	return max(1, mix(mix(min(a, b), h.keys[4])^max(a, b), h.keys[5]))
}

// A fingerprint stands for one folded value, without holding its text.
type fingerprint struct {
	hash  uint64
	shape uint32 // the anchor, then the length in the low byte; 0 for a pair
	head  uint16
}

func (m fingerprint) size() int { return int(byte(m.shape)) }

func (h *Hasher) fingerprint(folded []byte) fingerprint {
	hash, tier := h.sum(folded), tierOf(len(folded))
	if tier == unanchored {
		return fingerprint{hash, uint32(len(folded)), shortHead(folded)}
	}
	return fingerprint{hash, h.anchor(folded[:anchorWidth(tier)])<<8 | uint32(len(folded)), headOf(binary.LittleEndian.Uint32(folded))}
}
