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

// A print covers at most maxPrint folded bytes. It also records hashes of its
// start, by which a scan learns where to look and which lengths to try. A longer
// print has a wider anchor, since many share their first few bytes.
const (
	anchorSize = 6 // the narrowest; a shorter print has no anchor
	anchorBits = 24
	maxPrint   = 69
	unanchored = 3 // the tier of the shorter prints
)

// anchorWidth returns the width of a tier's anchors, and so its shortest print.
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

// sum is fast, not cryptographic: its results are sealed before they are stored.
// It is never zero.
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

// anchor hashes both ends of b, which has an anchor's width.
func (h *Hasher) anchor(b []byte) uint32 {
	var first, last uint64
	if len(b) < 8 {
		first = load(b)
	} else {
		first, last = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[len(b)-8:])
	}
	return uint32((mix(first^h.keys[4], last^h.keys[5]) + uint64(len(b))) * h.keys[3] >> (64 - anchorBits))
}

// headOf hashes the first four bytes of a print. The lowest bit sets letters
// apart from digits, which come in every combination.
func headOf(four uint32) uint16 { return uint16(four*0x9E3779B1>>16)&^1 | uint16(four>>6)&1 }

// shortHead is the head of a print that has no anchor.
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
