package flow

import (
	"crypto/aes"
	"encoding/binary"
	"iter"

	"crosswire/internal/jsondoc"
	"crosswire/internal/message"
)

// substringLength is how many bytes a message may not share with a private
// result under `tracking: substrings`. That is the fine taint rule of MCP Red
// Team, kept so that the lab can compare value tracking with it.
const substringLength = 8

// substrings yields the hash of every substring of c's values, with its leaf.
func (k *Keys) substrings(c message.Content) iter.Seq2[uint64, jsondoc.Value] {
	key := k.Digest("substrings")
	block, _ := aes.NewCipher(key[:]) // fails only for a key of another length
	return func(yield func(uint64, jsondoc.Value) bool) {
		var plain, hashed [aes.BlockSize]byte
		for leaf := range c.Body.Leaves() {
			if leaf.IsKey() || c.IsFraming(leaf) {
				continue
			}
			for text := leaf.Text(); len(text) >= substringLength; text = text[1:] {
				copy(plain[:], text[:substringLength])
				block.Encrypt(hashed[:], plain[:])
				if !yield(binary.BigEndian.Uint64(hashed[:]), leaf) {
					return
				}
			}
		}
	}
}

// Substrings returns the PrivateSubstrings section for c.
func (k *Keys) Substrings(c message.Content) (list []byte) {
	for h := range k.substrings(c) {
		list = binary.BigEndian.AppendUint64(list, h)
	}
	return list
}

// SharedSubstrings yields, once each, the leaves of c that share a substring with
// a private message that did not come from the receiver, and that message.
func (f *Flow) SharedSubstrings(c message.Content, receiver string) iter.Seq2[jsondoc.Value, *message.Source] {
	return func(yield func(jsondoc.Value, *message.Source) bool) {
		if !f.HasSubstrings {
			return
		}
		var last jsondoc.Value
		for h, leaf := range f.keys.substrings(c) {
			n := 0
			f.find(latestTable, h, func(source uint64) { n = int(source) })
			if n != 0 && leaf != last && f.Source(n).Peer != receiver {
				if last = leaf; !yield(leaf, f.Source(n)) {
					return
				}
			}
		}
	}
}
